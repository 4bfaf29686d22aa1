"""The price that each forecast met, and whether the locked line can judge a bet at it."""

import re
from collections.abc import Collection
from typing import NamedTuple

from brier_cup.maths.record import Entry, QuestionRecord, Quote

NO_LINE, ASSUMED_TIME = "no_line", "assumed_time"
NO_EARLY_PRICE, OTHER_SOURCE = "no_early_price", "other_source"

_FOOTBALL_DATA = re.compile(r", (closing|earlier price) \(football-data\.co\.uk [^()]*\)$")


class EntryPrice(NamedTuple):
    then: Quote | None = None
    """The line that stood when the forecast was made."""
    line: Quote | None = None
    """That or, if there was none yet, the first one after."""
    obstacle: str = NO_LINE
    untimed: bool = False


def entry_prices(
    question: QuestionRecord, entries: Collection[Entry], last: Quote | None
) -> list[EntryPrice]:
    """One for each entry. `last` is the locked line."""
    if last is None:
        return [EntryPrice()] * len(entries)
    opened = min(quote.made_at for quote in question.quotes if question.in_time(quote))
    opening, *lines = question.lines_at([opened, *(entry.made_at for entry in entries)])
    nominal, closes = question.nominal_times(), not question.price_is_earlier()

    def met(then: Quote | None, market: str, assumed: bool) -> EntryPrice:
        line = then or opening or last
        if not (closes and last.prices(market)):
            return EntryPrice(then, line, NO_LINE)
        if assumed:
            return EntryPrice(then, line, ASSUMED_TIME)
        if line.id == last.id or not line.prices(market):
            return EntryPrice(then, line, NO_EARLY_PRICE)
        if _bookmaker(line) != _bookmaker(last):
            return EntryPrice(then, line, OTHER_SOURCE)
        return EntryPrice(then, line, "", is_earlier_price(line.source))

    found = []
    shared: dict[tuple[int | None, str, bool], EntryPrice] = {}  # most entries meet the same one
    for entry, then in zip(entries, lines, strict=True):
        key = then.id if then else None, entry.market, entry.made_at in nominal
        if key not in shared:
            shared[key] = met(then, *key[1:])
        found.append(shared[key])
    return found


def is_earlier_price(source: str) -> bool:
    """Is it one of football-data's from before the close, whose time is not known?"""
    found = _FOOTBALL_DATA.search(source)
    return found is not None and found[1] != "closing"


def _bookmaker(line: Quote) -> str:
    """football-data's sources also name their columns, such as PS and PSC for Pinnacle."""
    return _FOOTBALL_DATA.sub(" (football-data.co.uk)", line.source).casefold()
