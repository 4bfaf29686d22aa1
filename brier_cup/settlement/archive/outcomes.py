"""Storing a results file: its matches, their results and any corrections."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from brier_cup.core.text import storable
from brier_cup.fixtures_app.models import Fixture, Status
from brier_cup.fixtures_app.names import TeamNames
from brier_cup.maths.markets import AWAY, DRAW, HOME, outcome_of
from brier_cup.settlement.archive.bulk import append_all
from brier_cup.settlement.archive.layouts import GOALS_AET, PENS, ResultRow
from brier_cup.settlement.archive.schedule import Schedule, described
from brier_cup.settlement.models import Result
from brier_cup.settlement.results import Reading, append_result

_PLAYED = [
    *("season", "stage", "neutral", "status", "started", "outcome_90", "advanced"),
    *("home_score_90", "away_score_90", "home_score", "away_score"),
    *("home_shootout", "away_shootout"),
]
_TIED = ("tie", "tied", DRAW)


@dataclass
class ResultsTally:
    added: int = 0
    known: int = 0
    corrected: list[str] = field(default_factory=list)
    overruled: list[str] = field(default_factory=list)
    ties: int = 0


def standing_results(schedule: Schedule) -> dict[int | None, Result]:
    """The latest result of each question."""
    results = Result.objects.filter(question__competition=schedule.competition)
    return {each.question_id: each for each in results.order_by("id")}


def store_results(schedule: Schedule, rows: Sequence[ResultRow]) -> ResultsTally:
    matches = _one_row_each(schedule, rows)
    for fixture, row, reading in matches:
        before = [getattr(fixture, name) for name in _PLAYED]
        _describe(fixture, row, reading)
        if fixture.pk and before != [getattr(fixture, name) for name in _PLAYED]:
            fixture.save(update_fields=_PLAYED)
    schedule.save_new()

    tally, standing, first = ResultsTally(), standing_results(schedule), []
    for fixture, row, reading in matches:
        if not (row.score_90 or row.winner):
            continue
        tally.ties += not reading.outcome
        assert fixture.question, "an archive has no placeholder sides"
        stored = standing.get(fixture.question_id)
        if stored is None:
            source = Result.Source.ARCHIVE
            first.append(Result(question=fixture.question, source=source, **asdict(reading)))
            continue
        was = Reading.of_result(stored)
        if was == reading:
            tally.known += 1
        elif stored.source == Result.Source.OPERATOR:
            tally.overruled.append(f"{described(fixture)} stays {_told(was)}, not {_told(reading)}")
        else:
            # The reason is public, so it leaves out the operator's folders.
            place = replace(row.match.place, file=storable(Path(row.match.place.file).name))
            reason = f"Corrected by an import ({place}). It was: {_told(was)}."
            append_result(fixture.question, reading, source=Result.Source.ARCHIVE, reason=reason)
            tally.corrected.append(f"{described(fixture)} is {_told(reading)}, not {_told(was)}")
    append_all(Result, iter(first))
    tally.added = len(first)
    return tally


def _one_row_each(
    schedule: Schedule, rows: Sequence[ResultRow]
) -> list[tuple[Fixture, ResultRow, Reading]]:
    matches: dict[str, tuple[Fixture, ResultRow, Reading]] = {}
    for row, fixture in zip(rows, schedule.declare([row.match for row in rows]), strict=True):
        if fixture is None:
            continue
        with row.match.place.slips:
            reading = _reading(row, fixture, schedule.teams)
            _, first, said = matches.setdefault(fixture.external_id, (fixture, row, reading))
            if (said, first.shootout) != (reading, row.shootout):
                twice = schedule.sport.two_way and not row.match.time_known
                raise row.match.place.refusal(
                    f"{described(fixture)} has another result in row {first.match.place.row}."
                    + " If they played twice that day, give each game its time." * twice
                )
    return list(matches.values())


def _reading(row: ResultRow, fixture: Fixture, teams: TeamNames) -> Reading:
    if row.winner:
        return _won(row, fixture, teams)
    if not row.score_90:
        return Reading()
    advanced, final = _advanced(row, fixture, teams), row.score_aet or row.score_90
    reading = Reading.of_score(fixture.market, row.score_90, final, advanced)
    if reading.outcome and row.score_90 == (fixture.home_score_90, fixture.away_score_90):
        # A file with fewer columns does not take back what a fuller one said.
        if "advanced" not in row.columns:
            reading = replace(reading, advanced=advanced or fixture.advanced)
        if row.columns.isdisjoint(GOALS_AET):
            reading = replace(reading, home_score=fixture.home_score, away_score=fixture.away_score)
    return reading


def _won(row: ResultRow, fixture: Fixture, teams: TeamNames) -> Reading:
    tied = row.winner.lower() in _TIED
    outcome, score = DRAW if tied else _side(row, "winner", fixture, teams), row.score_90
    if score and outcome != outcome_of(*score):
        raise row.match.place.refusal(
            f"winner is {row.winner!r}, which does not fit the score, {score[0]}-{score[1]}. "
            "Give the final score, counting overtime and any shoot-out."
        )
    home, away = fixture.home_score, fixture.away_score
    if not score and outcome == fixture.outcome_90 and home is not None and away is not None:
        score = home, away  # a file with fewer columns does not take back what a fuller one said
    if score:
        return Reading.of_score(fixture.market, score, score, "")
    return Reading(fixture.market_type.unless_void(outcome))


def _side(row: ResultRow, column: str, fixture: Fixture, teams: TeamNames) -> str:
    written: str = getattr(row, column)
    if written.lower() in ("", HOME, AWAY):
        return written.lower()
    team = teams.find(written)
    if team not in (fixture.home, fixture.away):
        raise row.match.place.refusal(
            f"{column} is {written!r}, which is not home, away or a side in {fixture}."
        )
    return HOME if team == fixture.home else AWAY


def _advanced(row: ResultRow, fixture: Fixture, teams: TeamNames) -> str:
    """Only a shoot-out implies it: the winner of a second leg may still go out."""
    on_penalties = outcome_of(*row.shootout) if row.shootout else ""
    side = _side(row, "advanced", fixture, teams)
    if side and on_penalties and side != on_penalties:
        raise row.match.place.refusal(f"advanced is {row.advanced!r}, who lost the shoot-out.")
    return side or on_penalties


def _describe(fixture: Fixture, row: ResultRow, reading: Reading) -> None:
    fixture.season, fixture.stage = row.season or fixture.season, row.stage or fixture.stage
    if row.neutral is not None:
        fixture.neutral = row.neutral
    if not (row.score_90 or row.winner):
        return
    same_score = row.score_90 == (fixture.home_score_90, fixture.away_score_90)
    if not (same_score and row.columns.isdisjoint(PENS)):
        fixture.home_shootout, fixture.away_shootout = row.shootout or (None, None)
    fixture.status, fixture.started = Status.FINISHED, True
    fixture.outcome_90, fixture.advanced = reading.outcome or DRAW, reading.advanced
    fixture.home_score_90, fixture.away_score_90 = reading.home_score_90, reading.away_score_90
    fixture.home_score, fixture.away_score = reading.home_score, reading.away_score


def _told(reading: Reading) -> str:
    if not reading.outcome:
        return "void"
    if reading.home_score_90 is None:
        return f"{reading.outcome} won"
    at_90 = f"{reading.home_score_90}-{reading.away_score_90}"
    final = f"{reading.home_score}-{reading.away_score}"
    notes = [f"{final} after extra time"] if final != at_90 else []
    notes += [f"{reading.advanced} advanced"] if reading.advanced else []
    return f"{at_90} ({', '.join(notes)})" if notes else at_90
