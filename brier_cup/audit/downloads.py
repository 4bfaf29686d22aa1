"""The `build_zips` job, and how a web request asks for it."""

import logging
import threading
import time

from django.db import connection

from brier_cup.audit import chains, export, zips
from brier_cup.audit.zips import RECORD, Kind
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import CRASHED, logged, wake
from brier_cup.core.models import JobRun
from brier_cup.fixtures_app.models import Competition

logger = logging.getLogger(__name__)

JOB = "build_zips"
WORKERS_FIRST_SECONDS = 3.0
MOST_WAITING = 12

_asking: dict[tuple[int, Kind], threading.Thread] = {}
_turn = threading.Lock()
_places = threading.Semaphore(MOST_WAITING)


def _subject(competition: Competition, kind: Kind) -> str:
    return competition.slug if kind is RECORD else f"{competition.slug} {kind.name}"


def _build(competition: Competition, kind: Kind = RECORD) -> None:
    subject = _subject(competition, kind)
    try:
        with logged(JOB, subject) as report:
            try:
                export.zip_file(competition, kind)
            except Refused as refusal:
                report.fail(str(refusal))
            else:
                report.summary = f"{subject}: the download is up to date."
    except Exception:  # one broken chain must not leave the others behind
        logger.exception("The zip of %s was not built.", subject)


def failure(competition: Competition, kind: Kind = RECORD) -> str:
    """Why the last build failed, if it did, in words that anyone may read."""
    last = JobRun.objects.filter(job=JOB, subject=_subject(competition, kind)).order_by("id").last()
    if last is None or last.ok:
        return ""
    crashed = last.problems.startswith(CRASHED)
    return "The operator can see why in the job log." if crashed else last.problems


def build_zips(competition_id: int | None = None, kind: Kind = RECORD) -> None:
    """That chain's, or else each record that is behind its newest seal. Large archives go last."""
    if competition_id is not None:
        for competition in Competition.everything.filter(pk=competition_id):
            _build(competition, kind)
        return
    for each in sorted(chains.every(), key=lambda each: each.kind == Competition.Kind.ARCHIVE):
        if failure(each) or zips.is_behind(each):
            _build(each)


def _see_to(competition: Competition, kind: Kind) -> None:
    """There may be no worker, or none that shares this data folder. Then the job runs here."""
    try:
        try:
            wake(JOB, competition.pk, kind.name)
        except Exception as error:  # each broker's driver has errors of its own
            logger.warning("Could not queue %s: %s", JOB, error)
        time.sleep(WORKERS_FIRST_SECONDS)
        _build(competition, kind)  # it waits for a build in progress, then finds nothing to do
    finally:
        connection.close()


def ask_for(competition: Competition, kind: Kind = RECORD) -> None:
    """Returns at once. However many ask, this process has one thread on each zip."""
    with _turn:
        if not ((thread := _asking.get((competition.pk, kind))) and thread.is_alive()):
            thread = threading.Thread(
                target=_see_to, args=[competition, kind], name=JOB, daemon=True
            )
            _asking[competition.pk, kind] = thread
            thread.start()


def wait_for(competition: Competition, kind: Kind = RECORD) -> None:
    """Until the build that was asked for has ended, unless too many wait already."""
    if _places.acquire(blocking=False):
        try:
            _asking[competition.pk, kind].join(kind.longest_wait)
        finally:
            _places.release()
