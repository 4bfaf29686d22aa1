"""When a row's match kicked off, and in which season."""

import re
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

from brier_cup.settlement.archive import cells
from brier_cup.settlement.archive.spreadsheet import Row, Sheet
from brier_cup.settlement.archive.times import FIRST_YEAR, LAST_YEAR, MDY, Times, has_year_last

UK = ZoneInfo("Europe/London")

NOMINAL_KICKOFF = time(12)
"""For a match with no time. It is early, so that a forecast made after the match cannot count."""

_SEASON = re.compile(r"(\d{4})(?:\.0|( ?[-/–] ?\d\d(?:\d\d)?))?")
_PANDEMIC_SEASON_ENDED = date(2020, 8, 7)


class Kickoffs:
    def __init__(self, sheet: Sheet, rows: list[Row], date_order: str | None) -> None:
        self._times = Times(sheet, ["Date"], date_order, UK)
        if self._times.proven_order == MDY and date_order != MDY:
            raise sheet.header_place.refusal(
                "the dates have the month first, and football-data.co.uk puts the day first, so "
                "a spreadsheet has rewritten them. Import the file as it was downloaded or, if "
                "every date is right, pass --date-order mdy."
            )
        self._half_converted = self._is_half_converted(rows)

    def of(self, row: Row) -> tuple[datetime, bool]:
        """The kickoff in UTC, and whether its time of day is known."""
        when, has_time = self._times.day_or_moment(row, "Date")
        local = when.astimezone(UK)
        if self._half_converted and not has_year_last(row["Date"]) and local.day != local.month:
            raise cells.bad_cell(
                row,
                "Date",
                "is written unlike the dates past the 12th, so a spreadsheet may have "
                "swapped its day and month. Import the file as it was downloaded",
            )
        if not cells.is_blank(row, "Time"):
            return self._times.on_day(local.date(), row, "Time"), True
        # A data frame writes a bare date as midnight.
        if has_time and time() not in (local.time(), when.time()):
            return when, True
        return datetime.combine(local.date(), NOMINAL_KICKOFF, UK).astimezone(UTC), False

    def _is_half_converted(self, rows: list[Row]) -> bool:
        """A month-first spreadsheet turns 10/08/2018 into 2018-10-08, and leaves 18/08/2018."""
        days = []
        for row in rows:
            if not has_year_last(row["Date"]):
                with row.place.slips:
                    days.append(self._times.day_or_moment(row, "Date")[0].astimezone(UK).day)
        return any(has_year_last(row["Date"]) for row in rows) and max(days, default=0) <= 12


def season_of(row: Row, kickoff: datetime) -> tuple[int | None, bool]:
    """The year in which the season starts, and whether it spans the new year."""
    if not cells.is_blank(row, "Season"):
        found = _SEASON.fullmatch(row["Season"])
        if not (found and FIRST_YEAR <= int(found[1]) <= LAST_YEAR):
            raise cells.bad_cell(row, "Season", "is not a season such as 2024 or 2024/2025")
        return int(found[1]), bool(found[2])
    if "League" in row.cells:
        return None, False  # the extra leagues keep no common calendar
    day = kickoff.astimezone(UK).date()
    # 2019-20 ran into August, by when only Scotland had begun the next.
    overran = day.year == 2020 and day <= _PANDEMIC_SEASON_ENDED and not row["Div"].startswith("SC")
    return day.year - (day.month < 7 or overran), True
