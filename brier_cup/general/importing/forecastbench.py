"""ForecastBench's question sets, resolution files and forecast sets."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from brier_cup.core.errors import Refused
from brier_cup.core.periods import read_moment
from brier_cup.core.text import counted, storable
from brier_cup.general.importing.contents import (
    Contents,
    ForecastRow,
    Mention,
    chance,
    drafted,
    end_of,
    words,
)
from brier_cup.general.posing import Draft
from brier_cup.markets.lines import Price
from brier_cup.maths.markets import PLACES
from brier_cup.settlement.archive import cells
from brier_cup.settlement.archive.json_lines import cell, parse
from brier_cup.settlement.archive.layouts import entrant_and_lab
from brier_cup.settlement.archive.slips import Slips
from brier_cup.settlement.archive.spreadsheet import Place, Row, Source, read_text
from brier_cup.settlement.archive.times import FIRST_YEAR, LAST_YEAR

CREDIT = (
    "Questions and resolutions from ForecastBench (Karger, Bastani, Chen, Jacobs, Halawi, Zhang "
    "and Tetlock, ICLR 2025), github.com/forecastingresearch/forecastbench-datasets, "
    "under CC BY-SA 4.0. Reformatted, with dates filled in."
)
QUESTIONS, RESOLUTIONS, FORECASTS = KINDS = "questions", "resolutions", "forecasts"
_CALLED = {QUESTIONS: "question set", RESOLUTIONS: "resolution file", FORECASTS: "forecast set"}
_OUTCOMES = {Decimal(1): PLACES[0], Decimal(0): PLACES[1]}


class SetFile:
    """Any of the three: a heading, and a list of objects that each name a question."""

    def __init__(self, file: str, text: str, *, forgiving: bool = False) -> None:
        try:
            found = parse(text)
        except ValueError as error:
            raise Refused(f"{file} is not JSON, or was cut short: {error}.") from None
        found = found if isinstance(found, dict) else {}
        kind = next((each for each in KINDS if isinstance(found.get(each), list)), None)
        if kind is None:
            raise Refused(
                f"{file} is not one of ForecastBench's files: it has no list of {', '.join(KINDS)}."
            )
        self.kind, self._listed, self.slips = kind, found.pop(kind), Slips()
        self.heading = _row(Heading(file, 0), found)
        self.due = _day(self.heading, "forecast_due_date")
        self.contents = Contents(file, lock=end_of(self.due))
        if forgiving:
            self.slips.allow_a_few(len(self._listed))

    def __str__(self) -> str:
        return self.contents.file

    def expect(self, kind: str, hint: str) -> None:
        if self.kind != kind:
            raise Refused(f"{self} is a {_CALLED[self.kind]}, not a {_CALLED[kind]}. {hint}")

    def read(self) -> Contents:
        take = {QUESTIONS: self._question, RESOLUTIONS: self._result, FORECASTS: self._forecast}
        combinations = 0
        for number, found in enumerate(self._listed, 1):
            with self.slips:
                if not isinstance(found, dict):
                    raise Place(str(self), number).refusal("it is not a JSON object.")
                if isinstance(found.get("id"), list):
                    combinations += 1
                    continue
                named = (
                    f"{self}, {cell(found.get('source'))[:30]} id {cell(found.get('id'))[:80]!r}"
                )
                take[self.kind](_row(Place(named, number, self.slips), found))
        if combinations:
            skipped = counted(combinations, "combination row")
            self.contents.notes.append(f"Skipped {skipped}, each about a pair of questions.")
        self.contents.slips, self.contents.in_time = self.slips, True
        return self.contents

    def _question(self, row: Row) -> None:
        source, id = cells.text(row, "source"), cells.text(row, "id")
        about = {
            "source": source,
            "source_id": id,
            "event": f"{source} {id}",
            "locks_at": self.contents.lock,
            "question_set": self.heading["question_set"] or f"{self.due}-llm.json",
            "url": words(row, "url"),
            "credit": CREDIT,
        }
        is_market = cells.is_blank(row, "resolution_dates")
        self.contents.drafts += [_market(row, about)] if is_market else [*_series(row, about)]

    def _mention(self, row: Row) -> Mention:
        day = None if cells.is_blank(row, "resolution_date") else _day(row, "resolution_date")
        source, id = cells.text(row, "source"), cells.text(row, "id")
        return Mention(row.place, id, source, self.contents.lock, day)

    def _result(self, row: Row) -> None:
        question, resolved = self._mention(row), row["resolved"].lower()
        if resolved == "true":
            outcome = _OUTCOMES.get(cells.number(row, "resolved_to"))
            if outcome is None:
                raise cells.bad_cell(row, "resolved_to", "is no outcome: 1 is Yes and 0 is No")
            self.contents.results.append((question, outcome))
        elif resolved == "false":
            # It holds the latest price, and is dated the day on which the file was written.
            written = end_of(_day(row, "resolution_date"))
            self.contents.as_of = max(self.contents.as_of or written, written)
        else:
            raise cells.bad_cell(row, "resolved", "is neither true nor false")

    def _forecast(self, row: Row) -> None:
        said = self.heading
        # The published sets of people's forecasts hold everyone's in one file.
        name = f"{cells.text(said, 'model')} {words(row, 'user_id')}"
        lab = words(said, "model_organization") or words(said, "organization")
        entrant, lab = entrant_and_lab(Row(said.place, {"entrant": name, "lab": lab}))
        chances, why = [chance(row, "forecast")], storable(words(row, "reasoning"))
        forecast = ForecastRow(self._mention(row), entrant, lab, chances, rationale=why)
        self.contents.forecasts.append(forecast)


class Heading(Place):
    """The keys beside a file's list, which are in no row."""

    def refusal(self, cause: str) -> Any:
        return Refused(f"{self.file}: {cause}")


