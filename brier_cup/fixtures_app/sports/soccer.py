"""Association football: two halves, ties over two legs, and a market on the first 90 minutes."""

import re
from contextlib import suppress
from math import ceil
from typing import Any

from django.conf import settings
from pydantic import ValidationError

from brier_cup.fixtures_app.espn.reader import Finish
from brier_cup.fixtures_app.espn.wire import Detail, Event, Match, Team
from brier_cup.fixtures_app.models import Fixture, Market, Phase, Status
from brier_cup.fixtures_app.sports.base import AWAY_SIDE, HOME_SIDE, Sport, Task, Words
from brier_cup.maths.markets import AWAY, DRAW, HOME, MARKET_TYPES, outcome_of

NINETY_MINUTES = 5400  # ESPN clamps stoppage time to it
_LEEWAY = 3  # minutes: the clock is rounded up, and the feed lags
_SHORTEST_BREAK = 10

# By phase: the minutes at which its clock starts and stops, and the most time by which breaks
# and stoppages can have left a running clock behind, and then a stopped one.
_PHASES = {
    Phase.FIRST_HALF: (0, 45, 0, 15),
    Phase.HALF_TIME: (45, 45, 35, 35),
    Phase.SECOND_HALF: (45, 90, 35, 50),
    Phase.END_OF_REGULATION: (90, 90, 60, 60),
    Phase.EXTRA_TIME: (90, 120, 65, 75),
    Phase.SHOOTOUT: (90, 120, 100, 100),
}

# A bare "playoffs" is left out: some are leagues, and `regulation` is safe for any match.
_KNOCKOUT = re.compile(
    r"round-of-\d+|knockout|(3rd|third)-place|(^|-)(quarter|semi)?-?finals?$"
    r"|(^|-)(first|second|third|fourth|fifth|sixth|\d(st|nd|rd|th)|preliminary)(-qualifying)?-round$"
)


class Soccer(Sport):
    name = espn_path = "soccer"
    label = "football"
    words = Words("match", "matches", "kickoff", "full time", "goals")
    periods = 2
    posed = MARKET_TYPES[Market.REGULATION]
    in_play = txline = True
    tasks = {
        Market.REGULATION: Task(
            "Give the probabilities of a home win, a draw and an away win after 90 minutes plus "
            "stoppage time. Extra time and penalties do not count.",
            "Who wins after 90 minutes?",
            span="after 90 minutes",
            priced="90 minutes",
        ),
        Market.ADVANCE: Task(
            "This match decides a tie. Give each side's probability of winning the tie, counting "
            "any first leg, extra time and penalties.",
            "Who wins the tie?",
            span="of winning the tie",
            priced="the tie",
            verb="go through",
        ),
    }
    finished = Sport.finished | {"STATUS_FULL_TIME", "STATUS_FINAL_AET", "STATUS_FINAL_PEN"}
    named_phases = {
        "STATUS_HALFTIME": Phase.HALF_TIME,
        "STATUS_SECOND_HALF": Phase.SECOND_HALF,
        "STATUS_END_OF_REGULATION": Phase.END_OF_REGULATION,
        "STATUS_OVERTIME": Phase.EXTRA_TIME,
        "STATUS_HALFTIME_ET": Phase.EXTRA_TIME,
        "STATUS_END_OF_EXTRATIME": Phase.EXTRA_TIME,
        "STATUS_FINAL_AET": Phase.EXTRA_TIME,
        "STATUS_SHOOTOUT": Phase.SHOOTOUT,
        "STATUS_FINAL_PEN": Phase.SHOOTOUT,
    }
    breaks = (Phase.HALF_TIME, Phase.END_OF_REGULATION, Phase.SHOOTOUT)

    @property
    def address(self) -> str:
        return settings.ESPN_BASE_URL

    def phase_of(self, period: int) -> Phase:
        return Phase.SHOOTOUT if period == 5 else super().phase_of(period)

    def minute(self, match: Match) -> int:
        return minute(match.status.clock)

    def is_placeholder(self, team: Team) -> bool:
        return not team.is_active

    def market(self, event: Event, league: str) -> Market:
        """`advance` for a match that decides a tie, and `regulation` for any other."""
        match = event.match
        if match.leg:
            decisive = match.leg.value == 2
        else:
            # Qualifying tournaments have "first rounds" and "finals" that are played in groups.
            in_group = "group" in match.alt_game_note.lower() or (
                ".worldq." in league and event.season.slug.endswith("-round")
            )
            decisive = not (match.series or in_group) and bool(_KNOCKOUT.search(event.season.slug))
        return Market.ADVANCE if decisive else Market.REGULATION

    def incidents(self, match: Match) -> list[dict[str, Any]]:
        return [
            {
                "kind": "goal"
                if each.scoring_play
                else "red_card"
                if each.red_card
                else "yellow_card",
                "side": side,
                "minute": minute(each.clock.value),
                "clock": each.clock.display_value,
            }
            for side, each in _details(match)
            if each.scoring_play or each.red_card or each.yellow_card
        ]

    def result(self, event: Event, league: str, final: tuple[int, int]) -> Finish:
        match = event.match
        advanced = _advanced(match) if self.market(event, league) == Market.ADVANCE else ""
        if self.phase(match) < Phase.EXTRA_TIME:
            return Finish(outcome_of(*final), final, advanced)

        counted, margin = _goals_by_90(match, final), _margin_at_90(match, final)
        if counted and margin in (None, counted[0] - counted[1]):
            return Finish(outcome_of(*counted), counted, advanced)
        if margin is None:
            return Finish(held_because="ESPN gives neither the goals nor the aggregate score.")
        return Finish(outcome_of(margin, 0), None, advanced)

    def looks_awarded(self, match: Match) -> bool:
        if match.leg or match.series:
            return False  # in a tie, `winner` means the tie
        if match.leader == DRAW and match.status.type.name == "STATUS_FINAL_PEN":
            return False  # only the shoot-out's score is missing
        return super().looks_awarded(match)

    def elapsed(self, fixture: Fixture) -> tuple[int, int | None]:
        starts, stops, running, stopped = _PHASES[Phase(fixture.phase)]
        played = max(fixture.minute, 90 if fixture.status == Status.FINISHED else starts)
        least = played - _LEEWAY + (_SHORTEST_BREAK if fixture.phase >= Phase.SECOND_HALF else 0)
        most = played + _LEEWAY + (running if played < stops else stopped)
        # A thinly covered match stays at minute 0.
        return max(least, 0), most if fixture.minute else None

    def facts(self, fixture: Fixture) -> dict[str, str]:
        facts = super().facts(fixture)
        if first := fixture.first_leg():
            facts["First leg"] = f"{first.home} {first.home_score}-{first.away_score} {first.away}"
        return facts

    def anonymous_facts(self, fixture: Fixture) -> dict[str, str]:
        facts = {"Leg": super().facts(fixture)["Leg"], **super().anonymous_facts(fixture)}
        if first := fixture.first_leg():
            facts["First leg"] = f"{AWAY_SIDE} {first.home_score}-{first.away_score} {HOME_SIDE}"
        return facts


