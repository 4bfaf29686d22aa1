"""What one poll says of when a match began. See "The lock" in docs/rules.md."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from brier_cup.fixtures_app.models import Competition, Fixture, Phase, Status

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


@dataclass(frozen=True)
class Start:
    """Play began between these two times. Only a match still in play gives the first."""

    earliest: datetime | None
    latest: datetime


def by_the_clock(fixture: Fixture, seen_at: datetime, now: datetime, *, halted: bool) -> Start:
    """Of a match that a poll, sent at `seen_at`, has just shown under way or over."""
    starts, stops, running, stopped = _PHASES[Phase(fixture.phase)]
    played = max(fixture.minute, 90 if fixture.status == Status.FINISHED else starts)
    least = played - _LEEWAY + (_SHORTEST_BREAK if fixture.phase >= Phase.SECOND_HALF else 0)
    # An awarded match may not have been played at all, and the demo's clock runs fast.
    if fixture.status == Status.AWARDED or fixture.competition.kind == Competition.Kind.DEMO:
        least = 0
    earliest = None
    # A thinly covered match stays at minute 0, and a halted one can stand still for hours.
    if fixture.status == Status.IN_PLAY and fixture.minute and not halted:
        most = played + _LEEWAY + (running if played < stops else stopped)
        earliest = seen_at - timedelta(minutes=most)
    return Start(earliest, now - timedelta(minutes=max(least, 0)))
