"""Whether the install as a whole is doing its work. Anyone may read it, so it quotes no error.

It is all read from the database, so a host that runs no jobs gives the same answer.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import Error
from django.db.models import Max

from brier_cup.core import disk
from brier_cup.core.db import database_now
from brier_cup.core.models import JobRun
from brier_cup.fixtures_app import competitions, feeds
from brier_cup.markets.models import PolyMarket
from brier_cup.monitoring import backlog, polls, pulses
from brier_cup.monitoring.models import Pulse

SCHEDULER_SILENCE, WORKER_SILENCE = timedelta(minutes=3), timedelta(minutes=5)
MARKETS_STALE_AFTER = timedelta(minutes=30)


@dataclass(frozen=True)
class Check:
    ok: bool
    detail: str
    warning: bool = False
    """It passes, but deserves a look."""


def _scheduler(last: datetime | None, now: datetime) -> Check:
    if last is None:
        return Check(False, "No scheduled work has started yet.")
    if now - last > SCHEDULER_SILENCE:
        stopped = "The scheduler, the broker or the feeds worker has stopped."
        return Check(False, f"No scheduled work since {last:%d %b %H:%M} UTC. {stopped}")
    return Check(True, "Scheduled work is starting.")


def _workers(last: dict[str, datetime], now: datetime) -> Check:
    silent = [
        queue for queue in pulses.WORKERS if queue not in last or now - last[queue] > WORKER_SILENCE
    ]
    if silent:
        return Check(False, f"No worker has been seen taking from: {', '.join(silent)}.")
    return Check(True, "Every queue has a worker.")


def _feeds(now: datetime) -> Check:
    # One that was followed a moment ago has not had its turn.
    syncs = JobRun.objects.filter(job__in=("sync_fixtures", feeds.JOB))
    tried = set(syncs.values_list("subject", flat=True).distinct())
    stale = [
        each.slug
        for each in competitions.followed()
        if each.stale and (each.swept_at or each.slug in tried)
    ]
    if (run := JobRun.objects.filter(job="sync_markets").order_by("id").last()) and not run.ok:
        read_at = PolyMarket.objects.aggregate(last=Max("synced_at"))["last"]
        if read_at is None or now - read_at > MARKETS_STALE_AFTER:
            stale.append("Polymarket")
    return Check(not stale, f"Stale: {', '.join(stale)}." if stale else "No feed is stale.")


def _backlog(now: datetime) -> Check:
    if (run := JobRun.objects.filter(job="watch").order_by("id").last()) and not run.ok:
        return Check(False, "The job that watches the backlog and raises alerts is failing.")
    late = [f"the live polls of {slug}" for slug in polls.overdue()] + backlog.overdue(now)
    return Check(not late, f"Overdue: {', '.join(late)}." if late else "No work is overdue.")


def _disk() -> Check:
    room = disk.room()
    warning = room.is_low and not room.is_short
    return Check(not room.is_short, room.warning or "The disk has room.", warning)


def checks() -> dict[str, Check]:
    full = Check(False, disk.FULL)
    try:
        now, last = database_now(), dict(Pulse.objects.values_list("part", "at"))
        return {
            "database": full if disk.database_is_full() else Check(True, "The database answers."),
            "scheduler": _scheduler(last.get(pulses.SCHEDULER), now),
            "workers": _workers(last, now),
            "feeds": _feeds(now),
            "backlog": _backlog(now),
            "disk": _disk(),
        }
    except Error as error:
        if disk.explains(error) or disk.database_is_full():
            return {"database": full}
        return {"database": Check(False, "The database does not answer, or is not migrated.")}
