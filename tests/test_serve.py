"""Real processes: gunicorn, Celery's workers and beat."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from django.db import connection

from brier_cup.arena.models import Cohort
from brier_cup.baselines.entrants import NAMES as BASELINES
from brier_cup.baselines.entrants import ROSTER_AVERAGE
from brier_cup.demo import espn as demo_espn
from brier_cup.demo import tournament
from brier_cup.fixtures_app.espn import reading
from brier_cup.fixtures_app.espn.wire import Event
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import Forecast, InPlayForecast
from tests.cup import LEAGUE, model
from tests.fakes import event
from tests.helpers import eventually, in_hours
from tests.processes import Site, brier_cup, environment, serving


def suites_database():
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        return f"sqlite:///{name}"
    return urlsplit(os.environ["TEST_DATABASE_URL"])._replace(path=f"/{name}").geturl()


def test_serve_takes_a_match_from_fixture_to_leaderboard_by_itself(
    espn, openrouter, settings, tmp_path
):
    model()
    Competition.objects.create(slug=LEAGUE, name="Test", kind="live", following=True)
    kickoff = in_hours(0.2)
    espn.events = [event(kickoff)]
    env = environment(
        tmp_path,
        DATABASE_URL=suites_database(),
        REDIS_URL=settings.REDIS_URL,
        ESPN_BASE_URL=settings.ESPN_BASE_URL,
        OPENROUTER_BASE_URL=settings.OPENROUTER_BASE_URL,
        OPENROUTER_API_KEY=openrouter.KEY,
        POLL_SECONDS="1",
    )
    with serving("serve", env=env) as site:
        eventually(Forecast.objects.filter(entrant__slug=ROSTER_AVERAGE).exists)
        for goals, kind in enumerate(["kickoff", "goal"]):
            espn.events = [event(kickoff, "FIRST_HALF", (goals, 0))]
            eventually(InPlayForecast.objects.filter(moment__kind=kind).exists)
        espn.events = [event(kickoff, "FULL_TIME", (1, 0))]
        eventually(lambda: site.json("/api/state")["matches"][0]["result_90"])

        board = site.json("/api/state/")["leaderboard"]
        scored = {row["entrant"]: row["n"] for row in board}
        assert scored == dict.fromkeys(["acme/one", "market", *BASELINES], 1)
        assert "0.245" in site.get("/")
        assert site.get("/static/site.css")
        assert site.get("/?by=lab", **{"Content-Type": "text/plain; charset=hex"})
        # Polymarket is down here, which holds up neither Sunday's other work nor the Cup.
        eventually(Cohort.objects.exists)
        eventually(lambda: list(tmp_path.glob("backups/backup-*Z.[sd]*")))
    assert len(openrouter.calls) == 3


def test_the_demo_opens_in_play_and_moves_on_by_itself(tmp_path):
    env = environment(
        tmp_path, DATABASE_URL="sqlite:////no/such/folder/live", OPENROUTER_API_KEY="real"
    )
    with serving("demo", env=env) as site:
        opening = site.json("/api/state")
        live = next(each for each in opening["matches"] if each["status"] == "in_play")
        assert live["stage"] == "Quarterfinals"
        assert min(row["n"] for row in opening["leaderboard"]) > 40
        assert {row["entrant"] for row in opening["leaderboard"]} >= set(BASELINES)
        assert "This is a demo" in site.get("/")
        cohorts = json.loads(brier_cup("cohorts", "--json", env={**env, "DEMO_MODE": "1"}).stdout)
        assert len(cohorts) >= 4
        assert sum(bool(agent["positions"]) for each in cohorts for agent in each["agents"]) > 10
        assert "already running" in brier_cup("demo", "--bind", Site().bind, env=env).stderr

        def market_n():
            board = site.json("/api/state")["leaderboard"]
            return next(row["n"] for row in board if row["entrant"] == "market")

        eventually(lambda: market_n() == 57, 180)
        eventually(lambda: "verified on Solana (simulated)" in site.get("/matches/demo-cup/9057/"))
        if shutil.which("openssl"):
            demo = {**env, "DEMO_MODE": "1"}
            for slug in ("demo-cup", "arena"):
                assert brier_cup("export_record", slug, f"demo/{slug}", env=demo).returncode == 0
                trusting = "--tsa-cert", "demo/tsa/ca.pem"
                checked = brier_cup("verify_record", f"demo/{slug}", *trusting, env=demo)
                assert checked.stdout.splitlines()[-1] == "VERIFIED"
        assert site.json("/api/matches/demo-cup/9058")["line"]["source"] == "Simulated StablePrice"
    assert [each.name for each in tmp_path.iterdir()] == ["demo"]


def test_the_real_client_reads_three_simulated_editions_as_they_were_played():
    opened = datetime(2026, 1, 1, tzinfo=UTC)
    matches = [match for n in range(3) for match in tournament.edition(opened, n)]
    assert any(match.shootout for match in matches)
    for match in matches:
        assert match in tournament.announced(opened, max(opened, match.kickoff - tournament.SLOT))
        before = Event.model_validate(demo_espn.event(match, match.kickoff - timedelta(seconds=60)))
        assert all(side.team.is_active for side in before.match.competitors)
        finish = reading.finish(Event.model_validate(demo_espn.event(match, match.ends_at)), "demo")
        assert finish.score_90 == match.score(90)
        assert finish.advanced == ("" if match.group else match.winner)


def test_the_first_command_sets_up_a_new_install(tmp_path):
    done = brier_cup("roster", "list", env=environment(tmp_path))
    assert (done.returncode, done.stdout.count("active")) == (0, 10)
    assert brier_cup("baselines", "list", env=environment(tmp_path)).stdout.count("active") == 4
    assert (tmp_path / "secret-key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("args", "setting", "message"),
    [
        (["settle"], {"DAILY_BUDGET_USD": "lots"}, "DAILY_BUDGET_USD must be a number"),
        (["settle"], {"DATABASE_URL": "sqlite:////no/such/folder/x"}, "not usable"),
        (["serve", "--bind", "8000"], {}, "HOST:PORT"),
    ],
)
def test_a_bad_start_names_its_cause(tmp_path, args, setting, message):
    done = brier_cup(*args, env=environment(tmp_path, **setting))
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
