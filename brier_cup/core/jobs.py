"""The job log, and waking a worker."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any, ParamSpec

from celery import current_app, current_task
from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from brier_cup.core.models import JobRun
from brier_cup.core.redaction import redact
from brier_cup.core.text import storable

logger = logging.getLogger(__name__)

Progress = Callable[[str], object]
P = ParamSpec("P")

LOG_RETENTION = timedelta(days=30)
CRASHED = "Stopped by"

# Neither broker has priorities, so work that must not wait on other work can have its own workers.
FEEDS, SCORED, IN_PLAY = "feeds", "scored", "in_play"
QUEUES = {
    "poll_feeds": FEEDS,
    "sync_fixtures": FEEDS,
    "sync_questions": FEEDS,
    "sync_odds": FEEDS,
    "settle": FEEDS,
    "sync_txline": FEEDS,
    "stream_odds": FEEDS,
    "prove": FEEDS,
    "tidy": FEEDS,
    "watch": FEEDS,
    "predict": SCORED,
    "predict_on_schedule": SCORED,
    "check_roster": SCORED,
    "predict_in_play": IN_PLAY,
    "sync_markets": FEEDS,
    "take_snapshots": FEEDS,
    "check_resolutions": FEEDS,
    "backup": FEEDS,
    "seal": FEEDS,
    "build_zips": FEEDS,
    "start_cohort": SCORED,
    "run_decisions": SCORED,
    "run_week": SCORED,
}

# These must run however far behind the queue is. `unless_overtaken` thins a backlog of them.
FREQUENT = "poll_feeds", "sync_fixtures", "stream_odds", "predict_in_play"
FREQUENT_LIFE = timedelta(days=1)
RETURN_SECONDS = 3
HOUR = 3600.0


def schedule() -> dict[str, float]:
    """The seconds between two runs of each job that the scheduler wakes."""
    sweep = settings.SWEEP_SECONDS
    return {
        "poll_feeds": settings.POLL_SECONDS,
        "sync_questions": sweep,
        **dict.fromkeys(("sync_txline", "prove") if settings.TXODDS_API_TOKEN else (), sweep),
        **dict.fromkeys(("predict_on_schedule", "settle", "seal"), sweep),
        "check_roster": 6 * HOUR,
        "tidy": HOUR,
        "watch": 60.0,
        "sync_markets": sweep,
        "take_snapshots": 2 * sweep,
        "check_resolutions": 12 * sweep,
        "run_week": sweep,
    }


def delivery(job: str) -> dict[str, Any]:
    expires = FREQUENT_LIFE.total_seconds() if job in FREQUENT else 600
    return {"queue": QUEUES[job], "expires": expires}


def wake(job: str, *args: object) -> None:
    """Ask a worker to run a job. What is due is in the database, so a lost message is harmless."""
    current_app.send_task(job, args, **delivery(job))


def unless_overtaken(job: Callable[P, None]) -> Callable[P, None]:
    """For a frequent job: skip a message sent before the same run began here, a moment ago."""
    began: dict[str, tuple[datetime, float]] = {}
    turn = threading.Lock()

    @wraps(job)
    def thinned(*args: P.args, **kwargs: P.kwargs) -> None:
        if expires := str(current_task.request.expires or "") if current_task else "":
            sent, run = datetime.fromisoformat(expires) - FREQUENT_LIFE, repr((args, kwargs))
            with turn:
                at, tick = began.get(run, (sent, 0))
                if sent < at and time.monotonic() - tick < settings.POLL_SECONDS / 2:
                    return
                began[run] = datetime.now(UTC), time.monotonic()
        job(*args, **kwargs)

    return thinned


def at_most(
    runs: int, *, requeue: bool = False
) -> Callable[[Callable[P, None]], Callable[P, None]]:
    """Skip a run while this process has that many going. A later one finds the same work due.

    Behind a service that hangs, one job's runs would otherwise pile up and take every thread.
    With `requeue`, for work that no later run would find, the message comes back instead.
    """

    def limit(job: Callable[P, None]) -> Callable[P, None]:
        places = threading.Semaphore(runs)

        @wraps(job)
        def limited(*args: P.args, **kwargs: P.kwargs) -> None:
            if places.acquire(blocking=False):
                try:
                    job(*args, **kwargs)
                finally:
                    places.release()
            elif requeue:
                current_task.signature_from_request(countdown=RETURN_SECONDS).apply_async()

        return limited

    return limit


def latest_runs() -> list[JobRun]:
    """How each job last ended, for each subject."""
    latest = JobRun.objects.values("job", "subject").annotate(last=Max("id")).values("last")
    return list(JobRun.objects.filter(pk__in=latest).order_by("job", "subject"))


def quietly(line: str) -> None:
    """Progress for runs that nobody is watching."""


@dataclass
class Report:
    """What a run did. It failed if it met any problem, even though it carried on."""

    progress: Progress = quietly
    summary: str = ""
    problems: list[str] = field(default_factory=list)

    def fail(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)


@contextmanager
def logged(job: str, subject: str = "", progress: Progress = quietly) -> Iterator[Report]:
    report, started_at = Report(progress), timezone.now()
    try:
        yield report
    except Exception as error:
        report.fail(f"{CRASHED} {type(error).__name__}: {error}")
        raise
    finally:
        summary, problems = (
            redact(storable(each)) for each in (report.summary, "\n".join(report.problems))
        )
        run = JobRun.objects.filter(job=job, subject=subject).order_by("id").last()
        if run and (run.summary, run.problems) == (summary, problems):
            run.repeats += 1
        else:
            run = JobRun(job=job, subject=subject, summary=summary, problems=problems)
            if problems and progress is quietly:
                logger.warning("%s: %s", run, problems)
        run.ok, run.started_at, run.finished_at = not problems, started_at, timezone.now()
        run.save()