SOCCER = Soccer()


def _details(match: Match) -> list[tuple[str, Detail]]:
    """Each readable goal or card outside the shoot-out, with its side, in time order."""
    sides = {match.home.team.id: HOME, match.away.team.id: AWAY}
    found = []
    for raw in match.details if isinstance(match.details, list) else ():
        with suppress(ValidationError):
            detail = Detail.model_validate(raw)
            if not detail.shootout and detail.team.id in sides:
                found.append((sides[detail.team.id], detail))
    return sorted(found, key=lambda pair: pair[1].clock.value)


def minute(seconds: float) -> int:
    return ceil(seconds / 60)


def _margin_at_90(match: Match, final: tuple[int, int]) -> int | None:
    """Home's lead when play went on: none or, in a second leg, what levelled the aggregate."""
    if not (match.leg and match.leg.value == 2):
        return 0
    if match.home.aggregate_score is None or match.away.aggregate_score is None:
        return None
    return (match.away.aggregate_score - final[1]) - (match.home.aggregate_score - final[0])


def _goals_by_90(match: Match, final: tuple[int, int]) -> tuple[int, int] | None:
    """Counted from the listed goals, which can be trusted only if they add up to the score."""
    goals = [(side, each.clock.value) for side, each in _details(match) if each.scoring_play]

    def tally(until: float) -> tuple[int, int]:
        sides = [side for side, seconds in goals if seconds <= until]
        return sides.count(HOME), sides.count(AWAY)

    return tally(NINETY_MINUTES) if tally(float("inf")) == final else None


def _advanced(match: Match) -> str:
    """ESPN's own `advance` flag is missing from finals and set in groups, so it is not read."""
    if match.series is None:
        winners = [each.home_away for each in match.competitors if each.winner]
        if not (winners or match.leg) and match.leader != DRAW:
            return match.leader
    else:
        through = {each.id for each in match.series.competitors if each.winner}
        winners = [each.home_away for each in match.competitors if each.team.id in through]
        if not match.series.completed:
            return ""
    return winners[0] if len(winners) == 1 else ""
