"""How long a roster model may reply, and how hard it reasons. Each call stores what was sent."""

from brier_cup.core.db import database_now, in_turn
from brier_cup.core.errors import Refused
from brier_cup.forecasts import roster
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.models import Entrant, ListedModel
from brier_cup.forecasts.openrouter import MAX_TOKENS

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
MOST_TOKENS = 2_000_000


def listing_of(entrant: Entrant) -> ListedModel | None:
    return Catalogue().serving(entrant.model_name) if entrant.on_openrouter else None


def efforts(listing: ListedModel | None) -> list[str]:
    """Lowest first. Many models that reason list no efforts, so then any may be tried."""
    listed = listing.efforts if listing and listing.efforts else EFFORTS
    return sorted(listed, key=lambda each: (*EFFORTS, each).index(each))


def most_tokens(listing: ListedModel | None) -> int:
    return min(MOST_TOKENS, listing.most_tokens if listing and listing.most_tokens else MOST_TOKENS)


def usual_tokens(listing: ListedModel | None) -> int:
    return min(MAX_TOKENS, most_tokens(listing))


def usual_effort(listing: ListedModel | None) -> str:
    own = "the model's own"
    return f"{own}, {listing.default_effort}" if listing and listing.default_effort else own


def tunable(slug: str) -> Entrant:
    roster.refuse_setup(
        slug,
        "Set max_tokens or the reasoning effort under [parameters], and seat it again. "
        "Once it has answered, that needs another name",
    )
    entrant = roster.models(twins=True).filter(slug=slug).first()
    if entrant and entrant.twin_of:
        raise Refused(f"{slug!r} is a twin, and follows its model, {entrant.twin_of.slug}.")
    return roster.named(slug)


@in_turn("roster")
def tune(slug: str, *, max_tokens: int | None, effort: str) -> Entrant:
    """Set both, for a model and so for its twin. None and "" are the defaults."""
    entrant = tunable(slug)
    listing = listing_of(entrant)
    if max_tokens is not None and not 1 <= max_tokens <= most_tokens(listing):
        raise Refused(f"The token limit of {slug} is from 1 to {most_tokens(listing):,}.")
    if effort and effort not in efforts(listing):
        raise Refused(
            f"{effort!r} is not a reasoning effort of {slug}. "
            f"Give one of {', '.join(efforts(listing))}."
        )
    if (max_tokens, effort) != (entrant.max_tokens, entrant.effort):
        entrant.max_tokens, entrant.effort, entrant.mended_at = max_tokens, effort, database_now()
        entrant.save(update_fields=["max_tokens", "effort", "mended_at"])
    return entrant


def described(entrant: Entrant) -> str:
    model, listing = entrant.called, listing_of(entrant)
    usual = f"the default, {usual_tokens(listing):,}"
    tokens = f"{model.max_tokens:,}" if model.max_tokens else usual
    return f"Token limit: {tokens}. Reasoning effort: {model.effort or usual_effort(listing)}."
