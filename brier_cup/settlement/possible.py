"""Which rulings a match could have ended in, given what kind of match it was."""

import re

from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Competition, Fixture, Phase
from brier_cup.maths.markets import AWAY, HOME, MARKET_TYPES, outcome_of
from brier_cup.maths.proved import Goals, lost, written
from brier_cup.settlement.models import Result

# Some of these are priced as league matches, since their name alone does not prove a tie.
_KNOCKOUT = re.compile(r"play.?off|play.?in|final|round|knockout|promotion|relegation", re.I)
# A group, or one of football-data's divisions, such as E0 or SP1.
_LEAGUE = re.compile(r"(?i:group)\b.*|(?:[BDEFGINPT]|SC|SP)[0-3]|EC")


def check(fixture: Fixture, at_90: Goals, final: Goals, advanced: str) -> None:
    """A ruling names no shoot-out. It is implied when a side goes through from a level tie."""
    extra_time = final != at_90
    if (extra_time or advanced) and not MARKET_TYPES[fixture.market].may_go_on:
        raise Refused(f"{fixture} settles on its final score. Give that alone.")
    if extra_time and not _may_go_on(fixture, advanced):
        raise Refused(_why_it_ends_at_90(fixture))
    _check_who_is_named(fixture, advanced)
    if extra_time:
        lead, leads = at_90[1] - at_90[0], _leads(fixture)
        if leads and lead not in leads:
            on_aggregate = f", {_aggregate(at_90, *leads)}" if fixture.leg == 2 else ""
            raise Refused(
                f"Extra time follows only a level tie, and after 90 minutes it was "
                f"{written(at_90)}{on_aggregate}."
            )
        if advanced and lost(advanced, final, lead):
            raise Refused(f"The {advanced} side lost in extra time, so it cannot have advanced.")
    elif advanced and fixture.leg != 2 and not _archived(fixture) and lost(advanced, final, 0):
        raise Refused(f"The {advanced} side lost this match, so it cannot have advanced.")


def caution(fixture: Fixture, ruling: Result) -> str:
    """A two-legged tie can be awarded to its loser, so that is pointed out and not refused."""
    final = ruling.scoreline.final
    if not (final and ruling.advanced and fixture.leg == 2):
        return ""
    for lead in _leads(fixture):
        if lost(ruling.advanced, final, lead):
            return (
                f"It ended {_aggregate(final, lead)}, so this awards the tie to its loser. "
                "If that is a slip, rule again."
            )
    return ""


def _check_who_is_named(fixture: Fixture, advanced: str) -> None:
    if advanced not in ("", HOME, AWAY):
        raise Refused("The side that advanced is home or away.")
    if decides_a_tie(fixture) and not advanced:
        raise Refused(f"{fixture} decides a tie, so say which side advanced.")
    if advanced and not may_decide_a_tie(fixture):
        raise Refused(f"{fixture} does not decide a tie, so no side advances.")


def decides_a_tie(fixture: Fixture) -> bool:
    return bool(MARKET_TYPES[fixture.market].second_to)


def may_decide_a_tie(fixture: Fixture) -> bool:
    """An archive does not know which of its matches did, or over how many legs."""
    unknown = _archived(fixture) and not _LEAGUE.fullmatch(fixture.stage)
    return decides_a_tie(fixture) or (unknown and MARKET_TYPES[fixture.market].may_go_on)


def may_have_extra_time(fixture: Fixture) -> bool:
    return may_decide_a_tie(fixture) or _may_go_on(fixture, "")


def _may_go_on(fixture: Fixture, advanced: str) -> bool:
    if decides_a_tie(fixture) or fixture.phase >= Phase.END_OF_REGULATION:
        return True
    if fixture.leg == 1 or _LEAGUE.fullmatch(fixture.stage):
        return False
    return bool(_KNOCKOUT.search(fixture.stage) or (advanced and _archived(fixture)))


def _why_it_ends_at_90(fixture: Fixture) -> str:
    if may_decide_a_tie(fixture):
        return "Only a tie has extra time. Say which side advanced, or leave extra time out."
    kind = "a first leg" if fixture.leg == 1 else "a league or group match"
    return f"{fixture} is {kind}, which has no extra time. Give only the score after 90 minutes."


def _leads(fixture: Fixture) -> set[int]:
    """What the home side may have led by at kickoff. Empty when the first leg is not known."""
    if fixture.leg != 2 and not _archived(fixture):
        return {0}
    earlier = fixture.competition.fixtures.filter(
        home=fixture.away, away=fixture.home, season=fixture.season, kickoff__lt=fixture.kickoff
    ).order_by("kickoff")
    if fixture.leg == 2:
        return _lead_from(earlier.filter(leg=1, stage=fixture.stage).last())
    return {0} | _lead_from(earlier.last())


def _lead_from(first_leg: Fixture | None) -> set[int]:
    if first_leg is None:
        return set()
    if first_leg.question and (result := first_leg.question.results.order_by("id").last()):
        home, away = result.home_score, result.away_score
    elif first_leg.outcome_90:
        home, away = first_leg.home_score, first_leg.away_score
    else:
        return set()
    return set() if home is None or away is None else {away - home}


def _aggregate(score: Goals, lead: int) -> str:
    margin = score[0] + lead - score[1]
    return f"with the {outcome_of(margin, 0)} side {abs(margin)} ahead on aggregate"


def _archived(fixture: Fixture) -> bool:
    return fixture.competition.kind == Competition.Kind.ARCHIVE
