"""A row's prices as decimal odds, however its file writes them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal

from brier_cup.core.errors import Refused
from brier_cup.maths.odds import check_odds, from_american
from brier_cup.settlement.archive import cells
from brier_cup.settlement.archive.slips import BadRow
from brier_cup.settlement.archive.spreadsheet import Row, Sheet

DECIMAL, AMERICAN = "decimal", "american"

_PASS = f"--odds-format {AMERICAN} or {DECIMAL}"
_EVENS = {"ev", "even", "evens"}
_SIGNS = str.maketrans("−–", "--")
# No American price is under 100, so this mark can only set off thousands.
_THOUSANDS = re.compile(r"[+-]?\d\d?[,.]\d{3}")


def read_prices(row: Row, columns: Mapping[str, str], form: str) -> dict[str, Decimal]:
    read = _american if form == AMERICAN else cells.number
    odds = {outcome: read(row, column) for outcome, column in columns.items()}
    try:
        check_odds(odds)
    except ValueError as error:
        raise row.place.refusal(f"{error}.") from None
    return odds


def _signed(cell: str) -> str:
    """A spreadsheet may put a negative number in brackets."""
    return re.sub(r"\A\((.*)\)\Z", r"-\1", cell).translate(_SIGNS)


def _american(row: Row, column: str) -> Decimal:
    cell = _signed(row[column])
    if cell.lower() in _EVENS:
        return Decimal(2)
    if _THOUSANDS.fullmatch(cell):
        cell = re.sub("[,.]", "", cell)
    try:
        return from_american(cells.number(Row(row.place, {column: cell}), column))
    except (BadRow, ValueError):
        raise cells.bad_cell(row, column, "is not an American price such as -150 or 130") from None


def proven_format(sheet: Sheet, columns: Mapping[str, str]) -> str:
    """The one format that the file's prices show. 150 with no sign could be either."""
    proofs: dict[str, str] = {}
    for row in sheet:
        for column in columns.values():
            if not cells.is_blank(row, column) and (shown := _shown_by(row, column)) not in proofs:
                proofs[shown] = f"{cells.quoted(row[column])} in row {row.place.row}"
    unclear = proofs.pop("", None)
    if len(proofs) > 1:
        raise Refused(
            f"{sheet.file} has American odds, {proofs[AMERICAN]}, and decimal ones, "
            f"{proofs[DECIMAL]}. Write them all one way, or pass {_PASS}."
        )
    if unclear and not proofs:
        raise Refused(
            f"{sheet.file} does not show whether its odds, such as {unclear}, are American or "
            f"decimal. Pass {_PASS}."
        )
    return next(iter(proofs), DECIMAL)


def _shown_by(row: Row, column: str) -> str:
    with suppress(BadRow):
        if _signed(row[column])[0] in "+-":
            _american(row, column)
            return AMERICAN
    with suppress(BadRow):
        # 1,200 is a price in both formats, but 1.200 is only written so in decimal.
        if 1 < cells.number(row, column) < 100 and not re.fullmatch(r"\d+,\d{3}", row[column]):
            return DECIMAL
    return ""
