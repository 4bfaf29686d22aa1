"""Names and numbers from a row's cells. Whatever cannot be read is refused with its place."""

import re
from decimal import Decimal

from brier_cup.core.text import printable
from brier_cup.fixtures_app.names import tidy
from brier_cup.settlement.archive.slips import BadRow
from brier_cup.settlement.archive.spreadsheet import Row
from brier_cup.settlement.results import MOST_GOALS

LONGEST_TEXT = 200

# How R, SQL and people write an empty cell. NaN is left out: it is a calculation that failed.
_NOTHING = {"", "-", "–", "—", "na", "n/a", "#n/a", "null", "none", "\\n"}
_NUMBER = re.compile(r"([+-]?(?:\d{1,20}(?:\.\d{0,60})?|\.\d{1,60})(?:e[+-]?\d{1,3})?)\s*(%?)")


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def bad_cell(row: Row, column: str, problem: str) -> BadRow:
    if not row[column]:
        return row.place.refusal(f"{column} is empty.")
    return row.place.refusal(f"{column} is {quoted(row[column])}, which {problem}.")


def is_blank(row: Row, column: str) -> bool:
    return row[column].lower() in _NOTHING


def text(row: Row, column: str) -> str:
    value = tidy(row[column])
    if not 0 < len(value) <= LONGEST_TEXT:
        raise bad_cell(row, column, f"is longer than {LONGEST_TEXT} characters")
    if printable(value) != value:
        raise bad_cell(row, column, "has a control character")
    return value


def optional_text(row: Row, column: str) -> str:
    return "" if is_blank(row, column) else text(row, column)


def number(row: Row, column: str, *, percent: bool = False) -> Decimal:
    """Nothing here runs to thousands, so a comma is a decimal comma."""
    found = _NUMBER.fullmatch(row[column].lower().replace(",", "."))
    if not found or (found[2] and not percent):
        raise bad_cell(row, column, "is not a decimal number")
    value = Decimal(found[1]) or Decimal(0)  # not -0 or 0e999
    return value / 100 if found[2] else value


def goals(row: Row, column: str, *, most: int = MOST_GOALS) -> int:
    value = number(row, column)
    if not 0 <= value <= most or value != int(value):
        raise bad_cell(row, column, f"is not a whole number from 0 to {most}")
    return int(value)


def score(row: Row, home: str, away: str, *, most: int = MOST_GOALS) -> tuple[int, int] | None:
    """Both sides' goals, or neither's."""
    if is_blank(row, home) and is_blank(row, away):
        return None
    return goals(row, home, most=most), goals(row, away, most=most)
