"""Offering each seat its likely successor. Only an operator's approval substitutes anything."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils import timezone

from brier_cup.core.db import in_turn
from brier_cup.core.errors import Refused
from brier_cup.core.text import counted
from brier_cup.forecasts import lineage, roster
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.lineage import Release
from brier_cup.forecasts.models import Entrant, ListedModel, ModelCall

NOTICE = timedelta(days=30)
"""A later expiry is no news, and may be a dummy such as 2098-12-31."""

DELISTED, EXPIRING, UNUSED, SUPERSEDED = "delisted", "expiring", "unused", "superseded"
REASONS = {
    DELISTED: "is no longer listed",
    EXPIRING: "is about to be withdrawn",
    UNUSED: "has not answered yet",
    SUPERSEDED: "is still listed, and has a record",
}


@dataclass(frozen=True)
class Offer:
    seat: Entrant
    reason: str
    listing: ListedModel | None
    """The seat's own."""
    successor: ListedModel | None
    """None for a seat that is going, and whose line has no later model."""

    @property
    def name(self) -> str:
        """OpenRouter puts the lab first: "xAI: Grok 4.7"."""
        named = self.successor.name if self.successor else ""
        return named.split(": ", 1)[-1].strip()[: roster.LONGEST_NAME]

    @property
    def pressing(self) -> bool:
        """Taking it cuts short no record that could have gone on."""
        return self.successor is not None and self.reason != SUPERSEDED

    @property
    def row(self) -> dict[str, Any]:
        return {
            "lab": self.seat.lab.name,
            "slug": self.seat.slug,
            "reason": self.reason,
            "successor": self.successor.slug if self.successor else None,
            "listed_on": self.successor.listed_on if self.successor else None,
            "usd_per_million": per_million(self.listing),
            "successor_usd_per_million": per_million(self.successor),
        }


def per_million(listing: ListedModel | None) -> float | None:
    """Dollars for a million tokens of reply."""
    if listing is None or listing.token_price is None or listing.token_price < 0:
        return None
    return round(listing.token_price * 1e6, 4)


def _seats() -> list[Any]:
    """A setup names its model in its file, and a twin follows its model."""
    answers = ModelCall.objects.filter(entrant=OuterRef("pk"), outcome=ModelCall.Outcome.ANSWERED)
    seats = roster.models().filter(active=True, base_url="")
    return list(seats.annotate(answered=Exists(answers)))


def _expiring(listing: ListedModel) -> bool:
    return bool(listing.expires_on and listing.expires_on <= timezone.now().date() + NOTICE)


def _may_play(listing: ListedModel) -> bool:
    try:
        roster.check_slug(listing.slug)
    except Refused:
        return False
    return listing.text_only and not _expiring(listing)


def offers(catalogue: Catalogue, slugs: Sequence[str] = ()) -> list[Offer]:
    """For each seat that has a likely successor, or needs one. An empty catalogue gives none."""
    releases = [
        Release.of(each.slug, each.listed_on) for each in catalogue.listings() if _may_play(each)
    ]
    known = {each.slug: each for each in Entrant.objects.filter(archive=None)}

    def is_free(slug: str, seat: Entrant) -> bool:
        other = known.get(slug)
        return other is None or (other.lab_id == seat.lab_id and not other.base_url)

    seats, found = {each.slug: each for each in _seats()}, []
    for slug in slugs:
        if slug not in seats:
            raise Refused(
                f"{slug!r} is not an active roster model on OpenRouter, and only those have "
                "successors. A setup names its model in its file."
            )
    for seat in seats.values() if releases else ():
        if slugs and seat.slug not in slugs:
            continue
        listing = catalogue.listing(seat.slug)
        if listing is None or _expiring(listing):
            reason = EXPIRING if listing else DELISTED
        else:
            reason = SUPERSEDED if seat.answered else UNUSED
        old = Release.of(seat.slug, listing.listed_on if listing else None)
        new = lineage.successor(old, (each for each in releases if is_free(each.slug, seat)))
        if new or reason in (DELISTED, EXPIRING):
            found.append(Offer(seat, reason, listing, catalogue.listing(new.slug) if new else None))
    return found


@in_turn("roster")
def approve(pairs: Iterable[Sequence[str]]) -> list[tuple[Entrant, Entrant]]:
    """Substitute each (slug, successor), or none. Returns those that were not done already."""
    standing = {
        (each.seat.slug, each.successor.slug): each
        for each in offers(Catalogue())
        if each.successor
    }
    done = []
    for old, new in pairs:
        if offer := standing.pop((old, new), None):
            done.append((offer.seat, roster.substitute(old, new, name=offer.name)))
        elif not roster.models().filter(slug=new, active=True, roster_changes__replaces__slug=old):
            raise Refused(
                f"{new!r} is not on offer for {old!r} now, so nothing was changed. "
                "Look at the offers again."
            )
    return done


def told(old: Entrant, new: Entrant) -> str:
    untuned = " Its tuning does not carry over." if old.max_tokens or old.effort else ""
    return f"Substituted {new.slug} for {old.slug}.{untuned}"


def notice(catalogue: Catalogue) -> str:
    """What an operator who has not asked should hear, or nothing."""
    if pressing := [each.seat.lab.name for each in offers(catalogue) if each.pressing]:
        have = counted(len(pressing), "seat has", "seats have")
        return f"{have} a likely successor waiting for approval: {', '.join(pressing)}."
    defaults = {slug for _, slug, _ in roster.DEFAULT_ROSTER}
    if not catalogue.listings() and any(s.slug in defaults and not s.answered for s in _seats()):
        return "The default roster may be out of date, and no catalogue has been read yet."
    return ""


def remark(**_: Any) -> str:
    said = notice(Catalogue())
    return said and f"{said} See `brier-cup roster successors`."
