"""Logs, `doctor`, and the production settings as the manual gives them."""

import json
import logging
import re
import shutil
import socket
import threading
from contextlib import suppress
from datetime import timedelta
from io import StringIO

import pytest
from axes.models import AccessLog
from django.core.management import CommandError, call_command
from django.utils import timezone

from brier_cup.config import environment as variables
from brier_cup.core import diagnosis, host_checks, housekeeping, logs
from brier_cup.core.jobs import logged
from brier_cup.core.models import JobRun
from brier_cup.core.redaction import redact
from tests.support.cup import KICKOFF, model, see
from tests.support.factories import JobRunFactory
from tests.support.helpers import in_hours, run
from tests.support.processes import MANAGE, brier_cup, environment


@pytest.fixture
def leak(settings, monkeypatch):
    """A text with every kind of secret. Each has "hush" in it, but for the bot's token."""
    settings.SECRET_KEY, settings.CRON_SECRET = "hush-signing", 'hush"cron\\é'
    settings.OPENROUTER_API_KEY, settings.TXODDS_API_TOKEN = "hush/router+1", "hush-txodds"
    settings.DATABASE_URL = "postgres://brier:hush%40database@db.invalid/brier"
    settings.SOLANA_RPC_URL = "https://node.invalid/hush-in-the-path-1/?api-key=hush-query"
    settings.ALERT_WEBHOOK_URL = "https://chat.invalid/hook/hush"
    monkeypatch.setenv("MODEL_KEY_ACME", "hush-endpoint")
    monkeypatch.setenv("ANY_NAME", "hush-any-name")
    variables.secret("ANY_NAME")
    return " ".join(
        [
            "hush-signing hush-txodds hush/router+1 hush%2Frouter%2B1 hush@database",
            "hush-in-the-path-1 hush-query /hook/hush hush-endpoint hush-any-name",
            "redis://:hush@other.invalid/0 /x?token=hush Bearer hush-unknown",
            f"eyJhbGciOiJIUzI1.hush.hush brier_{'ab' * 32}",
            settings.CRON_SECRET,
            json.dumps(settings.CRON_SECRET),
        ]
    )


def written(formatter, text):
    out, logger = StringIO(), logging.Logger("test")
    logger.addHandler(handler := logging.StreamHandler(out))
    handler.setFormatter(formatter)
    try:
        raise ValueError(text)
    except ValueError as error:
        logger.exception("Failed: %s", text, extra={"about": {"errors": [error]}})
    return out.getvalue()


@pytest.mark.parametrize("formatter", [logs.JsonLines, logs.Readable])
def test_no_secret_reaches_a_log_line(leak, formatter):
    text = written(formatter(), leak)
    assert "ValueError: [removed]" in text
    assert not re.search("hush|abab", text)


def test_a_line_break_cannot_forge_an_entry():
    [line] = written(logs.JsonLines(), "a\nb\x1b").splitlines()
    entry = json.loads(line)
    assert (entry["level"], entry["message"]) == ("ERROR", "Failed: a\nb\x1b")
    assert entry["traceback"].startswith("Traceback")
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}Z", entry["time"])
    assert "Failed: a\n  b\ufffd" in written(logs.Readable(), "a\nb\x1b")


def test_ordinary_text_is_left_alone(leak):
    text = "brier_cup asked https://site.invalid/soccer?dates=2026 about the key of a@b"
    assert redact(text) == text


def test_no_secret_reaches_the_job_log(db, leak):
    with suppress(ValueError), logged("predict") as report:
        report.summary = leak
        raise ValueError(leak)
    stored = str(JobRun.objects.values().get())
    assert "ValueError: [removed]" in stored
    assert not re.search("hush|abab", stored)


def test_old_logs_are_pruned(db):
    for days in (31, 29):
        then = in_hours(-24 * days)
        JobRunFactory(job="old", started_at=then)
        AccessLog.objects.filter(pk=AccessLog.objects.create().pk).update(attempt_time=then)
    housekeeping.tidy()
    assert (JobRun.objects.filter(job="old").count(), AccessLog.objects.count()) == (1, 1)


