"""Which endpoints the jobs have found gone. One is back as soon as its job stops saying so."""

from collections.abc import Iterator
from datetime import timedelta

from django.utils import timezone

from brier_cup.core.http import Gone
from brier_cup.core.jobs import latest_runs
from brier_cup.core.models import JobRun

# A job that is no longer run, such as an unfollowed league's, never takes its words back.
FORGOTTEN_AFTER = timedelta(days=1)


def endpoints() -> Iterator[tuple[str, str, JobRun]]:
    """Each one's name, what to tell the operator, and the run that met it."""
    since, seen = timezone.now() - FORGOTTEN_AFTER, set()
    for run in latest_runs():
        for name, evidence in Gone.WORDS.findall(run.problems):
            if run.finished_at > since and name not in seen:
                seen.add(name)
                advice = "Check its address in the settings. If that is right, update Brier Cup."
                yield name, f"{run.job} fails: {Gone(name, evidence)}. {advice}", run
