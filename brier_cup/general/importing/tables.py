"""Questions and forecasts from any source, as CSV or JSON Lines."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from brier_cup.core.errors import Refused
from brier_cup.core.text import storable
from brier_cup.fixtures_app.names import tidy
from brier_cup.general.importing.contents import (
    OR_ASSUME,
    Chances,
    Contents,
    ForecastRow,
    Mention,
    by_place,
    chance,
    drafted,
    end_of,
    words,
)
from brier_cup.general.importing.forecastbench import FORECASTS, KINDS, SetFile
from brier_cup.general.posing import YES_NO
from brier_cup.general.resolving import place_of
from brier_cup.markets.lines import Price
from brier_cup.settlement.archive import cells
from brier_cup.settlement.archive.json_lines import JsonLines, cell, parse
from brier_cup.settlement.archive.layouts import entrant_and_lab
from brier_cup.settlement.archive.prices import JUST_BEFORE
from brier_cup.settlement.archive.spreadsheet import Column, Row, Sheet, read_text
from brier_cup.settlement.archive.times import Times

ID, LOCK = ("id", "question_id"), ("lock", "locks_at")
QUESTION_COLUMNS: tuple[Column, ...] = ID, ("text", "question", "title"), LOCK
QUESTION_EXTRAS: tuple[Column, ...] = (
    *("outcomes", "criteria", "background", "event", ("close", "scheduled_close", "closes_at")),
    *("price", ("price_time", "price_at"), ("result", "outcome"), "source", "url", "credit"),
)
FORECAST_COLUMNS: tuple[Column, ...] = ID, "entrant", ("probability", "probabilities", "p_yes")
FORECAST_EXTRAS: tuple[Column, ...] = (
    *("created_at", "lab", "rationale", "source", LOCK, "resolution_date"),
)
_TIMES = "lock", "close", "price_time", "created_at", "resolution_date"
_YES_OR_NO = {"1": "Yes", "1.0": "Yes", "true": "Yes", "0": "No", "0.0": "No", "false": "No"}
_JSON = re.compile(r"\s*\[?\s*\{")
_SET = re.compile(rf'"(?:{"|".join(KINDS)})"\s*:\s*\[')


@dataclass(frozen=True)
class Rules:
    date_order: str | None = None
    assume_in_time: bool = False
    forgiving: bool = False


class _Table:
    """Rows whose cells go by each column's first name, whichever the file uses."""

    def __init__(
        self,
        path: Path,
        text: str,
        required: Sequence[Column],
        extras: Sequence[Column],
        rules: Rules,
    ) -> None:
        self.sheet = sheet = (
            JsonLines(str(path), text, required, extras, forgiving=rules.forgiving)
            if _JSON.match(text)
            else Sheet(path, required, extras, forgiving=rules.forgiving)
        )
        several = (each for each in (*required, *extras) if isinstance(each, tuple))
        self._headings = {each[0]: sheet.heading(each) for each in several}
        self.times = Times(sheet, [self._headings.get(n, n) for n in _TIMES], rules.date_order)
        self.contents = Contents(str(path), slips=sheet.slips, in_time=rules.assume_in_time)

    def __iter__(self) -> Iterator[Row]:
        for row in self.sheet:
            renamed = {name: row[heading] for name, heading in self._headings.items()}
            yield Row(row.place, {**row.cells, **renamed})

    def start(self, row: Row, column: str) -> datetime | None:
        return None if cells.is_blank(row, column) else self.times.day_or_moment(row, column)[0]

    def end(self, row: Row, column: str) -> datetime | None:
        """A bare date is the end of its day."""
        if cells.is_blank(row, column):
            return None
        when, has_time = self.times.day_or_moment(row, column)
        return when if has_time else end_of(when.date())


def _is_a_set(text: str) -> bool:
    return bool(_JSON.match(text) and _SET.search(text))


def read_questions(path: Path, rules: Rules) -> Contents:
    if _is_a_set(text := read_text(path)):
        raise Refused(f"{path} is one of ForecastBench's files. Give it as --forecastbench.")
    table = _Table(path, text, QUESTION_COLUMNS, QUESTION_EXTRAS, rules)
    for row in table:
        with row.place.slips:
            _question(row, table)
    return table.contents


