"""What keeps live work quick and whole. tests/drills tries the same with real faults."""

import threading
from datetime import timedelta
from decimal import Decimal

from django.db import OperationalError

from brier_cup.config import tasks
from brier_cup.core.db import database_now
from brier_cup.core.jobs import at_most
from brier_cup.fixtures_app import competitions
from brier_cup.forecasts import budget, runner
from brier_cup.forecasts.models import Forecast, ModelCall, Purpose
from brier_cup.forecasts.predict import predict
from tests.support.cup import KICKOFF, LEAGUE, model, see
from tests.support.fakes import event
from tests.support.helpers import in_hours


def test_a_job_at_its_limit_is_skipped_until_a_run_ends():
    began, over, runs = threading.Event(), threading.Event(), []

    @at_most(1)
    def job(name):
        runs.append(name)
        began.set()
        over.wait()

    stuck = threading.Thread(target=job, args=["stuck"], daemon=True)
    stuck.start()
    began.wait()
    job("skipped")
    over.set()
    stuck.join()
    job("later")
    assert runs == ["stuck", "later"]


def test_only_a_sweep_that_makes_a_match_due_wakes_predict(db, espn, monkeypatch):
    woken = []
    monkeypatch.setattr(tasks, "wake", woken.append)
    competitions.follow(LEAGUE)
    for events, wakes in (
        ([event(in_hours(72), id="2", home="Cole")], 0),
        ([event(KICKOFF)], 1),
        ([event(KICKOFF)], 1),
    ):
        espn.events = events
        tasks.sync_fixtures()
        assert woken.count("predict_on_schedule") == wakes


def test_a_reply_is_stored_once_when_its_commit_goes_unconfirmed(openrouter, monkeypatch):
    store = runner._Run._store

    def unconfirmed(run, request, completion, latency_ms, again):
        call = store(run, request, completion, latency_ms, again)
        if not again:
            raise OperationalError("server closed the connection unexpectedly")
        return call

    monkeypatch.setattr(runner._Run, "_store", unconfirmed)
    model()
    see(KICKOFF)
    assert predict().problems == []
    assert (len(openrouter.calls), ModelCall.objects.count(), Forecast.objects.count()) == (1, 1, 1)


def test_a_tally_counts_older_and_newer_calls_once_each(openrouter, monkeypatch):
    monkeypatch.setattr(budget, "SETTLED_AFTER", timedelta())
    model()
    tally = budget.Tally()
    for calls in (1, 2):
        see(KICKOFF, id=str(calls), home=f"Home {calls}")
        predict()
        now = database_now()
        assert tally.spent(Purpose.FORECAST, now).total == calls * Decimal("0.01")
    assert tally.spent(Purpose.DECISION, now).total == 0
    assert tally.spent(Purpose.FORECAST, now + timedelta(days=1)).total == 0
