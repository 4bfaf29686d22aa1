"""The `form` briefing, from the results that were final before a forecast's time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import UTC, datetime, time, timedelta

from brier_cup.baselines import history
from brier_cup.baselines.forecasters import LONGEST_MATCH
from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.fixtures_app.sports.base import AWAY_SIDE, HOME_SIDE
from brier_cup.forecasts.setups.briefings import Briefing, Writer
from brier_cup.forecasts.setups.subjects import Subject
from brier_cup.maths import field
from brier_cup.maths.form import Tally, goals_for, result_for, table, tally
from brier_cup.maths.played import Played
from brier_cup.settlement.possible import decides_a_tie

RECENT = 5
UNTIMED_FINAL = time(8)
"""By then in UTC, a match known only by yesterday's date has ended everywhere."""


def _final_at(kickoff: datetime, time_known: bool) -> datetime:
    if time_known:
        return kickoff + LONGEST_MATCH
    return datetime.combine(kickoff.astimezone(UTC).date() + timedelta(days=1), UNTIMED_FINAL, UTC)


class _Past:
    """A competition's results, filed by team and by season in the order in which they ended."""

    def __init__(self, competition: Competition) -> None:
        self.names = {
            pk: " ".join(name.split()) for pk, name in competition.teams.values_list("pk", "name")
        }
        self._filed: dict[Hashable, list[tuple[datetime, Played]]] = defaultdict(list)
        finished = history.finished(competition)
        about = competition.fixtures.values_list("pk", "time_known", "season", "stage")
        places = {row[0]: row for row in about}
        for pk, match in finished.items():
            _, time_known, season, stage = places[pk]
            ended = _final_at(match.kickoff, time_known), match
            for key in (match.home, match.away, (season,), (season, stage)):
                self._filed[key].append(ended)
            self._filed["home", season, match.home].append(ended)
            self._filed["away", season, match.away].append(ended)
        for matches in self._filed.values():
            matches.sort(key=lambda each: each[0])

    def before(self, at: datetime, key: Hashable) -> list[Played]:
        filed = self._filed.get(key, [])
        return [match for _, match in filed[: bisect_left(filed, at, key=lambda each: each[0])]]


def _record(row: Tally) -> str:
    goals = "" if row.scoreless else f", goals {row.scored}-{row.conceded}"
    return f"won {row.won}, drew {row.drew}, lost {row.lost}{goals}"


class _Sheet:
    """One match's briefing."""

    def __init__(self, past: _Past, fixture: Fixture, at: datetime, anonymous: bool) -> None:
        self.past, self.fixture, self.at, self.anonymous = past, fixture, at, anonymous
        self.home, self.away = fixture.home_id, fixture.away_id
        self.table = self._table()
        self.places = {team: place for place, (team, _) in enumerate(self.table, start=1)}

    def _table(self) -> list[tuple[int, Tally]]:
        """Its division's or group's or, where each round is a stage, the season's."""
        if not (decides_a_tie(self.fixture) or self.fixture.leg):
            for key in ((self.fixture.season, self.fixture.stage), (self.fixture.season,)):
                rows = table(self.past.before(self.at, key), self.past.names)
                if any(team in (self.home, self.away) for team, _ in rows):
                    return rows
        return []

    def name(self, team: int) -> str:
        if not self.anonymous:
            return self.past.names[team]
        if team in (self.home, self.away):
            return HOME_SIDE if team == self.home else AWAY_SIDE
        return f"side {self.places[team]}" if team in self.places else "another side"

    def text(self) -> str:
        parts = (self.standings(), self.side(self.home), self.side(self.away), self.meetings())
        return "\n" + "\n\n".join("\n".join(lines) for lines in parts if lines)

    def standings(self) -> list[str]:
        if not self.table:
            return []
        goals = not any(row.scoreless for _, row in self.table)
        return [f"Table (played, points{', goal difference' * goals}):"] + [
            f"{place}. {self.name(team)} {row.played}, {row.points}"
            + f", {row.scored - row.conceded:+}" * goals
            for place, (team, row) in enumerate(self.table, start=1)
        ]

    def side(self, team: int) -> list[str]:
        title, played = f"Form of {self.name(team)}", self.past.before(self.at, team)
        if not played:
            return [f"{title}: no earlier result is known."]
        lines = [f"{title}:", f"Latest first: {self.results(team, played)}"]
        for where, words in (("home", "At home"), ("away", "Away")):
            if there := self.past.before(self.at, (where, self.fixture.season, team)):
                when = "this season" if self.fixture.season else "so far"
                lines.append(f"{words} {when}: {_record(tally(team, there))}")
        rest = (self.fixture.kickoff.date() - played[-1].kickoff.date()).days
        return [*lines, f"Days since its last match in this competition: {rest}"]

    def meetings(self) -> list[str]:
        met = [m for m in self.past.before(self.at, self.home) if self.away in (m.home, m.away)]
        if not met:
            return []
        return [
            f"Past meetings, latest first: {self.name(self.home)} {self.results(self.home, met)}"
        ]

    def results(self, team: int, matches: Sequence[Played]) -> str:
        told = []
        for match in reversed(matches[-RECENT:]):
            goals = goals_for(team, match)
            score = f" {goals[0]}-{goals[1]}" if goals else ""
            where, other = ("at home to", match.away) if match.home == team else ("at", match.home)
            told.append(f"{result_for(team, match)}{score} {where} {self.name(other)}")
        return "; ".join(told)


def _writer() -> Writer:
    pasts: dict[int, _Past] = {}

    def write(subject: Subject, anonymous: bool) -> str:
        if (fixture := subject.fixture) is None:
            raise ValueError(f"{subject.question} is not a match, so it has no form")
        if fixture.competition_id not in pasts:
            pasts[fixture.competition_id] = _Past(fixture.competition)
        return _Sheet(pasts[fixture.competition_id], fixture, subject.at, anonymous).text()

    return write


BRIEFING = Briefing("form", field.BRIEFED, _writer, for_matches=True)
