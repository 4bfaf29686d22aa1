"""The kinds of entrant, what each can see, and who is listed in a record."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from brier_cup.maths.markets import WINNER
from brier_cup.maths.record import ARENA, MARKET, ZERO, QuestionRecord

MODEL, TWIN, BOT, BASELINE = "model", "twin", "bot", "baseline"
IMPORTED, REFERENCE, CLAIM = "imported", "reference", "claim"
SETUP, REPLAY = "setup", "replay"

BLIND, BRIEFED, PRICE, UNRESTRICTED = "blind", "briefed", "price", "unrestricted"
SIGHTS = {
    BLIND: "blind",
    BRIEFED: "briefed",
    PRICE: "shown the price",
    UNRESTRICTED: "unrestricted",
}
"""From the least to the most."""
SEES = {
    MODEL: BLIND,
    BASELINE: BLIND,
    TWIN: PRICE,
    REFERENCE: PRICE,
    MARKET: PRICE,
    BOT: UNRESTRICTED,
    IMPORTED: UNRESTRICTED,
    CLAIM: UNRESTRICTED,
    SETUP: UNRESTRICTED,
    REPLAY: UNRESTRICTED,
}
"""By kind, which is sealed and cannot change. So nobody can relabel a record.

A setup's content, sealed too, can show that it saw less."""

BASELINE_PREFIX = "baseline/"
BASELINE_NAMES = {
    f"{BASELINE_PREFIX}coin-flip": "Coin flip",
    f"{BASELINE_PREFIX}elo": "Elo",
    f"{BASELINE_PREFIX}dixon-coles": "Dixon-Coles",
    f"{BASELINE_PREFIX}roster-average": "Roster average",
}
BASELINE_LABS = {slug: f"{name} (baseline)" for slug, name in BASELINE_NAMES.items()}
"""Plain "Elo" would fold into one record with an imported entrant of that name."""


def plays(slug: str, market: str) -> bool:
    """Dixon-Coles is a model of football's low scores."""
    return slug != f"{BASELINE_PREFIX}dixon-coles" or market != WINNER


def first_forecasts(questions: Iterable[QuestionRecord]) -> dict[str, datetime]:
    first: dict[str, datetime] = {}
    for question in questions:
        for entry in question.entries:
            first[entry.entrant] = min(first.get(entry.entrant, entry.made_at), entry.made_at)
    return first


Stint = tuple[datetime, datetime | None]


def stints(changes: Iterable[tuple[str, datetime]]) -> list[Stint]:
    """From an entrant's (action, time), oldest first."""
    found: list[Stint] = []
    for action, time in changes:
        if action == "joined":
            found.append((time, None))
        elif found:
            found[-1] = found[-1][0], time
    return found


class Listing(NamedTuple):
    """Who is on a family's board before their first forecast."""

    models_only: bool = False
    market: bool = True
    baselines: bool = True
    """False where some of them never play."""

    def expects(self, kind: str) -> bool:
        return kind == MODEL or not (self.models_only or (kind == BASELINE and not self.baselines))

    def has_market(self, *, archived: bool, quoted: bool) -> bool:
        return quoted or (self.market and not archived)


LISTINGS = {
    ARENA: Listing(models_only=True),
    ZERO: Listing(models_only=True, market=False),
    "polymarket": Listing(baselines=False),
}
"""By slug, since a seal holds that and not the family."""


def listing(slugs: Collection[str]) -> Listing:
    return next((LISTINGS[each] for each in slugs if each in LISTINGS), Listing())


def is_expected(kind: str, competitions: Collection[str]) -> bool:
    return listing(competitions).expects(kind)


def has_market(competitions: Collection[str], *, archived: bool, quoted: bool) -> bool:
    return listing(competitions).has_market(archived=archived, quoted=quoted)
