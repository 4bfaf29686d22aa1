"""The routes that need a staff session."""

import base64
import json
import socket
import subprocess
import sys
from decimal import Decimal

import pytest
from django.test import Client
from rest_framework.response import Response
from rest_framework.test import APIRequestFactory
from rest_framework.views import APIView

from brier_cup.core.jobs import logged
from brier_cup.fixtures_app.models import Fixture
from brier_cup.leaderboard.api import queueing
from tests.support.admin import call
from tests.support.api import column, refusal
from tests.support.cup import model
from tests.support.factories import UserFactory
from tests.support.processes import MANAGE, environment

pytestmark = pytest.mark.django_db

JSON, LOGIN = "application/json", "/api/admin/login"
CLOSED = [
    *(("GET", f"/api/admin/{name}") for name in ("stats", "logs", "costs")),
    ("POST", "/api/predict"),
    ("DELETE", LOGIN),
]


def sign_in(client, username="admin", password="password"):
    return client.post(LOGIN, {"username": username, "password": password}, JSON)


@pytest.fixture
def woken(monkeypatch, settings):
    settings.OPENROUTER_API_KEY = "key"
    jobs = []
    monkeypatch.setattr(queueing, "wake", lambda *job: jobs.append(job))
    return jobs


def test_only_a_staff_session_gets_in(client, admin_user, woken):
    basic = {"Authorization": f"Basic {base64.b64encode(b'admin:password').decode()}"}
    for route in CLOSED:
        assert refusal(client.generic(*route, headers=basic)) == (401, "not_authenticated")
    client.force_login(UserFactory(username="visitor", password="password"))
    for route in CLOSED:
        assert refusal(client.generic(*route)) == (403, "permission_denied")
    assert not woken


def test_a_new_view_is_closed_until_it_opts_out():
    class Forgetful(APIView):
        def get(self, request):
            return Response()

    assert Forgetful.as_view()(APIRequestFactory().get("/")).status_code == 401


def test_staff_answers_are_neither_cached_nor_shared(admin_client, woken):
    origin = {"Origin": "https://news.example"}
    for method, path in CLOSED:
        response = admin_client.generic(method, f"{path}/", headers=origin)
        assert response.status_code in (200, 202, 204)
        assert "no-store" in response["Cache-Control"]
        preflight = admin_client.options(
            path, headers={**origin, "Access-Control-Request-Method": method}
        )
        for each in (response, preflight):
            assert "ETag" not in each
            assert "Access-Control-Allow-Origin" not in each


def test_a_session_writes_only_with_its_csrf_token(admin_user, woken):
    client = Client(enforce_csrf_checks=True)
    sign_in(client)
    response = sign_in(client)  # an old session does not block a new login
    assert "csrftoken" in response.cookies
    token = {"X-CSRFToken": response.json()["csrf_token"]}
    assert refusal(client.post("/api/predict", {}, JSON)) == (403, "permission_denied")
    assert refusal(client.delete(LOGIN)) == (403, "permission_denied")
    assert client.post("/api/predict", {}, JSON, headers=token).status_code == 202
    assert client.delete(LOGIN, headers=token).status_code == 204
    assert client.get("/api/admin/stats").status_code == 401
    assert woken == [("predict", None)]


def test_a_failed_login_does_not_say_why(client, admin_user):
    UserFactory(username="visitor", password="password")
    wrong, not_staff = sign_in(client, password="wrong"), sign_in(client, "visitor")
    assert refusal(wrong) == (401, "authentication_failed")
    assert wrong.json() == not_staff.json()
    assert "_auth_user_id" not in client.session


def test_repeated_failures_lock_the_login(client, admin_user, settings):
    for _ in range(settings.AXES_FAILURE_LIMIT):
        last = sign_in(client, password="wrong")
    assert refusal(last) == refusal(sign_in(client)) == (429, "throttled")
    assert client.get("/api/admin/stats").status_code == 401


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", (400, "bad_parameter", "username")),
        ('{"username": "admin"}', (400, "bad_parameter", "password")),
        ('{"username": "a\\u0000", "password": "x"}', (400, "bad_parameter", "username")),
        ('{"username": "a", "password": "\\ud800"}', (400, "bad_parameter", "password")),
        ('{"username": ["a"], "password": "x"}', (400, "bad_parameter", "username")),
        ("{", (400, "parse_error")),
        ("[]", (400, "parse_error")),
        (b"\xff\xfe\xfd", (400, "parse_error")),
        pytest.param("[" * 50_000, (400, "parse_error"), id="deep"),
        pytest.param('{"username": ' + "9" * 9000 + "}", (400, "parse_error"), id="huge number"),
        pytest.param(json.dumps({"username": "a" * 3_000_000}), (413, "too_large"), id="large"),
    ],
)
def test_a_bad_body_is_refused(client, body, expected):
    assert refusal(client.post(LOGIN, body, JSON)) == expected


