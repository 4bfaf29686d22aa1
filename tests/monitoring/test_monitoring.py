"""Readiness, and alerts to a webhook on loopback."""

import threading
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.db import OperationalError, connection
from django.db.models import F

from brier_cup.core.jobs import logged
from brier_cup.core.models import JobRun
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.predict import predict
from brier_cup.monitoring import alerts
from brier_cup.monitoring.models import Pulse, Waiting
from tests.support.cup import KICKOFF, LEAGUE, forecast, model, see
from tests.support.helpers import in_hours, run
from tests.support.proofs import settle

pytestmark = pytest.mark.usefixtures("workers")


def failing(client):
    response = client.get("/api/ready")
    failed = {name: c["detail"] for name, c in response.json()["checks"].items() if not c["ok"]}
    expected = (503, "not_ready") if failed else (200, "ready")
    assert (response.status_code, response.json()["status"]) == expected
    assert "no-store" in response["Cache-Control"]
    return failed


def wait(minutes):
    Pulse.objects.update(at=F("at") - timedelta(minutes=minutes))
    Waiting.objects.update(since=F("since") - timedelta(minutes=minutes))


def test_readiness_follows_the_scheduler_and_each_worker(db, client, workers):
    assert failing(client).keys() == {"scheduler", "workers"}
    assert client.get("/api/health").status_code == 200
    alerts.watch()
    assert not failing(client)
    wait(4)
    assert failing(client).keys() == {"scheduler"}
    wait(2)
    workers.remove("in_play")
    alerts.watch()
    assert failing(client) == {"workers": "No worker has been seen taking from: in_play."}


def test_a_feed_is_stale_only_once_it_has_had_its_turn(committed_db, client, espn):
    see(KICKOFF)
    alerts.watch()
    assert not failing(client)
    run("sync_fixtures")
    assert not failing(client)
    Competition.objects.update(synced_at=in_hours(-1))
    assert failing(client) == {"feeds": f"Stale: {LEAGUE}."}
    run("sync_fixtures")
    with pytest.raises(CommandError):
        run("sync_markets")
    assert failing(client) == {"feeds": "Stale: Polymarket."}


def test_due_work_becomes_a_backlog_until_it_is_done(client, openrouter):
    model()
    see(KICKOFF, id="2", home="Cole")
    see(KICKOFF)
    see(KICKOFF, "FULL_TIME", (1, 0))
    alerts.watch()
    assert not failing(client)
    wait(31)
    alerts.watch()
    assert failing(client) == {"backlog": "Overdue: 1 result, 1 forecast, 1 seal, 1 cohort."}
    for job in ("settle", "predict", "start_cohort"):
        run(job)
    with pytest.raises(CommandError, match="No timestamp"):
        run("seal")
    alerts.watch()
    assert not failing(client)


def test_runs_that_fail_do_not_pass_for_progress(db, client):
    alerts.watch()
    wait(31)
    with logged("seal") as report:
        report.fail("test.1 was not sealed: OperationalError: disk full")
    alerts.watch()
    assert "1 seal" in failing(client)["backlog"]
    with logged("watch") as report:
        report.fail("Stopped by KeyError")
    assert "raises alerts is failing" in failing(client)["backlog"]


def test_a_database_error_is_not_quoted(db, client):
    def down(*_):
        raise OperationalError("password authentication failed for user brier")

    with connection.execute_wrapper(down):
        assert failing(client) == {"database": "The database does not answer, or is not migrated."}


def test_a_spent_budget_is_told_once(hook, openrouter, settings):
    model()
    see(KICKOFF)
    assert hook.hears() == []
    settings.DAILY_BUDGET_USD = settings.ARENA_BUDGET_USD = Decimal("0.01")
    predict()
    [(kind, text)] = hook.hears()
    assert (kind, "daily budget of $0.01" in text) == ("budget_spent", True)


def test_a_vanished_slug_is_told_once(hook, openrouter):
    model(), model("acme2/two")
    openrouter.catalogue = [{"id": "acme/one"}]
    with pytest.raises(CommandError):
        run("check_roster")
    [(kind, text)] = hook.hears()
    assert (kind, "does not list acme2/two" in text) == ("slug_vanished", True)


def test_a_score_conflict_is_told_once(hook, chain):
    settle(score=(0, 7))
    with pytest.raises(CommandError):
        run("prove")
    [(kind, text)] = hook.hears()
    assert (kind, "final score is 0-7" in text) == ("score_conflict", True)


@pytest.fixture
def closing(openrouter):
    model("brill/two")
    see(KICKOFF, id="2", home="Later")
    fixture = see(in_hours(0.25), home="<!channel> @here [a](b)")
    forecast(fixture, 0.6, 0.25, 0.15, asking=0)
    return fixture


def test_a_lock_names_who_is_missing_and_pings_nobody(hook, closing):
    [(kind, text)] = hook.hears()
    assert kind == "forecasts_missing"
    assert text.endswith("with no forecast from brill/two.")
    assert "&lt;!channel&gt; @\u200bhere [a]\u200b(b)" in text


@pytest.mark.parametrize("status", [500, 404, 302])
def test_a_failed_delivery_is_tried_again_even_after_the_trouble_ends(hook, closing, status):
    hook.status = status
    assert hook.hears() == []
    problems = JobRun.objects.get(job="alert").problems
    assert problems == f"The webhook failed: HTTP {status}. The next run tries again."
    forecast(closing, 0.6, 0.25, 0.15, by="brill/two", asking=0)
    hook.status = 200
    assert len(hook.hears()) == 1


def test_a_run_during_a_delivery_does_not_double_it(hook, closing):
    def race():
        hook.meanwhile = lambda: None
        other = threading.Thread(target=lambda: (alerts.watch(), connection.close()))
        other.start()
        other.join()

    hook.meanwhile = race
    assert len(hook.hears()) == 1
