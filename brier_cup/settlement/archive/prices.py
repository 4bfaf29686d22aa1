"""Storing lines and forecasts, once each."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, TypeVar

from brier_cup.core.facts import exact
from brier_cup.core.tables import iso
from brier_cup.fixtures_app.models import Fixture
from brier_cup.fixtures_app.names import name_key
from brier_cup.forecasts.answers import LONGEST_RATIONALE
from brier_cup.forecasts.models import Forecast
from brier_cup.markets.models import Line
from brier_cup.maths.record import JUST_BEFORE as JUST_BEFORE
from brier_cup.settlement.archive.bulk import append_all
from brier_cup.settlement.archive.entrants import enter
from brier_cup.settlement.archive.layouts import OR_ASSUME, UNSPECIFIED, ForecastRow, OddsRow
from brier_cup.settlement.archive.schedule import Listing, Schedule, on_day

# A spreadsheet keeps 15 digits, so saving a file again can change the 16th.
SAME_WITHIN = Decimal("1e-9")

Priced = TypeVar("Priced", OddsRow, ForecastRow)


@dataclass
class Tally:
    added: int = 0
    known: int = 0
    repeated: int = 0
    late: int = 0
    other_kickoff: int = 0
    late_by_nominal_kickoff: int = 0
    assumed_in_time: int = 0
    rationales_cut: int = 0
    taken_as_closing: bool = False
    superseded: Counter[str] = field(default_factory=Counter)
    """By entrant, the forecasts that were in time and gave way to a later one."""

    def count_superseded(self, in_time: Iterable[tuple[str, Hashable]]) -> None:
        """From each such forecast's entrant, by name, and what it is about."""
        for (name, _), number in Counter(in_time).items():
            if number > 1:
                self.superseded[name] += number - 1


class _Sieve:
    """Lets through what is new, skips a repeat, and refuses a contradiction."""

    def __init__(self, stored: Iterable[tuple[Hashable, Mapping[str, Any]]]) -> None:
        self.tally = Tally()
        self._stored = dict(stored)
        self._read: dict[Hashable, tuple[int, Mapping[str, Decimal]]] = {}

    def is_new(
        self,
        key: Hashable,
        numbers: Mapping[str, Decimal],
        row: OddsRow | ForecastRow,
        fixture: Fixture,
        made_at: datetime,
    ) -> bool:
        if key in self._read:
            number, earlier = self._read[key]
            _check_same(numbers, earlier, row, made_at, f"in row {number}")
            self.tally.repeated += 1
            return False
        _check_not_between_kickoffs(row.match, fixture, made_at)
        if key in self._stored:
            where = "in the archive, which never changes"
            _check_same(numbers, self._stored[key], row, made_at, where)
        self._read[key] = row.match.place.row, numbers
        if made_at >= fixture.kickoff:
            self.tally.late += 1
            same_day = made_at.date() == fixture.kickoff.date()
            self.tally.late_by_nominal_kickoff += same_day and not fixture.time_known
        self.tally.other_kickoff += row.match.kickoff != fixture.kickoff
        if key in self._stored:
            self.tally.known += 1
            return False
        self.tally.added += 1
        return True

    def has(self, key: Hashable) -> bool:
        return key in self._stored

    def seen(self) -> Iterator[Any]:
        """Of everything stored or read, once each."""
        yield from self._stored
        yield from (key for key in self._read if key not in self._stored)


def _check_not_between_kickoffs(match: Listing, fixture: Fixture, made_at: datetime) -> None:
    if not match.time_known:
        return
    if match.kickoff <= made_at < fixture.kickoff:
        raise match.place.refusal(
            f"it is dated after its own kickoff but before the archive's, "
            f"{iso(fixture.kickoff)}, so it would score. Make the two kickoffs agree."
        )
    # A nominal kickoff is early on purpose, and the summary counts the rows that it makes late.
    if fixture.time_known and fixture.kickoff <= made_at < match.kickoff:
        raise match.place.refusal(
            f"it is dated before its own kickoff but not before the archive's, "
            f"{iso(fixture.kickoff)}, so it would never score. The likely cause is the time zone: "
            "a time with no offset is read as UTC. Give each time its offset, such as "
            "2024-08-17 15:00 +01:00 for UK summer time, or make the two kickoffs agree."
        )


def differ(numbers: Mapping[str, Decimal], earlier: Mapping[str, Any]) -> bool:
    return any(abs(value - Decimal(earlier[name])) > SAME_WITHIN for name, value in numbers.items())


def _check_same(
    numbers: Mapping[str, Decimal],
    earlier: Mapping[str, Any],
    row: OddsRow | ForecastRow,
    made_at: datetime,
    where: str,
) -> None:
    if differ(numbers, earlier):
        who, what = (
            (row.source, "odds") if isinstance(row, OddsRow) else (row.entrant, "probabilities")
        )
        raise row.match.place.refusal(
            f"{who!r} has other {what} for {row.match.home} v {row.match.away} at the same time, "
            f"{iso(made_at)}, {where}. A revision needs its own time, or another name."
        )


def store_odds(schedule: Schedule, rows: Sequence[OddsRow], *, may_add_matches: bool) -> Tally:
    joined = _matches(schedule, rows, may_add_matches)
    if rows and rows[0].nominal:
        return replace(store_nominal(schedule, _closing(joined)), taken_as_closing=True)
    stored = Line.objects.filter(question__competition=schedule.competition).values_list(
        "question", "source", "supplied_at", "odds"
    )
    sieve = _Sieve(((pk, name_key(source), at), odds) for pk, source, at, odds in stored)

    def lines() -> Iterator[Line]:
        for row, fixture in joined:
            question = _question_id(fixture)
            key = question, name_key(row.source), row.made_at
            with row.match.place.slips:
                if sieve.is_new(key, row.odds, row, fixture, row.made_at):
                    yield line_of(row, fixture)

    append_all(Line, lines())
    return sieve.tally


