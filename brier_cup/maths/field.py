"""The kinds of entrant, what each can see, and who is listed in a record."""

from collections.abc import Collection, Iterable
from datetime import datetime

from brier_cup.maths.record import ARENA, MARKET, ZERO

MODEL, TWIN, BOT, BASELINE = "model", "twin", "bot", "baseline"
IMPORTED, REFERENCE, CLAIM = "imported", "reference", "claim"

BLIND, PRICE, UNRESTRICTED = "blind", "price", "unrestricted"
SIGHTS = {BLIND: "blind", PRICE: "shown the price", UNRESTRICTED: "unrestricted"}
SEES = {
    MODEL: BLIND,
    BASELINE: BLIND,
    TWIN: PRICE,
    REFERENCE: PRICE,
    MARKET: PRICE,
    BOT: UNRESTRICTED,
    IMPORTED: UNRESTRICTED,
    CLAIM: UNRESTRICTED,
}
"""By kind, which is sealed and cannot change. So nobody can relabel a record."""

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


def is_expected(kind: str, competitions: Collection[str]) -> bool:
    """Is a seated entrant listed before its first forecast? Outside football, only models are."""
    return kind == MODEL or not {ARENA, ZERO} & set(competitions)


def has_market(competitions: Collection[str], *, archived: bool, quoted: bool) -> bool:
    return quoted or not (archived or ZERO in competitions)
