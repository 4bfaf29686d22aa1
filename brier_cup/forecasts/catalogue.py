"""OpenRouter's list of models: what each accepts, and what it may be served as."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from django.utils import timezone
from pydantic import AliasPath, BaseModel, Field, ValidationError, WrapValidator

from brier_cup.core.db import in_turn
from brier_cup.core.errors import Refused
from brier_cup.core.http import Gone, ServiceError
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted, storable
from brier_cup.forecasts import openrouter, roster
from brier_cup.forecasts.amendments import token_limit
from brier_cup.forecasts.models import Entrant, ListedModel
from brier_cup.forecasts.openrouter import MAX_TOKENS
from brier_cup.forecasts.releases import same_model

FRESH_FOR = timedelta(hours=1)
MOST_WRITTEN = 1_000_000
"""Tokens in one reply, where the catalogue gives no figure."""
SEE_SUCCESSORS = "See what could replace it: brier-cup roster successors"


def _or_nothing(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


_T = TypeVar("_T")
_Optional = Annotated[_T | None, WrapValidator(_or_nothing)]
"""One odd field costs that field, and not the model its place in the catalogue."""

_Count = Annotated[int, Field(gt=0, lt=2**62)]
_Price = Annotated[float, Field(le=1, allow_inf_nan=False)]
_Word = Annotated[str, Field(pattern=r"^[!-~]{1,200}$")]


def _at(*path: str) -> Any:
    return Field(None, validation_alias=AliasPath(*path))


class _Listing(BaseModel):
    """The fields of a `ListedModel`, where OpenRouter has them, and those that others come from."""

    slug: _Word = Field(alias="id")
    canonical_slug: _Optional[_Word] = None
    knows_until: _Optional[Annotated[date, Field(gt=date(1970, 12, 31))]] = _at("knowledge_cutoff")
    expires_on: _Optional[date] = _at("expiration_date")
    most_tokens: _Optional[_Count] = _at("top_provider", "max_completion_tokens")
    prompt_price: _Optional[_Price] = _at("pricing", "prompt")
    token_price: _Optional[_Price] = _at("pricing", "completion")
    efforts: _Optional[list[_Word]] = _at("reasoning", "supported_efforts")
    default_effort: _Optional[_Word] = _at("reasoning", "default_effort")

    name: _Optional[str] = None
    created: _Optional[datetime] = None
    takes: _Optional[list[str]] = _at("supported_parameters")
    writes: _Optional[list[str]] = _at("architecture", "output_modalities")

    def row(self, now: datetime) -> ListedModel:
        return ListedModel(
            **self.model_dump(exclude={"name", "created", "takes", "writes"}, exclude_none=True),
            name=storable(self.name or "")[: roster.LONGEST_NAME],
            # A zero is no day, and as a cutoff it would let a replay ask about anything.
            listed_on=self.created.date() if self.created and self.created.year > 1970 else None,
            takes_temperature=self.takes is None or "temperature" in self.takes,
            text_only=not self.writes or set(self.writes) == {"text"},
            fetched_at=now,
        )


def refresh() -> None:
    data, listed, now = openrouter.get("/models"), {}, timezone.now()
    for raw in data if isinstance(data, list) else ():
        try:
            entry = _Listing.model_validate(raw)
        except ValidationError:
            continue
        listed[entry.slug] = entry.row(now)
    if not listed:
        raise ServiceError("the catalogue is empty")
    with in_turn("catalogue"):
        ListedModel.objects.all().delete()
        ListedModel.objects.bulk_create(listed.values())


class Catalogue:
    """The catalogue as last stored. When it is empty, nothing is known either way."""

    def __init__(self) -> None:
        self._listed = {each.slug: each for each in ListedModel.objects.all()}

    @classmethod
    def current(cls, report: Report) -> "Catalogue":
        """Refreshed if it is old. Forecasts do not wait for a catalogue that is down."""
        if not ListedModel.objects.filter(fetched_at__gt=timezone.now() - FRESH_FOR).exists():
            try:
                refresh()
            except ServiceError as error:
                if isinstance(error, Gone):  # not this run's failure, and it cannot wait for hours
                    with logged("check_roster") as checked:
                        checked.fail(f"OpenRouter's catalogue could not be read: {error}.")
                report.progress(f"Going on without a fresh catalogue: {error}.")
        return cls()

    def lists(self, slug: str) -> bool | None:
        return slug in self._listed if self._listed else None

    def listing(self, slug: str) -> ListedModel | None:
        return self._listed.get(slug)

    def listings(self) -> list[ListedModel]:
        return list(self._listed.values())

    def serving(self, slug: str) -> ListedModel | None:
        """Its own listing or, once that has gone, its newest dated release's."""
        if slug in self._listed:
            return self._listed[slug]
        releases = [each for each in self._listed.values() if same_model(slug, each.slug)]
        return max(releases, key=lambda each: (each.listed_on or date.min, each.slug), default=None)

    def check_lists(self, slug: str, otherwise: str) -> None:
        """Refuse what looks like a slip of the hand. `otherwise` says how to insist."""
        if self.lists(slug) is not False or self.serving(slug):
            return
        fixed = [each for each in self._listed if ":" not in each and not each.startswith("~")]
        near = get_close_matches(slug.lower(), fixed, n=1, cutoff=0.75)
        guess = f" Did you mean {near[0]}?" if near else ""
        read_at = next(iter(self._listed.values())).fetched_at
        raise Refused(
            f"OpenRouter's catalogue of {read_at:%d %b %H:%M} UTC does not list {slug}, so "
            f"nothing was changed.{guess} If it is right as typed, {otherwise}."
        )

    def delisting(self, entrant: Entrant) -> str:
        """What to do about a model that has gone, or nothing if it can still be asked."""
        slug = entrant.model_name
        if not entrant.on_openrouter or self.lists(slug) is not False:
            return ""
        # A slug often goes on answering as its dated release. Only a call can tell.
        replied = entrant.calls.filter(http_status__in=(200, 400, 404)).order_by("-id")
        status = replied.values_list("http_status", flat=True).first()
        if self.serving(slug) and status in (200, None):
            return ""
        if entrant.setup:
            return (
                f"OpenRouter does not list {slug}, the model of the setup {entrant.slug}. "
                "Retire it, and seat a listed model under a new name."
            )
        return f"OpenRouter does not list {slug}. {SEE_SUCCESSORS}"

    def superseding(self, entrant: Entrant) -> str:
        """A remark on a model that plays on as its dated release, or nothing."""
        slug = entrant.model_name
        release = self.serving(slug) if entrant.on_openrouter else None
        if release is None or release.slug == slug or self.delisting(entrant):
            return ""
        return f"OpenRouter lists {slug} only as its release {release.slug}."

    def parameters(self, entrant: Entrant) -> dict[str, Any]:
        model, listing = entrant.called, self.serving(entrant.model_name)
        limit = model.max_tokens or MAX_TOKENS
        if listing and listing.most_tokens:
            limit = min(limit, listing.most_tokens)
        parameters: dict[str, Any] = {"model": model.model_name, "max_tokens": limit}
        if listing is None or listing.takes_temperature:
            parameters["temperature"] = 0
            if model.model_name.startswith("mistralai/"):  # else it refuses temperature 0
                parameters["top_p"] = 1
        if model.effort:
            parameters["reasoning"] = {"effort": model.effort}
        return parameters

    def dearest_call(self, entrant: Entrant) -> Decimal | None:
        """What a reply that used every token would cost at the listed price."""
        listing = self.serving(entrant.model_name)
        if listing is None or not listing.token_price or listing.token_price < 0:
            return None
        own = token_limit(entrant.setup.spec.parameters) if entrant.setup else None
        tokens = own if own and own > 0 else self.parameters(entrant)["max_tokens"]
        tokens = min(tokens, listing.most_tokens or MOST_WRITTEN)
        return round(Decimal(listing.token_price * tokens), 6)

    def is_expected(self, slug: str, served: str) -> bool:
        listing = self._listed.get(slug)
        return served in ("", slug) or bool(listing and served == listing.canonical_slug)

    def is_another_model(self, slug: str, served: str) -> bool:
        """True only when it plainly is. A dated or unfamiliar name is flagged, but accepted."""
        if self.is_expected(slug, served) or same_model(slug, served):
            return False
        other_lab = "/" in served and served.partition("/")[0] != slug.partition("/")[0]
        return other_lab or any(
            served in (each.slug, each.canonical_slug) for each in self._listed.values()
        )


def check_roster(progress: Progress = quietly, *, scheduled: bool = False) -> Report:
    """Say which active slugs OpenRouter no longer lists. Nothing is ever substituted silently."""
    with logged("check_roster", progress=progress) as report:
        # A person may want the slugs checked before buying a key. The schedule has no such need.
        seated = roster.askable(twins=True) if scheduled else roster.active(twins=True)
        active = [each for each in seated if each.on_openrouter and not each.twin_of]
        if not active:
            report.summary = "No model is asked through OpenRouter, so no slug was checked."
            return report
        try:
            refresh()
        except ServiceError as error:
            report.fail(f"OpenRouter's catalogue could not be read: {error}.")
            return report
        catalogue = Catalogue()
        report.summary = f"Checked {counted(len(active), 'slug')}."
        for entrant in active:
            if problem := catalogue.delisting(entrant):
                report.fail(problem)
            elif remark := catalogue.superseding(entrant):
                report.summary += f" {remark}"
    return report