@pytest.mark.slow
def test_a_crash_is_a_redacted_line_and_the_demo_has_no_webhook(tmp_path):
    hook = "http://127.0.0.1:0/hush"
    env = environment(tmp_path, CRON_SECRET="hush-hush", ALERT_WEBHOOK_URL=hook, DEMO_MODE="1")
    code = (
        "from django.conf import settings as s; raise OSError(s.CRON_SECRET, s.ALERT_WEBHOOK_URL)"
    )
    done = brier_cup("shell", "--no-imports", "-c", code, env=env)
    assert done.returncode == 1
    assert json.loads(done.stderr)["traceback"].endswith("OSError: [Errno [removed]] ")


PROBES = """
from django.core.management import call_command
from django.test import Client
call_command("check", "--deploy", "--fail-level=DEBUG")
local, public = Client(HTTP_HOST="127.0.0.1:8000"), Client(HTTP_HOST="cup.example.org")
print(local.get("/api/ready").json()["status"], local.get("/api/health").json()["error"]["code"])
print(public.get("/api/docs")["Location"])
print(public.get("/api/docs", HTTP_X_FORWARDED_PROTO="https")["Strict-Transport-Security"])
"""


@pytest.mark.slow
def test_the_documented_production_settings_pass_every_check(tmp_path):
    manual = (MANAGE.parent / "docs" / "operating.md").read_text()
    block = re.search(r"## Production settings.*?```sh\n(.*?)```", manual, re.DOTALL)[1]
    (tmp_path / ".env").write_text(block)
    names = re.findall(r"^\w+", block, re.MULTILINE)
    env = {name: value for name, value in environment(tmp_path).items() if name not in names}
    done = brier_cup("shell", "--no-imports", "-c", PROBES, env=env)
    assert done.stdout.splitlines() == [
        "System check identified no issues (0 silenced).",
        "not_ready database_down",  # the views themselves answer, of a database with no tables
        "https://cup.example.org/api/docs",
        "max-age=31536000; includeSubDomains; preload",
    ], done.stderr


def doctor():
    """Its lines, once the exit code is seen to agree with them."""
    out, failed = StringIO(), False
    try:
        call_command("doctor", stdout=out)
    except CommandError:
        failed = True
    assert failed == ("FAIL " in out.getvalue())
    return out.getvalue()


def faults():
    return [line for line in doctor().splitlines() if line.startswith("FAIL")]


def test_doctor_passes_a_sound_install(espn, openrouter, authority, chain, settings):
    see(KICKOFF), model()
    openrouter.catalogue, settings.DAILY_BUDGET_USD = [{"id": "acme/one"}], 0
    said = doctor()
    assert "FAIL" not in said
    for part in ("ESPN answers", "accepts the key", "signs", "Solana node", "warn Today's calls"):
        assert part in said


def test_doctor_names_each_fault_with_its_fix(committed_db, settings, monkeypatch, tmp_path):
    settings.DATA_DIR, settings.DEBUG, settings.ALLOWED_HOSTS = tmp_path, True, ["cup.invalid"]
    settings.ALERT_WEBHOOK_URL = "https:///hush-hush"
    monkeypatch.setattr(host_checks, "database_now", lambda: timezone.now() + timedelta(minutes=2))
    full = shutil.disk_usage(tmp_path)._replace(free=1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    (tmp_path / "backups").touch()
    see(KICKOFF)
    for job in ("backup", "seal"):
        with pytest.raises(CommandError):
            run(job)
    found = faults()
    fixes = "NTP", "Free some", "brier-cup backup", "DEBUG", "ALERT_WEBHOOK_URL", "TSA_URL", "ESPN"
    assert len(found) == len(fixes)
    assert all(any(fix in line for line in found) for fix in fixes)


def test_doctor_outlasts_what_hangs(committed_db, settings, monkeypatch):
    settings.FEED_DEADLINE_SECONDS, over = 0.2, threading.Event()
    see(KICKOFF)
    doctor()

    def _stuck():
        over.wait()
        yield from ()

    monkeypatch.setitem(diagnosis.CHECKS, _stuck, False)
    monkeypatch.setattr(diagnosis, "SPARE_SECONDS", 3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.ESPN_BASE_URL = f"http://127.0.0.1:{silent.getsockname()[1]}"
        found = "\n".join(faults())
    over.set()
    assert "no complete reply" in found
    assert "The stuck check got no answer" in found
