"""Real processes: the web server, Celery's workers and beat."""

import json
import os
import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from django.db.migrations import RunSQL
from django.db.migrations.loader import MigrationLoader

from brier_cup.arena.models import Cohort
from brier_cup.baselines.entrants import NAMES as BASELINES
from brier_cup.baselines.entrants import ROSTER_AVERAGE
from brier_cup.config import web_process
from brier_cup.core.db import database_now
from brier_cup.demo import espn as demo_espn
from brier_cup.demo import tournament
from brier_cup.demo.loopback import Request
from brier_cup.demo.world import World
from brier_cup.fixtures_app.espn import reading
from brier_cup.fixtures_app.espn.wire import Event
from brier_cup.fixtures_app.models import Fixture
from brier_cup.forecasts.models import Forecast, InPlayForecast
from brier_cup.settlement import sheets
from tests.support.cup import KICKOFF, LEAGUE, model, see
from tests.support.factories import CompetitionFactory
from tests.support.fakes import event
from tests.support.helpers import eventually, in_hours
from tests.support.processes import Site, brier_cup, environment, serving, suites_database

pytestmark = pytest.mark.slow


def test_serve_takes_a_match_from_fixture_to_leaderboard_by_itself(
    espn, openrouter, settings, tmp_path
):
    model()
    CompetitionFactory(slug=LEAGUE, name="Test", following=True)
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
        # It is played early, so only what came before a poll that shows it unstarted will count.
        eventually(Fixture.objects.filter(unstarted_at__gt=database_now()).exists)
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


def market_n(site):
    board = site.json("/api/state")["leaderboard"]
    return next(row["n"] for row in board if row["entrant"] == "market")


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
        assert "magpie-form" in {row["entrant"] for row in opening["leaderboard"]}
        assert "This is a demo" in site.get("/")
        eventually(lambda: market_n(site) >= 57, 180)  # play resumes once the history is whole
        cohorts = json.loads(brier_cup("cohorts", "--json", env={**env, "DEMO_MODE": "1"}).stdout)
        assert len(cohorts) >= 4
        assert sum(bool(agent["positions"]) for each in cohorts for agent in each["agents"]) > 10
        assert "already running" in brier_cup("demo", "--bind", Site().bind, env=env).stderr

        proved = "verified on Solana (simulated)"  # its turn comes after the 56 past matches
        eventually(lambda: proved in site.get("/matches/demo-cup/9057/"), 600)
        if shutil.which("openssl"):
            demo = {**env, "DEMO_MODE": "1"}
            for slug in ("demo-cup", "arena"):
                assert brier_cup("export_record", slug, f"demo/{slug}", env=demo).returncode == 0
                trusting = "--tsa-cert", "demo/tsa/ca.pem"
                checked = brier_cup("verify_record", f"demo/{slug}", *trusting, env=demo)
                assert checked.stdout.splitlines()[-1] == "VERIFIED"
        assert site.json("/api/matches/demo-cup/9058")["line"]["source"] == "Simulated StablePrice"
    assert [each.name for each in tmp_path.iterdir()] == ["demo"]


def test_the_demos_cup_waits_at_half_time_for_its_first_reader(settings):
    world = World()

    def statuses(after):
        world.turned_back_to = world.opened_at + after
        asked = Request("/soccer/demo-cup/scoreboard", {}, {"User-Agent": settings.HTTP_USER_AGENT})
        events = world.respond(asked).body["events"]
        return [each["competitions"][0]["status"]["type"]["name"] for each in events[56:58]]

    assert statuses(timedelta(minutes=20)) == ["STATUS_HALFTIME", "STATUS_SCHEDULED"]
    assert statuses(timedelta(minutes=20, seconds=80))[1] == "STATUS_FIRST_HALF"


SUPERVISE = [
    sys.executable,
    "-c",
    "import json, sys; from brier_cup.core.supervisor import supervise;"
    "supervise(json.loads(sys.argv[1]), print)",
]


def children(parent):
    listed = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid="], text=True)
    pairs = (map(int, line.split()) for line in listed.splitlines())
    return [pid for pid, ppid in pairs if ppid == parent]


def test_a_killed_part_is_restarted_and_a_killed_supervisor_leaves_no_orphan():
    site = Site()
    host, port = site.bind.split(":")
    parts = json.dumps({"site": ["http.server", "--bind", host, port]})
    supervisor = subprocess.Popen([*SUPERVISE, parts])
    try:
        eventually(lambda: site.get("/"))
        [first] = children(supervisor.pid)
        os.kill(first, signal.SIGKILL)
        eventually(lambda: children(supervisor.pid) not in ([], [first]) and site.get("/"))
    finally:
        supervisor.kill()
        supervisor.wait()
    eventually(lambda: site.get("/") is None)


def test_a_part_that_cannot_start_ends_serve():
    command = [*SUPERVISE, '{"site": ["no_such_module"]}']
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("The site could not start (exit 1).\n")


def test_the_web_server_rehearses_its_pages(db, monkeypatch, caplog, settings):
    settings.ALLOWED_HOSTS = ["localhost"]
    for name in ("freeze", "set_threshold"):
        monkeypatch.setattr(web_process.gc, name, lambda *_: None)
    monkeypatch.setattr("django.db.connections.close_all", lambda: None)
    see(KICKOFF)
    web_process.warm_up()
    assert not [each for each in caplog.records if each.exc_info]


def test_the_web_server_starts_even_if_it_cannot_warm_up(monkeypatch, caplog):
    monkeypatch.setattr(sheets, "warm", lambda: 1 / 0)
    monkeypatch.setattr(web_process.gc, "freeze", lambda: None)
    web_process.warm_up()
    assert caplog.records[-1].exc_info[0] is ZeroDivisionError


def test_the_demos_tables_are_those_that_migrations_make():
    """It skips them, so it would miss whatever one did beyond describing the models."""
    migrations = MigrationLoader(None).graph.nodes.values()
    ours = [each for each in migrations if each.__module__.startswith("brier_cup.")]
    assert ours
    assert not [step for each in ours for step in each.operations if isinstance(step, RunSQL)]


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
        (["serve", "--only", "workers"], {}, "Run `brier-cup migrate` first"),
    ],
)
def test_a_bad_start_names_its_cause(tmp_path, args, setting, message):
    done = brier_cup(*args, env=environment(tmp_path, **setting))
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
