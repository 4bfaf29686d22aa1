"""Whether each job is running, read from the job log."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from brier_cup.core.jobs import latest_runs, schedule
from brier_cup.core.models import JobRun
from brier_cup.fixtures_app import feeds, sync

# A run is logged when it ends, and one model call can take this long.
GRACE = timedelta(minutes=10)
WEEK, WEEKLY_GRACE = timedelta(weeks=1), timedelta(days=1)

LOGGED_AS = {"sync_txline": "sync_odds", "predict_on_schedule": "predict"}
WHEN_THERE_IS_WORK = {
    "sync_txline": "stream_odds",
    "predict_on_schedule": "predict_in_play",
    "seal": "build_zips",
    "watch": "alert",
}
"""Jobs with no schedule, each by the job that it is listed after."""


def intervals() -> dict[str, timedelta | None]:
    """How often each job should appear in the log. None is only when there is work for it."""
    # `poll_feeds` and `run_week` log only the work that they find due.
    every: dict[str, timedelta | None] = {"sync_fixtures": timedelta(0, settings.SWEEP_SECONDS)}
    for job, seconds in schedule().items():
        if job not in ("poll_feeds", "run_week"):
            every[LOGGED_AS.get(job, job)] = timedelta(seconds=seconds)
        if job in WHEN_THERE_IS_WORK:
            every[WHEN_THERE_IS_WORK[job]] = None
    return every | dict.fromkeys(("start_cohort", "run_decisions", "backup"), WEEK)


@dataclass(frozen=True)
class JobHealth:
    job: str
    subject: str
    every: timedelta | None
    last: JobRun | None

    @property
    def silent(self) -> bool:
        """It should have run by now."""
        if self.every is None:
            return False
        grace = WEEKLY_GRACE if self.every == WEEK else GRACE
        return self.last is None or timezone.now() - self.last.finished_at > self.every + grace

    @property
    def failed(self) -> bool:
        return self.last is not None and not self.last.ok

    @property
    def state(self) -> str:
        if self.last is None:
            return "Never run" if self.every else "Not needed yet"
        if self.silent:
            return "Failed, and overdue" if self.failed else "Overdue"
        return "Failed" if self.failed else "OK"


def of_jobs() -> list[JobHealth]:
    """A row for each job, and for each followed competition's sync."""
    latest = {(run.job, run.subject): run for run in latest_runs()}
    subjects = {"sync_fixtures": [each.slug for each in sync.followed()]}
    subjects[feeds.JOB] = feeds.followed()
    subjects |= {"sync_odds": ["txline"], "stream_odds": ["txline"]}
    # Of the many chains, the one whose zip last failed, or else the last one built.
    built = [run for run in latest.values() if run.job == "build_zips"]
    if built:
        subjects["build_zips"] = [max(built, key=lambda run: (not run.ok, run.finished_at)).subject]
    return [
        JobHealth(job, subject, every, latest.get((job, subject)))
        for job, every in intervals().items()
        for subject in subjects.get(job, [""])
    ]
