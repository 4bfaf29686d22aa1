"""What is due is read from the database, so a run can be repeated, raced or late."""

from typing import Any

from brier_cup.core.claims import Claimant
from brier_cup.core.db import database_now
from brier_cup.core.http import ServiceError
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted
from brier_cup.fixtures_app import feeds
from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.fixtures_app.sync import note_freshness, patience
from brier_cup.general import resolving
from brier_cup.general.daily import NAME, SLUG, choosing, tracking
from brier_cup.general.family import FAMILY


def sync(progress: Progress = quietly) -> Report:
    """Unfollowed, it poses nothing, and goes on until its last question is decided."""
    daily = tracking.competition()
    if not (daily and (daily.following or tracking.undecided(daily).exists())):
        return Report()
    wait = patience(progress)
    with Claimant() as claimant, claimant.claim(f"sync:{daily.pk}", wait=wait) as claim:
        if claim is None:
            return Report(problems=[f"{SLUG}: another sync is still running."])
        with logged(feeds.JOB, SLUG, progress) as report:
            _sync(daily, report)
    return report


def _sync(daily: Competition, report: Report) -> None:
    began, posed = database_now(), 0
    still_open = Question.still_open().filter(competition=daily)
    # These come first, so that a market which `watch_locks` reads is not read twice.
    awaited = Report(report.progress)
    by_hand = report.progress is not quietly
    tracking.read_awaited(daily, awaited, began if by_hand else began - tracking.QUIET_FOR)
    tracking.watch_locks(daily, report)
    try:
        tracking.quote(still_open)
    except ServiceError as error:
        report.fail(f"Polymarket's prices cannot be read: {error}.")
    try:
        posed = choosing.pose(daily, report) if daily.following else 0
    except ServiceError as error:
        report.fail(f"Today's questions are not posed yet, as Polymarket fails: {error}.")
    note_freshness(daily, report, full=True)
    report.problems += awaited.problems  # one old market that never resolves is no stale feed

    settled = tracking.settle(daily)
    report.summary = (
        f"{SLUG}: posed {counted(posed, 'question')} and recorded "
        f"{counted(settled.added, 'result')}. Open: {still_open.count()}."
    )
    if held := daily.questions.filter(held__isnull=False).count():
        report.summary += f" Resolved early, and held until the scheduled close: {held}."
    if daily.following and not report.problems and not choosing.is_posed(daily, began):
        report.summary += " No market qualifies yet today."


def settle(**_: Any) -> int:
    """For `settle`, which calls no service. It also releases what any archive holds."""
    daily = tracking.competition()
    return (tracking.settle(daily).added if daily else 0) + resolving.release()


FEED = feeds.Feed(SLUG, NAME, FAMILY, sync)
