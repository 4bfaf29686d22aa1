"""Unchanged public answers are kept, and never outlive a change."""

import gzip
import time

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from brier_cup.bots import registry
from tests.cup import KICKOFF, LEAGUE, forecast, see
from tests.helpers import eventually, in_hours, run

pytestmark = pytest.mark.usefixtures("committed_db")


@pytest.fixture(autouse=True)
def patient(settings):
    settings.PAGE_CACHE_SECONDS = 600


def kept(client, path, **headers):
    """An answer that no view made. On PostgreSQL, a write to any database is a change."""

    def attempt():
        with CaptureQueriesContext(connection) as queries:
            response = client.get(path, headers=headers)
        return len(queries) <= 1 and [response]

    return eventually(attempt)[0]


def brier(response):
    return response.json()["leaderboard"][0]["brier"]


def test_an_unchanged_board_is_kept_until_a_result_changes_it(client):
    forecast(see(KICKOFF, odds=None), 1, 0, 0)
    time.sleep(0.002)
    see(KICKOFF, "FULL_TIME", (1, 0), odds=None)
    first = client.get("/api/state")
    again = kept(client, "/api/state")
    assert (again.content, dict(again.headers)) == (first.content, dict(first.headers))
    assert kept(client, "/api/state", if_none_match=first["ETag"]).status_code == 304
    assert brier(first) is None

    run("settle")
    assert brier(client.get("/api/state", headers={"If-None-Match": first["ETag"]})) == 0
    run("correct_result", LEAGUE, "1", "--score", "0-1", "--reason", "Wrong way round.")
    assert brier(client.get("/api/state")) == 2


def test_each_reader_gets_the_answer_to_its_own_request(client, admin_client):
    see(KICKOFF)
    plain = kept(client, "/")
    assert gzip.decompress(kept(client, "/", accept_encoding="gzip").content) == plain.content
    assert kept(client, "/?by=model").content != plain.content
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
    assert "Access-Control-Allow-Origin" not in kept(client, "/api/state")
    assert kept(client, "/api/state", origin="https://a.example")["Access-Control-Allow-Origin"]

    _, token = registry.add("owl")
    for _ in range(2):
        assert admin_client.get("/api/admin/stats").status_code == 200
        assert client.get("/api/questions", headers={"Authorization": f"Bearer {token}"}).json()
    for path in ("/api/admin/stats", "/api/questions"):
        assert Client().get(path).status_code in (401, 403)


def test_what_only_the_clock_reveals_appears_when_the_answer_expires(client, settings):
    settings.PAGE_CACHE_SECONDS = 0.2
    bot, _ = registry.add("owl")
    forecast(see(in_hours(1 / 3600)), 1, 0, 0, by=bot.slug)
    assert eventually(lambda: client.get("/api/forecasts").json()["count"]) == 1