def read_set(sources: Sequence[Source], *, forgiving: bool = False) -> list[Contents]:
    """A question set, its resolution file, or both."""
    if len(sources) > 2:
        raise Refused("Give --forecastbench again for each set: QUESTIONS [RESOLUTIONS].")
    first, *rest = files = [
        SetFile(str(each), read_text(each), forgiving=forgiving) for each in sources
    ]
    if rest or first.kind != RESOLUTIONS:
        first.expect(QUESTIONS, "The questions come first, and a forecast set is --forecasts.")
    for second in rest:
        second.expect(RESOLUTIONS, "Give --forecastbench again for each set.")
        # Not by name: the human set of a day shares the resolution file of the LLM set.
        if second.due != first.due:
            raise Refused(
                f"{second} resolves another set, the one due on {second.due}, "
                f"but {first} was due on {first.due}."
            )
    return [each.read() for each in files]


def _market(row: Row, about: dict[str, Any]) -> Draft:
    price = None
    if not cells.is_blank(row, "freeze_datetime_value"):
        yes, at = chance(row, "freeze_datetime_value"), _moment(row, "freeze_datetime")
        price = Price([yes], about["source"], at)
    close = "market_info_close_datetime"
    return drafted(
        row,
        title=row["question"],
        criteria=words(row, "market_info_resolution_criteria", "resolution_criteria"),
        background=words(row, "background"),
        closes_at=None if cells.is_blank(row, close) else _moment(row, close),
        price=price,
        **about,
    )


def _series(row: Row, about: dict[str, Any]) -> Iterator[Draft]:
    """One question for each resolution date. Its frozen value is no price, but background."""
    try:
        listed = parse(row["resolution_dates"])
    except ValueError:
        listed = None
    if not (listed and isinstance(listed, list)):
        raise cells.bad_cell(row, "resolution_dates", "is neither N/A nor a list of dates")
    last = ""
    if value := words(row, "freeze_datetime_value"):
        meaning = words(row, "freeze_datetime_value_explanation")
        last = f"Value on {_moment(row, 'freeze_datetime'):%Y-%m-%d}: {value}. {meaning}"
    background = f"{last}\n\n{words(row, 'background')}".strip()
    text = row["question"].replace("{forecast_due_date}", f"{about['locks_at']:%Y-%m-%d}")
    rules = words(row, "resolution_criteria")
    for each in listed:
        day = _day(Row(row.place, {"a resolution date": cell(each)}), "a resolution date")
        title, _, small_print = text.replace("{resolution_date}", str(day)).partition("\n\n")
        criteria = f"{small_print}\n\n{rules}"
        yield drafted(
            row, title=title, criteria=criteria, background=background, resolution_date=day, **about
        )


def _row(place: Place, found: dict[str, object]) -> Row:
    return Row(place, {key: cell(value) for key, value in found.items()})


def _moment(row: Row, key: str) -> datetime:
    """In any year: some markets close in 2525."""
    try:
        return read_moment(row[key])
    except ValueError:
        raise cells.bad_cell(row, key, "is not a date or time such as 2026-03-01") from None


def _day(row: Row, key: str) -> date:
    if not FIRST_YEAR <= (day := _moment(row, key).date()).year <= LAST_YEAR:
        raise cells.bad_cell(row, key, f"is not in the years {FIRST_YEAR} to {LAST_YEAR}")
    return day
