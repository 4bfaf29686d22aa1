"""The `form` briefing, from the results that were final before a forecast's time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import UTC, date, datetime, time, timedelta

from brier_cup.baselines import history
from brier_cup.fixtures_app.espn.client import filing_day
from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.fixtures_app.sports.base import AWAY_SIDE, HOME_SIDE
from brier_cup.forecasts.setups.briefings import Briefing, Writer
from brier_cup.forecasts.setups.subjects import Subject
from brier_cup.maths import field
from brier_cup.maths.form import DREW, Tally, goals_for, result_for, table, tally
from brier_cup.maths.markets import WINNER
from brier_cup.maths.played import Played
from brier_cup.settlement.possible import decides_a_tie

RECENT = 5
UNTIMED_FINAL = time(8)
"""By then in UTC, a match known only by yesterday's date has ended everywhere."""


def _final_at(kickoff: datetime, time_known: bool, longest: timedelta) -> datetime:
    if time_known:
        return kickoff + longest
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
            ended = _final_at(match.kickoff, time_known, competition.sport.longest), match
            for key in (match.home, match.away, (season,), (season, stage)):
                self._filed[key].append(ended)
            if not match.neutral:
                self._filed["home", season, match.home].append(ended)
                self._filed["away", season, match.away].append(ended)
        for matches in self._filed.values():
            matches.sort(key=lambda each: each[0])

    def before(self, at: datetime, key: Hashable) -> list[Played]:
        filed = self._filed.get(key, [])
        return [match for _, match in filed[: bisect_left(filed, at, key=lambda each: each[0])]]


class _Sheet:
    """One match's briefing, in a sport that has draws and a table of points."""

    drew = DREW

    def __init__(self, past: _Past, fixture: Fixture, at: datetime, anonymous: bool) -> None:
        self.past, self.fixture, self.at, self.anonymous = past, fixture, at, anonymous
        self.home, self.away = fixture.home_id, fixture.away_id
        self.words = fixture.competition.sport.words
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
                lines.append(f"{words} {when}: {self.record(tally(team, there))}")
        rest = (self.day(self.fixture.kickoff) - self.day(played[-1].kickoff)).days
        return [*lines, f"Days since its last {self.words.match} in this competition: {rest}"]

    def day(self, kickoff: datetime) -> date:
        return kickoff.date()

    def counts(self, row: Tally) -> str:
        return f"won {row.won}, drew {row.drew}, lost {row.lost}"

    def record(self, row: Tally) -> str:
        goals = "" if row.scoreless else f", {self.words.goals} {row.scored}-{row.conceded}"
        return self.counts(row) + goals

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
            where = "at a neutral site against" if match.neutral else where
            result = result_for(team, match).replace(DREW, self.drew)
            told.append(f"{result}{score} {where} {self.name(other)}")
        return "; ".join(told)


class _TwoWaySheet(_Sheet):
    """The US leagues go by games won and lost."""

    drew = "tied"

    def _table(self) -> list[tuple[int, Tally]]:
        """The whole league's, playoffs included. Conferences and divisions are not known."""
        season = self.past.before(self.at, (self.fixture.season,))
        return table(season, self.past.names, by_share=True)

    def standings(self) -> list[str]:
        if not self.table:
            return []
        ties = any(row.drew for _, row in self.table)
        scores = not any(row.scoreless for _, row in self.table)
        margin = f", {self.words.goals.removesuffix('s')} differential" * scores
        return [f"Standings (won-lost{'-tied' * ties}{margin}):"] + [
            f"{place}. {self.name(team)} {row.won}-{row.lost}{f'-{row.drew}' * ties}"
            + f", {row.scored - row.conceded:+}" * scores
            for place, (team, row) in enumerate(self.table, start=1)
        ]

    def day(self, kickoff: datetime) -> date:
        """Evening games fall on either side of midnight in UTC."""
        return filing_day(kickoff)

    def counts(self, row: Tally) -> str:
        return f"won {row.won}, lost {row.lost}" + f", tied {row.drew}" * bool(row.drew)


def _writer() -> Writer:
    pasts: dict[int, _Past] = {}

    def write(subject: Subject, anonymous: bool) -> str:
        if (fixture := subject.fixture) is None:
            raise ValueError(f"{subject.question} is not a match, so it has no form")
        if fixture.competition_id not in pasts:
            pasts[fixture.competition_id] = _Past(fixture.competition)
        sheet = _TwoWaySheet if fixture.market == WINNER else _Sheet
        return sheet(pasts[fixture.competition_id], fixture, subject.at, anonymous).text()

    return write


BRIEFING = Briefing("form", field.BRIEFED, _writer, for_matches=True)
