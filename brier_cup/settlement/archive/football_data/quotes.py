"""Which of a file's many prices is its line."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from brier_cup.core.errors import Refused
from brier_cup.maths.entry_prices import is_earlier_price as is_earlier_price
from brier_cup.maths.probabilities import OUTCOMES, REGULATION
from brier_cup.settlement.archive import cells
from brier_cup.settlement.archive.spreadsheet import Row

_AVERAGE, _PINNACLE = "Market average", "Pinnacle"

# By the start of their headings, and in the order that breaks a tie.
_CLOSING = {"AvgC": _AVERAGE, "PSC": _PINNACLE, "B365C": "Bet365"}
_OLD_EXTRA_CLOSING = {"Avg": _AVERAGE, "P": _PINNACLE}
_EARLIER = {
    "Avg": _AVERAGE,
    "BbAv": "Betbrain average",
    "PS": _PINNACLE,
    "P": _PINNACLE,
    "B365": "Bet365",
    "WH": "William Hill",
    "LB": "Ladbrokes",
    "BW": "Bet&Win",
    "IW": "Interwetten",
    "GB": "Gamebookers",
    "SB": "Sportingbet",
}


def _headings(prefix: str) -> list[str]:
    return [prefix + letter for letter in "HDA"]


COLUMNS = [heading for prefix in _CLOSING | _EARLIER for heading in _headings(prefix)]


@dataclass(frozen=True, slots=True)
class Quoter:
    """Three columns: one source's prices for home, draw and away."""

    prefix: str
    name: str
    closing: bool

    def __str__(self) -> str:
        """`is_earlier_price` reads this back from a stored line."""
        when = "closing" if self.closing else "earlier price"
        return f"{self.name}, {when} (football-data.co.uk {'/'.join(_headings(self.prefix))})"

    @property
    def earlier(self) -> "Quoter | None":
        """The same source's columns from before the close, such as PS for PSC."""
        marked = self.prefix in _CLOSING
        return Quoter(self.prefix.removesuffix("C"), self.name, closing=False) if marked else None

    def odds(self, row: Row) -> dict[str, Decimal] | None:
        """The files write a missing price as nothing, or now and then as 0 or 1."""
        headings = _headings(self.prefix)
        if any(cells.is_blank(row, each) for each in headings):
            return None
        prices = [cells.number(row, each) for each in headings]
        return dict(zip(OUTCOMES[REGULATION], prices, strict=True)) if min(prices) > 1 else None

    def quotes(self, row: Row) -> bool:
        try:
            return self.odds(row) is not None
        except Refused:
            return True  # or damaged columns would lose to others unnoticed


def choose(played: Sequence[Row], unplayed: Sequence[Row], *, extra: bool) -> Quoter | None:
    """The closing columns that most rows have or, failing any, the earlier ones.

    `extra` is for the extra leagues' results, whose old layout had only closing prices, unmarked.
    """
    marked = any(
        prefix + "H" in row.cells for row in [*played, *unplayed][:1] for prefix in _CLOSING
    )
    closing = _OLD_EXTRA_CLOSING if extra and not marked else _CLOSING
    for names in (closing, _EARLIER):
        quoters = [Quoter(prefix, name, names is closing) for prefix, name in names.items()]
        counts = {
            each: (sum(map(each.quotes, played)), sum(map(each.quotes, unplayed)))
            for each in quoters
        }
        best = max(counts, key=counts.__getitem__)
        if any(counts[best]):
            return best
    return None
