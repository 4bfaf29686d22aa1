"""What the workers run, and when. Each task only calls a job, and wakes the one that follows."""

from typing import Any

from celery.signals import beat_init, task_failure
from django.conf import settings

from brier_cup.arena import cohorts, decisions, upkeep, weekly
from brier_cup.audit import downloads
from brier_cup.audit import job as sealing
from brier_cup.config.celery import app
from brier_cup.core import backups, disk, housekeeping
from brier_cup.core.jobs import at_most, delivery, logged, unless_overtaken, wake
from brier_cup.fixtures_app import sync
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts import catalogue, in_play, predict
from brier_cup.markets import odds
from brier_cup.markets.txline import client as txline
from brier_cup.markets.txline import stream
from brier_cup.markets.txline.odds import sync_txline
from brier_cup.monitoring import alerts
from brier_cup.settlement import proofs, results

HOUR = 3600.0
SCHEDULE = {
    "poll_feeds": settings.POLL_SECONDS,
    "predict_on_schedule": settings.SWEEP_SECONDS,
    "settle": settings.SWEEP_SECONDS,
    "seal": settings.SWEEP_SECONDS,
    "sync_markets": settings.SWEEP_SECONDS,
    "take_snapshots": 2 * settings.SWEEP_SECONDS,
    "check_resolutions": 12 * settings.SWEEP_SECONDS,
    "run_week": settings.SWEEP_SECONDS,
    "check_roster": 6 * HOUR,
    "tidy": HOUR,
    "watch": 60.0,
}
if txline.configured():
    SCHEDULE |= dict.fromkeys(("sync_txline", "prove"), settings.SWEEP_SECONDS)
app.conf.beat_schedule = {
    job: {"task": job, "schedule": every, "options": delivery(job)}
    for job, every in SCHEDULE.items()
}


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
    for competition in followed if competition_id is None else followed.filter(pk=competition_id):
        if competition_id is None:
            _sweep(competition)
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


def _sweep(competition: Competition) -> None:
    """`predict` has its own schedule, so only a match that this sweep made due wakes it."""
    before = predict.due_askings(competition)
    sync.sweep(competition)
    if predict.due_askings(competition) - before:
        wake("predict_on_schedule")


# Dozens of leagues fall due together, and a live match's poll must not queue behind them.
_sweep_if_there_is_room = at_most(3)(_sweep)


@app.task(name="sync_odds")
def sync_odds() -> None:
    odds.sync_odds()


@app.task(name="sync_txline")
def sync_txline_odds() -> None:
    sync_txline()


@app.task(name="stream_odds")
@unless_overtaken
def stream_odds() -> None:
    stream.follow_stream()


@app.task(name="prove")
@at_most(1)
def prove() -> None:
    proofs.prove(scheduled=True)


@app.task(name="predict")
def predict_now(fixture_id: int | None = None) -> None:
    predict.predict(fixture_id)


@app.task(name="predict_on_schedule")
@at_most(3)
def predict_on_schedule() -> None:
    predict.predict(scheduled=True)


@app.task(name="predict_in_play")
@unless_overtaken
def predict_in_play() -> None:
    in_play.predict_in_play()


@app.task(name="settle")
def settle() -> None:
    results.settle()


@app.task(name="seal")
@at_most(2)
def seal() -> None:
    sealing.seal()
    wake("build_zips")


@app.task(name="build_zips")
@at_most(2)
def build_zips(competition_id: int | None = None) -> None:
    downloads.build_zips(competition_id)


@app.task(name="run_week")
@at_most(2)
def run_week() -> None:
    if backups.is_due():
        wake("backup")
    weekly.run_week()


@app.task(name="start_cohort")
def start_cohort() -> None:
    cohorts.start_cohort()


@app.task(name="run_decisions")
def run_decisions() -> None:
    decisions.run_decisions()


@app.task(name="sync_markets")
@at_most(1)
def sync_markets() -> None:
    upkeep.sync_markets()


@app.task(name="take_snapshots")
@at_most(1)
def take_snapshots() -> None:
    upkeep.take_snapshots()


@app.task(name="check_resolutions")
@at_most(1)
def check_resolutions() -> None:
    upkeep.check_resolutions()


@app.task(name="backup")
@at_most(1)
def backup() -> None:
    backups.backup()


@app.task(name="check_roster")
def check_roster() -> None:
    catalogue.check_roster(scheduled=True)


@app.task(name="tidy")
def tidy() -> None:
    housekeeping.tidy()


@app.task(name="watch")
@at_most(1)
def watch() -> None:
    with logged("watch") as report:
        report.summary = alerts.watch()
