"""Dates and times from a sheet's cells, in UTC.

dateutil's parser is not used because it guesses: it fills in missing fields, swaps day and
month row by row, and reads UTC+2 as two hours behind.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import cached_property

from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.names import tidy
from brier_cup.settlement.archive.cells import bad_cell, quoted
from brier_cup.settlement.archive.spreadsheet import Row, Sheet

DMY, MDY = "dmy", "mdy"
FIRST_YEAR, LAST_YEAR = 1850, 2100

_LONGEST = 80
_CLOCK = re.compile(
    r"(?:T|,? )(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[AP]M)?"
    r" ?(?P<utc>Z|UTC|GMT)? ?(?:(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?)?\Z"
)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)")
_SERIAL = re.compile(r"(?P<days>\d{5})(?P<fraction>[.,]\d+)?")  # four digits would be a year
_SERIAL_CLOCK = re.compile(r"0([.,]\d+)")
_SERIAL_ZERO = date(1899, 12, 30)
_UNAMBIGUOUS = [
    *("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
    *("%d %b %y", "%a %d %b %Y", "%A %d %B %Y", "%A %B %d %Y"),
]


class Times:
    """Reads one sheet's time columns, which must agree on whether day or month comes first.

    A time that names no offset is in `zone`. If its clocks show it twice, it is the first.
    """

    def __init__(
        self, sheet: Sheet, columns: Sequence[str], order: str | None = None, zone: tzinfo = UTC
    ) -> None:
        self._sheet, self._columns, self._given_order, self._zone = sheet, columns, order, zone
        self._seen: dict[str, tuple[datetime, bool]] = {}

    def moment(self, row: Row, column: str) -> datetime:
        when, has_time = self.day_or_moment(row, column)
        if not has_time:
            raise bad_cell(row, column, "has no time of day to compare with the kickoff")
        return when

    def day_or_moment(self, row: Row, column: str) -> tuple[datetime, bool]:
        """The time, and whether it had a time of day. A bare date is that day's first moment."""
        cell = row[column]
        if cell not in self._seen:
            try:
                when, has_time = self._parse(row, column)
            except (ValueError, OverflowError):
                problem = "is not a time such as 2026-06-11T19:00:00Z or 2026-06-11 21:00 +02:00"
                raise bad_cell(row, column, problem) from None
            if not FIRST_YEAR <= when.year <= LAST_YEAR:
                raise bad_cell(row, column, f"is not in the years {FIRST_YEAR} to {LAST_YEAR}")
            self._seen[cell] = when, has_time
        return self._seen[cell]

    def on_day(self, day: date, row: Row, column: str) -> datetime:
        """For a column that holds only the time of day."""
        clock = _CLOCK.fullmatch(f" {tidy(row[column]).upper()}")
        with suppress(ValueError):
            if clock:
                return self._at(day, clock)
            if serial := _SERIAL_CLOCK.fullmatch(row[column]):
                return self._into(day, _part_of_day(serial[1], row, column))
        raise bad_cell(row, column, "is not a time of day such as 19:45")

    def _parse(self, row: Row, column: str) -> tuple[datetime, bool]:
        cell = tidy(row[column]).upper()
        if len(cell) > _LONGEST:
            raise ValueError(cell)
        if serial := _SERIAL.fullmatch(cell):
            part = _part_of_day(serial["fraction"] or ".0", row, column)
            return self._into(_SERIAL_ZERO + timedelta(int(serial["days"])), part), bool(part)
        clock = _CLOCK.search(cell)
        day = self._day(cell[: clock.start()] if clock else cell, row, column)
        if not clock:
            return self._into(day, timedelta()), False
        return self._at(day, clock), True

    def _into(self, day: date, on_the_clock: timedelta) -> datetime:
        return (datetime.combine(day, time(), self._zone) + on_the_clock).astimezone(UTC)

    def _at(self, day: date, clock: re.Match[str]) -> datetime:
        zone = timezone(_offset(clock)) if clock["utc"] or clock["sign"] else self._zone
        return datetime.combine(day, _time_of_day(clock), zone).astimezone(UTC)

    def _day(self, text: str, row: Row, column: str) -> date:
        with suppress(ValueError):
            return date.fromisoformat(text)
        if found := _YEAR_LAST.fullmatch(text):
            first, second, year = found.groups()
            order = self.proven_order or self._given_order
            if not order and int(first) != int(second) and max(int(first), int(second)) <= 12:
                problem = "could have the day or the month first. Pass --date-order dmy or mdy"
                raise Refused(str(bad_cell(row, column, problem)))  # the file's fault, not a row's
            day, month = (second, first) if order == MDY else (first, second)
            return _read_date(f"{day} {month} {year}", ["%d %m %Y", "%d %m %y"])
        return _read_date(re.sub(r"[-/., ]+", " ", text), _UNAMBIGUOUS)

    @cached_property
    def proven_order(self) -> str | None:
        proofs: dict[str, str] = {}
        shown: Counter[str] = Counter()
        clash = None
        for row in self._sheet:
            for column in self._columns:
                if order := _order_shown_by(row[column]):
                    proofs.setdefault(order, f"{quoted(row[column])} in row {row.place.row}")
                    shown[order] += 1
                if len(proofs) > 1:
                    clash = clash or row.place
        # One date against many is a slip, and fails by itself. More could hide unclear ones.
        if clash and not (clash.slips.allowed and min(shown.values()) == 1 < max(shown.values())):
            raise Refused(
                f"{clash}: the day comes first in {proofs[DMY]}, and the month in {proofs[MDY]}. "
                "Write every date one way."
            )
        return max(shown, key=shown.__getitem__, default=None)


def has_year_last(cell: str) -> bool:
    """Is it all digits, like 14/03/2025?"""
    return bool(_YEAR_LAST.match(cell))


def _order_shown_by(cell: str) -> str | None:
    if found := _YEAR_LAST.match(cell):
        first, second = int(found[1]), int(found[2])
        if min(first, second) <= 12 < max(first, second) <= 31:
            return DMY if first > second else MDY
    return None


def _part_of_day(fraction: str, row: Row, column: str) -> timedelta:
    """A spreadsheet's .791667 is 19:00: a whole minute, if the digits given allow one."""
    minutes, digits = Decimal(f"0.{fraction[1:]}") * 24 * 60, len(fraction) - 1
    if (off := abs(minutes - round(minutes))) and digits < 4:
        raise bad_cell(row, column, "is a date serial with too few decimals to give the minute")
    if off <= Decimal(12 * 60).scaleb(-digits):
        return timedelta(minutes=round(minutes))
    return timedelta(seconds=round(minutes * 60))


def _read_date(text: str, forms: Sequence[str]) -> date:
    for form in forms:
        with suppress(ValueError):
            return datetime.strptime(text, form).replace(tzinfo=UTC).date()
    raise ValueError(text)


def _time_of_day(clock: re.Match[str]) -> time:
    hours, rest = clock["clock"].split(":", 1)
    hour = int(hours)
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(clock[0])
        hour = hour % 12 + (12 if clock["half"] == "PM" else 0)
    return time.fromisoformat(f"{hour:02}:{rest}")


def _offset(clock: re.Match[str]) -> timedelta:
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    return -offset if clock["sign"] == "-" else offset