def _question(row: Row, table: _Table) -> None:
    lock, _ = table.times.day_or_moment(row, "lock")
    labels = YES_NO if cells.is_blank(row, "outcomes") else _labels(row)
    draft = drafted(
        row,
        source_id=cells.text(row, "id"),
        source=cells.optional_text(row, "source"),
        title=row["text"],
        locks_at=lock,
        labels=labels,
        event=cells.optional_text(row, "event"),
        closes_at=table.end(row, "close"),
        price=None if cells.is_blank(row, "price") else _price(row, table, labels, lock),
        **{each: words(row, each) for each in ("criteria", "background", "url", "credit")},
    )
    if (outcome := _outcome(row, draft.labels)) is not None:
        question = Mention(row.place, draft.source_id, draft.source, lock)
        table.contents.results.append((question, outcome))
    table.contents.drafts.append(draft)


def _labels(row: Row) -> list[str]:
    if isinstance(listed := _several(row, "outcomes"), dict):
        raise cells.bad_cell(row, "outcomes", "is not a list such as Red|Green|Blue")
    return listed


def _price(row: Row, table: _Table, labels: Sequence[str], lock: datetime) -> Price:
    chances = by_place(_chances(row, "price"), labels, row.place)
    at = table.end(row, "price_time")
    if at is None or (at == end_of(lock.date()) and at >= lock):
        if not table.contents.in_time:
            raise row.place.refusal(f"price_time does not show when the price stood. {OR_ASSUME}")
        at = lock - JUST_BEFORE
    return Price(list(chances.values()), cells.optional_text(row, "source") or "unspecified", at)


def _outcome(row: Row, labels: Sequence[str]) -> str | None:
    """A label comes first, since an outcome may be called None, Void or 1."""
    said = tidy(row["result"])
    for spelling in (said, _YES_OR_NO.get(said.lower(), said)):
        with suppress(ValueError):
            return place_of(spelling, labels)
    if cells.is_blank(row, "result"):
        return None
    if said.lower() == "void":
        return ""
    raise cells.bad_cell(row, "result", f"is not one of {', '.join(labels)} or void")


def read_forecasts(path: Path, rules: Rules) -> Contents:
    if _is_a_set(text := read_text(path)):
        forecasts = SetFile(str(path), text, forgiving=rules.forgiving)
        forecasts.expect(FORECASTS, "Give it as --forecastbench.")
        return forecasts.read()
    table = _Table(path, text, FORECAST_COLUMNS, FORECAST_EXTRAS, rules)
    for row in table:
        with row.place.slips:
            table.contents.forecasts.append(_forecast(row, table))
    return table.contents


def _forecast(row: Row, table: _Table) -> ForecastRow:
    day, source = table.start(row, "resolution_date"), cells.optional_text(row, "source")
    lock = table.start(row, "lock")
    question = Mention(row.place, cells.text(row, "id"), source, lock, day.date() if day else None)
    undated = cells.is_blank(row, "created_at")
    at, timed = (None, False) if undated else table.times.day_or_moment(row, "created_at")
    chances, why = _chances(row, "probability"), storable(words(row, "rationale"))
    entrant, lab = entrant_and_lab(row)
    return ForecastRow(question, entrant, lab, chances, at, timed, why)


def _several(row: Row, column: str) -> list[str] | dict[str, str]:
    """A JSON list or object, or values between bars or semicolons."""
    if not (said := row[column]).startswith(("[", "{")):
        return [each.strip() for each in said.split("|" if "|" in said else ";")]
    try:
        found = parse(said)
    except ValueError:
        raise cells.bad_cell(row, column, "is not JSON. Write a list as A|B|C") from None
    if isinstance(found, dict):
        return {label: cell(each) for label, each in found.items()}
    return [cell(each) for each in found]


def _chances(row: Row, column: str) -> Chances:
    def one(said: str) -> Decimal:
        return chance(Row(row.place, {column: said}), column)

    if isinstance(found := _several(row, column), dict):
        return {label: one(each) for label, each in found.items()}
    return [one(each) for each in found]
