"""What the workers run, and when. Each task only calls a job, and wakes the one that follows."""

from collections.abc import Callable
from typing import Any

from celery.signals import beat_init, task_failure

from brier_cup.arena import cohorts, decisions, upkeep, weekly
from brier_cup.audit import downloads, zips
from brier_cup.audit import job as sealing
from brier_cup.config.celery import app
from brier_cup.core import backups, disk, housekeeping
from brier_cup.core.jobs import HOUR as HOUR
from brier_cup.core.jobs import at_most, delivery, logged, quietly, schedule, unless_overtaken, wake
from brier_cup.fixtures_app import feeds, sync
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts import catalogue, in_play, predict
from brier_cup.leaderboard.reporting.writing import REPORT
from brier_cup.markets import odds
from brier_cup.markets.txline import stream
from brier_cup.markets.txline.odds import sync_txline
from brier_cup.monitoring import alerts
from brier_cup.settlement import proofs, results

SCHEDULE = schedule()
app.conf.beat_schedule = {
    job: {"task": job, "schedule": every, "options": delivery(job)}
    for job, every in SCHEDULE.items()
}
POLL_THREADS = 12
MOST_RUNS: dict[str, int] = {}


def limited(name: str, runs: int, *, requeue: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """A task with its own share of the worker's threads. Only the polls have no limit."""
    MOST_RUNS[name] = runs
    return lambda job: app.task(name=name)(at_most(runs, requeue=requeue)(job))


@beat_init.connect
def catch_up(**_: Any) -> None:
    """Beat would otherwise wait a whole interval before each job's first run."""
    for job in SCHEDULE:
        wake(job)


@task_failure.connect
def note_a_full_disk(*, exception: Exception, **_: Any) -> None:
    disk.explains(exception)


@app.task(name="poll_feeds")
@unless_overtaken
def poll_feeds() -> None:
    for competition in sync.due():
        wake("sync_fixtures", competition.pk)
    if stream.wanted():
        wake("stream_odds")
    if sealing.is_urgent():
        wake("seal")


@app.task(name="sync_fixtures")
@unless_overtaken
def sync_fixtures(competition_id: int | None = None) -> None:
    """One competition, as far as it is due, or else all of them in full."""
    followed = sync.followed()
    if competition_id is None and feeds.followed():
        wake(feeds.JOB)
    for competition in followed if competition_id is None else followed.filter(pk=competition_id):
        if competition_id is None:
            _sweep(competition, in_full=True)
        elif not sync.sweep_is_due(competition):
            sync.poll(competition)
        elif sync.watched().filter(competition=competition).exists():
            _sweep(competition)
        else:
            _sweep_if_there_is_room(competition)
        in_play.note_moments(competition)
        if results.unsettled().filter(competition=competition).exists():
            wake("settle")
    if in_play.due():
        wake("predict_in_play")


def _sweep(competition: Competition, *, in_full: bool = False) -> None:
    """`predict` has its own schedule, so only a match that this sweep made due wakes it."""
    before = predict.due_askings(competition)
    (sync.sweep if in_full else sync.refresh)(competition)
    if predict.due_askings(competition) - before:
        wake("predict_on_schedule")


# Dozens of leagues fall due together, and a live match's poll must not queue behind them.
_sweep_if_there_is_room = at_most(3)(_sweep)


sync_odds = limited("sync_odds", 1, requeue=True)(odds.sync_odds)
sync_txline_odds = limited("sync_txline", 1)(sync_txline)
settle = limited("settle", 2, requeue=True)(results.settle)
start_cohort = limited("start_cohort", 1, requeue=True)(cohorts.start_cohort)
run_decisions = limited("run_decisions", 1, requeue=True)(decisions.run_decisions)
sync_markets = limited("sync_markets", 1)(upkeep.sync_markets)
take_snapshots = limited("take_snapshots", 1)(upkeep.take_snapshots)
check_resolutions = limited("check_resolutions", 1)(upkeep.check_resolutions)
backup = limited("backup", 1)(backups.backup)
tidy = limited("tidy", 1)(housekeeping.tidy)


@limited(feeds.JOB, 1)
def sync_questions() -> None:
    feeds.sync_all(quietly)


@limited("stream_odds", 1)
@unless_overtaken
def stream_odds() -> None:
    stream.follow_stream()


@limited("prove", 1)
def prove() -> None:
    proofs.prove(scheduled=True)


@limited("predict", 3, requeue=True)
def predict_now(fixture_id: int | None = None) -> None:
    predict.predict(fixture_id)


@limited("predict_on_schedule", 3)
def predict_on_schedule() -> None:
    predict.predict(scheduled=True)


@limited("predict_in_play", 24)
@unless_overtaken
def predict_in_play() -> None:
    in_play.predict_in_play()


@limited("seal", 2)
def seal() -> None:
    sealing.seal()
    wake("build_zips")


@limited("build_zips", 2)
def build_zips(competition_id: int | None = None, kind: str = zips.RECORD.name) -> None:
    kinds = {each.name: each for each in (zips.RECORD, REPORT)}
    downloads.build_zips(competition_id, kinds[kind])


@limited("run_week", 2)
def run_week() -> None:
    if backups.is_due():
        wake("backup")
    weekly.run_week()


@limited("check_roster", 1)
def check_roster() -> None:
    catalogue.check_roster(scheduled=True)


@limited("watch", 1)
def watch() -> None:
    with logged("watch") as report:
        report.summary = alerts.watch()


# Enough for every job at its limit, so none waits for another's thread.
THREADS = sum(MOST_RUNS.values()) + POLL_THREADS
