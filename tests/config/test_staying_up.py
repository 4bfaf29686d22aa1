"""A real `serve`, with clients that stall and a database that is locked."""

import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from django.db import connection, transaction

from benchmarks.generate import generate
from brier_cup.bots import limits, registry
from brier_cup.bots.models import Bot
from tests.support.helpers import eventually
from tests.support.processes import descendants, environment, serving, suites_database

pytestmark = pytest.mark.slow

TABLE = "/bankroll/?csv=ledger"
FILE = "/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js"
LOGIN = "POST /api/admin/login HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
STALLS = (
    "GET / HTTP/1.1\r\nHo",
    f"{LOGIN}Content-Length: 900\r\n\r\n{{",
    f"GET {TABLE} HTTP/1.1\r\nHost: localhost\r\n\r\n",
    f"GET {FILE} HTTP/1.1\r\nHost: localhost\r\n\r\n",
)


@pytest.fixture
def site(committed_db, tmp_path):
    generate(0.004, seal=False)
    env = environment(tmp_path, DATABASE_URL=suites_database())
    with serving("serve", "--web-only", env=env) as running:
        yield running


def stalled(site, request):
    """It reads nothing, and the kernel holds little on its behalf."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    host, port = site.bind.split(":")
    client.connect((host, int(port)))
    client.sendall(request.encode())
    return client


def sent(site, method, path, body=None, **headers):
    client = HTTPConnection(site.bind, timeout=20)
    client.request(method, path, body, {"Content-Type": "application/json", **headers})
    return client


def answered(client):
    with closing(client):
        response = client.getresponse()
        return response.status, json.load(response)


def test_two_hundred_stalled_clients_hold_up_nobody(site):
    table, file = site.get(TABLE), site.get(FILE)
    assert min(len(table), len(file)) > 100_000
    with ExitStack() as clients:
        for request in STALLS * 50:
            clients.enter_context(stalled(site, request))
        for path in ("/api/health", "/", "/matches/", "/api/leaderboard", "/admin/login/"):
            assert site.get(path), path
        assert (site.get(TABLE), site.get(FILE)) == (table, file)
        assert answered(sent(site, "POST", "/api/admin/login", "{}"))[0] == 400


def test_each_process_has_glibc_hand_memory_back(site):
    """Without it, `serve` passes its 700 MB in the benchmark."""
    running = [pid for pid, command in descendants(os.getpid()).items() if site.bind in command]
    assert len(running) > 1
    for pid in running:
        given = set(Path(f"/proc/{pid}/environ").read_text().split("\0"))
        assert given >= {"MALLOC_ARENA_MAX=2", "MALLOC_MMAP_THRESHOLD_=262144"}


def test_a_long_write_holds_up_only_other_writes(site):
    bot, token = registry.add("owl")
    bearer = {"Authorization": f"Bearer {token}"}
    question = '[{"question": 1, "probabilities": [1, 0, 0]}]'
    with transaction.atomic():
        Bot.objects.update(requests_that_minute=0)  # SQLite's one lock, or PostgreSQL's on the row
        posts = [sent(site, "POST", "/api/forecasts", question, **bearer) for _ in range(20)]
        polls = [sent(site, "GET", "/api/questions", **bearer) for _ in range(10)]
        assert [answered(each)[0] for each in polls] == [200] * 10
        for path in ("/api/health", "/", "/api/state"):
            assert site.get(path), path
    assert [answered(each)[0] for each in posts] == [200] * 20
    assert answered(sent(site, "GET", "/api/questions", **bearer))[0] == 200
    bot.refresh_from_db()
    assert bot.requests_that_minute == 31


def test_a_request_is_read_whole_or_refused_with_its_limit(site):
    bot, token = registry.add("owl")
    bearer = {"Authorization": f"Bearer {token}"}

    status, body = answered(sent(site, "POST", "/api/forecasts", **{"Content-Length": "4000000"}))
    assert (status, body["error"]["message"]) == (
        413,
        "The body is over the limit of 3,145,728 bytes.",
    )
    status, body = answered(sent(site, "GET", "/api/state?" + "a" * 5000))
    assert (status, body["error"]["message"]) == (414, "The address is over 4,096 bytes.")
    with stalled(site, "GET / HTTP/1.1\r\nCookie: " + "a" * 70_000) as client:
        assert client.recv(12) == b"HTTP/1.1 431"
    with stalled(site, "GET /api/health HTTP/1.0\r\n\r\n") as client:
        assert client.recv(12) == b"HTTP/1.0 200"

    # What has arrived would be a sound batch.
    head = f"POST /api/forecasts HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    with stalled(site, f"{head}Content-Length: 90\r\n\r\n[]") as client:
        client.shutdown(socket.SHUT_WR)
        eventually(lambda: not client.recv(1000))
    with stalled(site, f"{head}Transfer-Encoding: chunked\r\n\r\nzz\r\n") as client:
        assert client.recv(12) == b"HTTP/1.1 400"
    status, body = answered(sent(site, "POST", "/api/forecasts", iter([b"[", b"]"]), **bearer))
    assert (status, body["accepted"]) == (200, 0)
    bot.refresh_from_db()
    assert bot.requests_that_minute == 1


def test_a_bots_limit_holds_while_its_requests_cannot_be_stored(committed_db, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_PER_MINUTE", 3)
    monkeypatch.setattr(limits, "_unstored", {})
    bot, _ = registry.add("owl")
    assert limits.admit(bot) == 0

    def ask():
        with closing(connection):
            return [limits.admit(bot) > 0 for _ in range(3)]

    with ThreadPoolExecutor(1) as other, transaction.atomic():
        Bot.objects.update(token_issued_at=None)
        assert other.submit(ask).result(20) == [False, False, True]
    assert limits.admit(bot) > 0
