"""The routes that an outside scheduler calls."""

import pytest
from celery import Celery, current_app
from django.test import Client

from brier_cup.core import jobs
from tests.support.api import refusal

pytestmark = pytest.mark.django_db

SECRET = "a-long-secret"
BEARER = {"Authorization": f"Bearer {SECRET}"}
NAMES = [
    *("sync-markets", "start-cohort", "run-decisions"),
    *("check-resolutions", "take-snapshots", "backup"),
]
PATHS = [f"/api/cron/{name}" for name in NAMES]


@pytest.fixture(autouse=True)
def woken(monkeypatch, settings):
    settings.CRON_SECRET = SECRET
    sent = []
    monkeypatch.setattr(current_app, "send_task", lambda job, args, **_: sent.append((job, *args)))
    return sent


@pytest.mark.parametrize("name", NAMES)
def test_the_secret_queues_the_job(woken, name):
    client, job = Client(enforce_csrf_checks=True), name.replace("-", "_")
    for slash in ("", "/"):
        headers = {**BEARER, "Origin": "https://news.example"}
        response = client.post(f"/api/cron/{name}{slash}", "ignored", "text/plain", headers=headers)
        assert (response.status_code, response.json()) == (202, {"queued": job})
        assert "no-store" in response["Cache-Control"]
        assert "Access-Control-Allow-Origin" not in response
    assert woken == [(job,)] * 2


def test_nothing_else_does_not_even_a_staff_session(admin_client, woken):
    wrong = [
        *("", SECRET, f"Basic {SECRET}", "Bearer", "Bearer ", f"Bearer {SECRET[:-1]}"),
        *(f"Bearer {SECRET}{odd}" for odd in ("x", " x", "\0", "\xa0", "\xff", "☃", "\udcff")),
        *("\xff\xfe", f"Bearer {SECRET.upper()}", "Bearer " + "x" * 100_000),
    ]
    for path in PATHS:
        assert refusal(admin_client.post(f"{path}?token={SECRET}")) == (401, "not_authenticated")
        for header in wrong:
            response = admin_client.post(path, headers={"Authorization": header})
            assert (refusal(response)[0], response["WWW-Authenticate"]) == (401, "Bearer")
    assert not woken


def test_every_route_is_closed_without_a_secret(client, settings, woken):
    settings.CRON_SECRET = ""
    for path in PATHS:
        for header in ("Bearer", "Bearer ", "Bearer None", f"Bearer {SECRET}"):
            assert refusal(client.post(path, headers={"Authorization": header}))[0] == 401
    assert not woken


def test_a_secret_need_not_be_ascii(client, settings):
    settings.CRON_SECRET = "clé☃"
    as_wsgi_has_it = f"bearer {settings.CRON_SECRET}".encode().decode("latin-1")
    assert client.post(PATHS[0], headers={"Authorization": as_wsgi_has_it}).status_code == 202


def test_the_secret_opens_nothing_more(client, woken):
    assert refusal(client.get(PATHS[0], headers=BEARER)) == (405, "method_not_allowed")
    assert refusal(client.post("/api/cron/tidy", headers=BEARER)) == (404, "not_found")
    assert refusal(client.post("/api/predict", headers=BEARER)) == (401, "not_authenticated")
    assert not woken


def test_a_broker_that_is_down_is_a_503(client, monkeypatch, tmp_path):
    broken = Celery(broker=f"sqla+sqlite:///{tmp_path}/missing/broker", set_as_current=False)
    monkeypatch.setattr(jobs, "current_app", broken)
    assert refusal(client.post(PATHS[0], headers=BEARER)) == (503, "broker_down")
