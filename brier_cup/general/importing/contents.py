"""What the files hold, as plain values. They are read in full before the transaction opens."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from brier_cup.core.errors import Refused
from brier_cup.general.posing import Draft
from brier_cup.general.resolving import place_of
from brier_cup.maths.markets import PLACES
from brier_cup.maths.probabilities import normalise
from brier_cup.settlement.archive import cells
from brier_cup.settlement.archive.slips import Slips
from brier_cup.settlement.archive.spreadsheet import Place, Row

OR_ASSUME = "If these all came before the lock, pass --assume-in-time."

Chances = list[Decimal] | dict[str, Decimal]
"""In the outcomes' order, or by their labels."""


@dataclass(frozen=True, slots=True)
class Mention:
    """How a row names its question. What it leaves out may be anything."""

    place: Place
    id: str
    source: str = ""
    lock: datetime | None = None
    resolution_date: date | None = None


@dataclass(frozen=True, slots=True)
class ForecastRow:
    question: Mention
    entrant: str
    lab: str
    chances: Chances
    made_at: datetime | None = None
    time_known: bool = False
    rationale: str = ""

    @property
    def place(self) -> Place:
        return self.question.place


@dataclass
class Contents:
    """One file's."""

    file: str
    drafts: list[Draft] = field(default_factory=list)
    results: list[tuple[Mention, str]] = field(default_factory=list)
    """Each with its outcome's place, or nothing if it is void."""
    forecasts: list[ForecastRow] = field(default_factory=list)
    lock: datetime | None = None
    """Of every question, in a file about one set."""
    as_of: datetime | None = None
    """Up to when the file tells every outcome."""
    in_time: bool = False
    """Its forecasts are in time without saying when they were made."""
    notes: list[str] = field(default_factory=list)
    slips: Slips = field(default_factory=Slips)


def end_of(day: date) -> datetime:
    return datetime.combine(day, time(), UTC) + timedelta(days=1, seconds=-1)


def words(row: Row, *columns: str) -> str:
    return "\n\n".join(row[each] for each in columns if not cells.is_blank(row, each))


def chance(row: Row, column: str) -> Decimal:
    if not 0 <= (value := cells.number(row, column, percent=True)) <= 1:
        raise cells.bad_cell(row, column, "is not a probability from 0 to 1")
    return value


def by_place(chances: Chances, labels: Sequence[str], where: Place) -> dict[str, Decimal]:
    """One for each outcome, in order, and summing to about 1. Of two, one alone will do."""
    places = PLACES[: len(labels)]
    try:
        if isinstance(chances, dict):
            stated = {place_of(label, labels): each for label, each in chances.items()}
        else:
            stated = dict(zip(places, chances, strict=False))
        if len(stated) != len(chances) or len(stated) < (len(labels) if labels[2:] else 1):
            raise ValueError(f"it needs a probability for each of {', '.join(labels)}")
        rest = 1 - sum(stated.values(), Decimal(0))
        stated = {place: stated.get(place, rest) for place in places}
        normalise(stated, places)
    except ValueError as error:
        raise where.refusal(f"{error}.") from None
    return stated


def drafted(row: Row, **about: Any) -> Draft:
    """A refusal is the row's, so that it can be left out."""
    try:
        return Draft(place=str(row.place), **about)
    except Refused as refusal:
        raise row.place.refusal(str(refusal).removeprefix(f"{row.place}: ")) from None
