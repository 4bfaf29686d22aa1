"""What an ESPN event means: its status, its market, and its result. See docs/espn.md."""

import re
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from typing import Any

from pydantic import ValidationError

from brier_cup.fixtures_app.espn.wire import Detail, Event, Match
from brier_cup.fixtures_app.models import Market, Phase, Status
from brier_cup.maths.probabilities import AWAY, DRAW, HOME, outcome_of

NINETY_MINUTES = 5400  # ESPN clamps stoppage time to it

_FINISHED = {"STATUS_FULL_TIME", "STATUS_FINAL", "STATUS_FINAL_AET", "STATUS_FINAL_PEN"}
_STOPPED = {
    "STATUS_POSTPONED": Status.POSTPONED,
    "STATUS_CANCELED": Status.CANCELLED,
    "STATUS_ABANDONED": Status.ABANDONED,
    "STATUS_SUSPENDED": Status.SUSPENDED,
    "STATUS_FORFEIT": Status.AWARDED,
}
_UNPLAYED = (Status.SCHEDULED, Status.DELAYED, Status.POSTPONED, Status.CANCELLED)
_PHASE_BY_NAME = {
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
_PHASE_BY_PERIOD = {
    2: Phase.SECOND_HALF,
    3: Phase.EXTRA_TIME,
    4: Phase.EXTRA_TIME,
    5: Phase.SHOOTOUT,
}

# A bare "playoffs" is left out: some are leagues, and `regulation` is safe for any match.
_KNOCKOUT = re.compile(
    r"round-of-\d+|knockout|(3rd|third)-place|(^|-)(quarter|semi)?-?finals?$"
    r"|(^|-)(first|second|third|fourth|fifth|sixth|\d(st|nd|rd|th)|preliminary)(-qualifying)?-round$"
)


def status(match: Match) -> Status:
    kind = match.status.type
    if kind.name in _STOPPED:
        return _STOPPED[kind.name]
    if kind.name in _FINISHED and kind.completed:
        return Status.AWARDED if _winner_contradicts_score(match) else Status.FINISHED
    if is_delayed(match) and not _has_run(match):
        return Status.DELAYED
    return {"pre": Status.SCHEDULED, "in": Status.IN_PLAY}.get(kind.state, Status.UNKNOWN)


def is_delayed(match: Match) -> bool:
    """At its start, or in the middle of play."""
    return match.status.type.name == "STATUS_DELAYED" and match.status.type.state == "in"


def has_started(match: Match) -> bool:
    """Is it said to be under way or over? That is a claim, and `shows_play` the evidence."""
    now = status(match)
    if now in (Status.UNKNOWN, Status.SUSPENDED, Status.ABANDONED):
        return match.status.type.completed or shows_play(match)
    return now in (Status.IN_PLAY, Status.FINISHED, Status.AWARDED)


def is_over(match: Match) -> bool:
    return has_started(match) and (match.status.type.completed or status(match) == Status.AWARDED)


def shows_play(match: Match) -> bool:
    """Period 1 is no evidence: a delayed start has it too."""
    return not is_unstarted(match) and _has_run(match)


def is_unstarted(match: Match) -> bool:
    """Is it said not to have begun? A suspension or an unknown status does not say."""
    return status(match) in _UNPLAYED


def _has_run(match: Match) -> bool:
    return bool(
        match.status.clock
        or match.status.period > 1
        or match.status.type.name in _PHASE_BY_NAME
        or any(each.score for each in match.competitors)
    )


def phase(match: Match) -> Phase:
    if not has_started(match):
        return Phase.NOT_STARTED
    by_period = _PHASE_BY_PERIOD.get(match.status.period, Phase.FIRST_HALF)
    return _PHASE_BY_NAME.get(match.status.type.name, by_period)


def market(event: Event, league: str) -> Market:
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


def stage(event: Event) -> str:
    """The stage in words. A league's only "stage" is its season, which says nothing."""
    slug = event.season.slug
    if re.match(r"\d{4}-", slug) or slug == "regular-season":
        return ""
    group = re.search(r"\bGroup \w+$", event.match.alt_game_note)
    return group[0] if group else slug.replace("-", " ").capitalize()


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


def incidents(match: Match) -> list[dict[str, Any]]:
    return [
        {
            "kind": "goal" if each.scoring_play else "red_card" if each.red_card else "yellow_card",
            "side": side,
            "minute": minute(each.clock.value),
            "clock": each.clock.display_value,
        }
        for side, each in _details(match)
        if each.scoring_play or each.red_card or each.yellow_card
    ]


@dataclass(frozen=True)
class Finish:
    """A match's result, or why it has none yet."""

    outcome_90: str = ""
    score_90: tuple[int, int] | None = None
    advanced: str = ""
    held_because: str = ""


def finish(event: Event, league: str) -> Finish:
    match, now = event.match, status(event.match)
    if now == Status.AWARDED:
        return Finish(held_because="It looks awarded: the winner was not decided by the score.")
    if now == Status.UNKNOWN:
        return Finish(held_because=f"ESPN's status {match.status.type.name[:60]} is unknown.")
    if now != Status.FINISHED:
        return Finish()
    if match.home.score is None or match.away.score is None:
        return Finish(held_because="ESPN has it finished, but gives no score.")

    final = match.home.score, match.away.score
    advanced = _advanced(match) if market(event, league) == Market.ADVANCE else ""
    if phase(match) < Phase.EXTRA_TIME:
        return Finish(outcome_of(*final), final, advanced)

    counted, margin = _goals_by_90(match, final), _margin_at_90(match, final)
    if counted and margin in (None, counted[0] - counted[1]):
        return Finish(outcome_of(*counted), counted, advanced)
    if margin is None:
        return Finish(held_because="ESPN gives neither the goals nor the aggregate score.")
    return Finish(outcome_of(margin, 0), None, advanced)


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
        if not (winners or match.leg) and (leader := _leader(match)) != DRAW:
            return leader
    else:
        through = {each.id for each in match.series.competitors if each.winner}
        winners = [each.home_away for each in match.competitors if each.team.id in through]
        if not match.series.completed:
            return ""
    return winners[0] if len(winners) == 1 else ""


def _leader(match: Match) -> str:
    leader = outcome_of(match.home.score or 0, match.away.score or 0)
    if leader == DRAW:
        return outcome_of(match.home.shootout_score or 0, match.away.shootout_score or 0)
    return leader


def _winner_contradicts_score(match: Match) -> bool:
    """An awarded match can look normal but for this. In a tie, `winner` means the tie."""
    home, away = match.home, match.away
    if match.leg or match.series or home.score is None or away.score is None:
        return False
    leader = _leader(match)
    if leader == DRAW and match.status.type.name == "STATUS_FINAL_PEN":
        return False  # only the shoot-out's score is missing
    return any(each.winner and each.home_away != leader for each in match.competitors)
