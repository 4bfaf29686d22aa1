"""Reading JSON objects as a sheet's rows, so that their cells follow the same rules."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from brier_cup.core.errors import Refused
from brier_cup.settlement.archive.slips import Slips
from brier_cup.settlement.archive.spreadsheet import (
    MOST_FILLED_ROWS,
    Column,
    Place,
    Row,
    Sheet,
    heading_key,
)

_key = lru_cache(1000)(heading_key)


def parse(text: str) -> Any:
    """Numbers stay as they were written. Raises `ValueError` with the cause."""
    try:
        return json.loads(text, parse_float=str, parse_int=str, parse_constant=str, strict=False)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def cell(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(value, ensure_ascii=False)


class JsonLines(Sheet):
    """One object on each line. Its keys are the headings, and a missing key is an empty cell."""

    def __init__(
        self,
        file: str,
        text: str,
        required: Sequence[Column],
        optional: Sequence[Column] = (),
        *,
        forgiving: bool = False,
    ) -> None:
        self.file, self.header_place, self.slips = file, Place(file, 1), Slips()
        if text.lstrip().startswith("["):
            raise Refused(f"{file} is one JSON list. Write each object on a line of its own.")
        # Not `splitlines`, which would also break a text at U+2028.
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if text.count("\n") > MOST_FILLED_ROWS:
            raise Refused(f"{file} has over {MOST_FILLED_ROWS:,} lines. Import it in parts.")
        lines = [(number, each) for number, each in enumerate(text.split("\n"), 1) if each.strip()]
        if forgiving:
            self.slips.allow_a_few(len(lines))
        # Any line may use any of a column's names. Rows go by the first.
        columns = [(each,) if isinstance(each, str) else each for each in (*required, *optional)]
        self._names = {heading_key(name): names[0] for names in columns for name in names}
        self._rows: list[Row] = []
        for number, line in lines:
            with self.slips:
                self._rows.append(self._row(Place(file, number, self.slips), line))
        self.columns = {name: 0 for row in self._rows for name in row.cells}
        if missing := [each for each in columns[: len(required)] if each[0] not in self.columns]:
            raise Refused(f"{file} has no line with the key {' or '.join(missing[0])}.")

    def _row(self, place: Place, line: str) -> Row:
        try:
            found = parse(line)
        except ValueError as error:
            cause = getattr(error, "msg", error)
            raise place.refusal(f"it is not one whole JSON object ({cause}).") from None
        if not isinstance(found, dict):
            raise place.refusal("it is not a JSON object.")
        cells: dict[str, str] = {}
        for key, value in found.items():
            if name := self._names.get(_key(key)):
                if name in cells:
                    raise place.refusal(f"it has {name} more than once.")
                cells[name] = cell(value)
        return Row(place, cells)

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)
