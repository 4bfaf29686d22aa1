"""The Arena's past weeks, played through the real jobs with the world's clock turned back."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from brier_cup.arena import upkeep
from brier_cup.arena.cohorts import start_cohort
from brier_cup.arena.decisions import run_decisions
from brier_cup.core.weeks import start_of, week_of
from brier_cup.demo.world import World

PAST_WEEKS = 3


def first_sunday(opened_at: datetime) -> datetime:
    return start_of(week_of(opened_at)) - timedelta(weeks=PAST_WEEKS)


def _timetable(opened_at: datetime) -> Iterator[tuple[datetime, Callable[..., object]]]:
    """Far sparser than the real schedule, so that the demo opens quickly."""
    for day in range(7 * (PAST_WEEKS + 1)):
        midnight = first_sunday(opened_at) + timedelta(days=day)
        if day % 7 == 0:
            for job in start_cohort, upkeep.check_resolutions, upkeep.take_snapshots, run_decisions:
                yield midnight, job
        elif day % 7 in (2, 4, 6):
            yield midnight, upkeep.take_snapshots
    for minutes in (18 * 60, 12 * 60, 6 * 60, 3 * 60, 50, 30, 10):
        yield opened_at - timedelta(minutes=minutes), upkeep.take_snapshots


def replay(world: World, since: datetime, until: datetime) -> None:
    for at, job in sorted(_timetable(world.opened_at), key=lambda pair: pair[0]):
        if since <= at < until:
            with world.turned_back(at):
                job(lambda line: None, at=at)  # the invented failures need no warning on screen