def test_a_form_cannot_sign_in(client, admin_user):
    form = {"username": "admin", "password": "password"}
    assert refusal(client.post(LOGIN, form)) == (415, "unsupported_media_type")
    assert refusal(client.post(LOGIN, json.dumps(form), "text/plain"))[0] == 415


@pytest.mark.usefixtures("cup")
def test_predict_queues_only_what_can_be_done(admin_client, woken, settings):
    def ask(match_id):
        return admin_client.post("/api/predict", {"matchId": match_id}, JSON)

    assert (ask(3).status_code, ask("3").json()) == (202, {"queued": "predict", "matchId": "3"})
    assert refusal(ask("9")) == (404, "not_found")
    assert refusal(ask("1")) == (409, "match_not_open")
    for bad in ("", "\0", True, {}):
        assert refusal(ask(bad)) == (400, "bad_parameter", "matchId")
    settings.DAILY_BUDGET_USD = Decimal("0.05")
    assert refusal(ask("3")) == (409, "budget_spent")
    settings.OPENROUTER_API_KEY = ""
    assert refusal(ask(None)) == (409, "no_key")
    assert woken == [("predict", Fixture.objects.get(external_id="3").pk)] * 2


QUEUE_ONE = """
import brier_cup.config.wsgi
from brier_cup.leaderboard.api import errors, predict
predict.budget.spent_today = lambda: predict.budget.Spend(0, 0)
try:
    predict.queue(None)
except errors.Unavailable as error:
    print(error.status_code, error.get_codes())
"""


@pytest.mark.slow
def test_a_broker_that_is_down_is_a_503_and_no_hang(tmp_path):
    # In a process of its own, since Celery reads the broker's address once.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        broker = f"redis://127.0.0.1:{closed.getsockname()[1]}"
        env = environment(
            tmp_path, REDIS_URL=broker, OPENROUTER_API_KEY="key", PYTHONPATH=str(MANAGE.parent)
        )
        command = [sys.executable, "-c", QUEUE_ONE]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, timeout=60)
    assert done.stdout == b"503 broker_down\n", done.stderr


@pytest.mark.usefixtures("cup")
def test_the_arena_spends_from_a_budget_of_its_own(admin_client, settings):
    settings.ARENA_BUDGET_USD = Decimal(2)
    call(model(), purpose="decision", charged=2)
    for name in ("stats", "costs"):
        found = admin_client.get(f"/api/admin/{name}").json()
        assert (found["budget"]["spent_today_usd"], found["budget"]["halted"]) == (0.05, None)
        assert "ARENA_BUDGET_USD" in found["arena_budget"].pop("halted")
        assert found["arena_budget"] == {"limit_usd": 2, "spent_this_week_usd": 2}


@pytest.mark.usefixtures("cup")
def test_the_operator_sees_jobs_and_spending(admin_client):
    with logged("sync_fixtures", "test.1") as report:
        report.fail("ESPN timed out")
    stats = admin_client.get("/api/admin/stats").json()
    assert (stats["counts"]["calls"], stats["budget"]["spent_today_usd"]) == (5, 0.05)
    assert {each["job"]: each["ok"] for each in stats["jobs"]}["sync_fixtures"] is False
    for query in ("search=TIMED", "ok=false", "job=sync_fixtures"):
        assert column(admin_client, f"/api/admin/logs?{query}", "problems") == ["ESPN timed out"]
    costs = admin_client.get("/api/admin/costs?days=1").json()
    assert costs["cost_usd"] == 0.05
    assert [each["cost_usd"] for each in costs["by_day_and_model"]] == [0.02, 0.01, 0.02]
    assert refusal(admin_client.get("/api/admin/costs?days=367")) == (400, "bad_parameter", "days")