def _closing(joined: Sequence[tuple[OddsRow, Fixture]]) -> Iterator[tuple[OddsRow, Fixture]]:
    firsts: dict[int, OddsRow] = {}
    for row, fixture in joined:
        first = firsts.setdefault(fixture.pk, row)
        with row.match.place.slips:
            if differ(row.odds, first.odds):
                raise row.match.place.refusal(
                    f"{fixture} has other odds in row {first.match.place.row}. Keep one line a "
                    "game, or give each its observed_at."
                )
            yield replace(row, made_at=fixture.kickoff - JUST_BEFORE), fixture


def store_nominal(schedule: Schedule, lines: Iterable[tuple[OddsRow, Fixture]]) -> Tally:
    """Revised prices share their nominal time with the old ones, and win by being stored later.

    So only the last line is stored, and only if it is not the one that stands at that time.
    """
    stored = Line.objects.filter(question__competition=schedule.competition).order_by("id")
    standing: dict[Hashable, tuple[str, Mapping[str, Any]]] = {
        (question, at): (source, odds)
        for question, at, source, odds in stored.values_list(
            "question", "supplied_at", "source", "odds"
        )
    }
    last = {(fixture.question_id, row.made_at): (row, fixture) for row, fixture in lines}
    new = []
    for key, (row, fixture) in last.items():
        source, odds = standing.get(key, ("", {}))
        if not odds or row.source not in (source, UNSPECIFIED) or differ(row.odds, odds):
            new.append(line_of(row, fixture))
    append_all(Line, iter(new))
    return Tally(added=len(new), known=len(last) - len(new))


def line_of(row: OddsRow, fixture: Fixture) -> Line:
    return Line(
        question_id=_question_id(fixture),
        feed=Line.Feed.ARCHIVE,
        source=row.source,
        odds=exact(row.odds),
        supplied_at=row.made_at,
    )


def store_forecasts(
    schedule: Schedule,
    rows: Sequence[ForecastRow],
    *,
    may_add_matches: bool,
    assume_in_time: bool = False,
) -> Tally:
    joined = _matches(schedule, rows, may_add_matches)
    entrants = enter(schedule.competition, [row for row, _ in joined])
    stored = Forecast.objects.filter(question__competition=schedule.competition).values_list(
        "question", "entrant", "market", "supplied_at", "probabilities"
    )
    sieve = _Sieve((each[:-1], each[-1]) for each in stored)

    def forecasts() -> Iterator[Forecast]:
        for row, fixture in joined:
            question, entrant = _question_id(fixture), entrants[row.entrant].pk
            with row.match.place.slips:
                made_at = _stated_time(row, fixture)
                if made_at is None:
                    made_at = _assumed_time(row, fixture, allowed=assume_in_time)
                    sieve.tally.assumed_in_time += 1
                    # Dated by its own, earlier kickoff, it would seem to have beaten the last
                    # prices, and get an early read. One that is stored so keeps its time.
                    if not sieve.has((question, entrant, row.market, made_at)):
                        made_at = fixture.kickoff - JUST_BEFORE
                        row = replace(row, match=replace(row.match, time_known=False))
                key = question, entrant, row.market, made_at
                if sieve.is_new(key, row.probabilities, row, fixture, made_at):
                    sieve.tally.rationales_cut += len(row.rationale) > LONGEST_RATIONALE
                    yield Forecast(
                        question_id=question,
                        entrant_id=entrant,
                        market=row.market,
                        probabilities=exact(row.probabilities),
                        rationale=row.rationale[:LONGEST_RATIONALE],
                        rescaled_from=row.rescaled_from,
                        supplied_at=made_at,
                    )

    append_all(Forecast, forecasts())
    names = {each.pk: each.name for each in entrants.values()}
    kickoffs = {fixture.question_id: fixture.kickoff for _, fixture in joined}
    sieve.tally.count_superseded(
        (names[entrant], (question, market))
        for question, entrant, market, made_at in sieve.seen()
        if entrant in names and question in kickoffs and made_at < kickoffs[question]
    )
    return sieve.tally


def _stated_time(row: ForecastRow, fixture: Fixture) -> datetime | None:
    """None if the row does not show whether it beat the kickoff."""
    if row.made_at is None or row.time_known:
        return row.made_at
    if on_day(row.made_at, row.match.kickoff) or on_day(row.made_at, fixture.kickoff):
        return None
    return row.made_at + timedelta(days=1, seconds=-1)


def _assumed_time(row: ForecastRow, fixture: Fixture, *, allowed: bool) -> datetime:
    if not allowed:
        problem = "is the match's day, with no time of day" if row.made_at else "is empty"
        raise row.match.place.refusal(f"created_at {problem}. {OR_ASSUME}")
    own = row.match.kickoff if row.match.time_known else fixture.kickoff
    return min(own, fixture.kickoff) - JUST_BEFORE


def _matches(
    schedule: Schedule, rows: Sequence[Priced], may_add: bool
) -> list[tuple[Priced, Fixture]]:
    joined = []
    for row in rows:
        with row.match.place.slips:
            joined.append((row, schedule.join(row.match, may_add=may_add)))
    schedule.save_new()
    return joined


def _question_id(fixture: Fixture) -> int:
    assert fixture.question_id, "an archive has no placeholder sides"
    return fixture.question_id
