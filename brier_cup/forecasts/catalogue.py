"""OpenRouter's list of models: what each accepts, and what it may be served as."""

from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, Field, ValidationError

from brier_cup.core.db import take_turn
from brier_cup.core.http import ServiceError
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted
from brier_cup.forecasts import openrouter, roster
from brier_cup.forecasts.models import Entrant, ListedModel
from brier_cup.forecasts.openrouter import MAX_TOKENS

FRESH_FOR = timedelta(hours=1)


class _Provider(BaseModel):
    max_completion_tokens: int | None = Field(None, gt=0, lt=2**62)


class _Pricing(BaseModel):
    completion: float | None = Field(None, le=1)


class _Listing(BaseModel):
    id: str = Field(pattern=r"^[!-~]{1,200}$")
    canonical_slug: str | None = Field(None, pattern=r"^[!-~]{0,200}$")
    supported_parameters: list[str] | None = None
    top_provider: _Provider | None = None
    pricing: _Pricing | None = None


def refresh() -> None:
    data, listed, now = openrouter.get("/models"), {}, timezone.now()
    for raw in data if isinstance(data, list) else ():
        try:
            entry = _Listing.model_validate(raw)
        except ValidationError:
            continue
        supported = entry.supported_parameters
        listed[entry.id] = ListedModel(
            slug=entry.id,
            canonical_slug=entry.canonical_slug or "",
            takes_temperature=supported is None or "temperature" in supported,
            most_tokens=entry.top_provider.max_completion_tokens if entry.top_provider else None,
            token_price=entry.pricing.completion if entry.pricing else None,
            fetched_at=now,
        )
    if not listed:
        raise ServiceError("the catalogue is empty")
    with transaction.atomic():
        take_turn("catalogue")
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
                report.progress(f"Going on without a fresh catalogue: {error}.")
        return cls()

    def lists(self, slug: str) -> bool | None:
        return slug in self._listed if self._listed else None

    def parameters(self, entrant: Entrant) -> dict[str, Any]:
        slug = entrant.model_name
        listing = self._listed.get(slug)
        most = listing.most_tokens if listing and listing.most_tokens else MAX_TOKENS
        parameters = {"model": slug, "max_tokens": min(MAX_TOKENS, most)}
        if listing is None or listing.takes_temperature:
            parameters["temperature"] = 0
        return parameters

    def dearest_call(self, entrant: Entrant) -> Decimal | None:
        """What a reply that used every token would cost at the listed price."""
        listing = self._listed.get(entrant.model_name)
        if listing is None or not listing.token_price or listing.token_price < 0:
            return None
        return round(Decimal(listing.token_price * self.parameters(entrant)["max_tokens"]), 6)

    def is_expected(self, slug: str, served: str) -> bool:
        listing = self._listed.get(slug)
        return served in ("", slug) or bool(listing and served == listing.canonical_slug)

    def is_another_model(self, slug: str, served: str) -> bool:
        """True only when it plainly is. An unfamiliar dated name is flagged, but accepted."""
        if self.is_expected(slug, served):
            return False
        other_lab = "/" in served and served.partition("/")[0] != slug.partition("/")[0]
        return other_lab or any(
            served in (each.slug, each.canonical_slug) for each in self._listed.values()
        )


def check_roster(progress: Progress = quietly, *, scheduled: bool = False) -> Report:
    """Say which active slugs OpenRouter no longer lists. Nothing is ever substituted silently."""
    with logged("check_roster", progress=progress) as report:
        # A person may want the slugs checked before buying a key. The schedule has no such need.
        seated = roster.askable() if scheduled else roster.active()
        active = [each for each in seated if each.on_openrouter]
        if not active:
            report.summary = "No model is asked through OpenRouter, so no slug was checked."
            return report
        try:
            refresh()
        except ServiceError as error:
            report.fail(f"OpenRouter's catalogue could not be read: {error}.")
            return report
        catalogue = Catalogue()
        for entrant in active:
            if not catalogue.lists(entrant.slug):
                report.fail(
                    f"OpenRouter does not list {entrant.slug}. "
                    f"Replace it: brier-cup roster substitute {entrant.slug} NEW_SLUG"
                )
        report.summary = f"Checked {counted(len(active), 'slug')}."
    return report
