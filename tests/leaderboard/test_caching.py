"""Unchanged public answers are kept, and never outlive a change."""

import gzip
import time
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.core.handlers.base import BaseHandler
from django.db import connection
from django.db.models import Value
from django.db.models.functions import Concat
from django.http import QueryDict
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks import routes
from benchmarks.bench import Bench
from benchmarks.generate import generate
from brier_cup.arena.models import Valuation
from brier_cup.audit import export, sealing
from brier_cup.bots import registry
from brier_cup.core.db import database_now
from brier_cup.core.jobs import logged
from brier_cup.fixtures_app.models import Competition, Fixture, Status
from brier_cup.forecasts.models import Entrant
from brier_cup.leaderboard import addresses, caching
from brier_cup.leaderboard.api.parameters import Parameters
from brier_cup.markets.models import PolyMarket
from brier_cup.monitoring import polls
from brier_cup.zero.questions import pose
from tests.support import arena_scene
from tests.support.cup import KICKOFF, LEAGUE, forecast, see
from tests.support.factories import ValuationFactory
from tests.support.helpers import eventually, in_hours, run

pytestmark = pytest.mark.usefixtures("committed_db")


@pytest.fixture(autouse=True)
def patient(settings):
    settings.PAGE_CACHE_SECONDS = 600


def without_a_view(client, path, **headers):
    """In one query at most. On PostgreSQL that waits for a moment when no other test commits."""

    def attempt():
        with CaptureQueriesContext(connection) as queries:
            response = client.get(path, headers=headers)
        return len(queries) <= 1 and [response]

    with patch.object(BaseHandler, "resolve_request", side_effect=AssertionError("A view ran.")):
        return eventually(attempt)[0]


def kept(client, path, **headers):
    client.get(path, headers=headers)
    return without_a_view(client, path, **headers)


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
    kickoff = in_hours(1 / 3600)
    forecast(see(kickoff, "CANCELED"), 1, 0, 0, by=bot.slug)  # shown once its date has passed
    assert eventually(lambda: client.get("/api/forecasts").json()["count"]) == 1


def is_rendered(client, path):
    return bool(client.get(path).templates)


def test_a_page_is_made_again_only_when_something_that_it_shows_has_changed(client):
    page = f"/?competition={LEAGUE}"
    see(KICKOFF, league="other.1")
    for _ in range(2):
        see(KICKOFF)
    assert is_rendered(client, page)

    with logged("tidy"):
        see(KICKOFF)
    see(KICKOFF, "FULL_TIME", (1, 0), league="other.1")
    run("settle")
    run("correct_result", "other.1", "1", "--score", "0-1", "--reason", "Wrong way round.")
    assert not is_rendered(client, page)

    see(KICKOFF, home="Renamed")
    assert "Renamed" in client.get(page).text


def test_the_arena_outlasts_a_result_in_the_cup_but_not_a_valuation(client):
    arena_scene.build()
    see(KICKOFF)
    assert is_rendered(client, "/arena/")
    see(KICKOFF, "FULL_TIME", (1, 0))
    run("settle")
    assert not is_rendered(client, "/arena/")

    last = Valuation.objects.latest("at")
    ValuationFactory(agent=last.agent, at=last.at + timedelta(minutes=10))
    assert is_rendered(client, "/arena/")


@pytest.mark.slow
def test_a_kept_answer_is_always_what_a_new_one_would_be(client):
    generate(0.002, seal=False)
    bench = Bench(web_only=True, tenth={})
    # The benchmark's own question closes within seconds, which is a change by the clock alone.
    Competition.everything.create(slug=Competition.ZERO, name="Zero", kind=Competition.Kind.DEMO)
    pose("Will it?", ["Yes", "No"], "If it does.", in_hours(24))
    found = routes.addresses(bench)
    paths = [
        each for name, each in found if "competition=" not in each and name not in routes.DOWNLOADS
    ]
    paths = [each for each in paths if client.get(each).status_code == 200]
    changes = (
        bench.store_result,
        lambda: Fixture.objects.update(status=Status.IN_PLAY, home_score=7, clock="12'"),
        lambda: PolyMarket.objects.update(price="0.123"),
        lambda: Entrant.objects.update(name=Concat("name", Value("!"))),
    )
    assert len(paths) > 35
    for change in changes:
        change()
        anew = Client()
        for path in paths:
            assert client.get(path).content == anew.get(path).content, path


@pytest.mark.parametrize("path", ["/", "/api/leaderboard", "/api/matches?page_size=1"])
def test_an_ignored_parameter_neither_misses_the_cache_nor_reaches_a_page(client, path):
    for id in "12":
        see(KICKOFF, id=id)
    joined = path + "&?"["?" not in path]
    first = client.get(f"{joined}utm_source=marker&q=marker")
    assert b"marker" not in first.content
    for address in (f"{joined}fbclid=1", f"{joined}fbclid=2", path):
        assert without_a_view(client, address).content == first.content


@pytest.mark.slow
def test_no_view_reads_a_parameter_that_is_dropped(client, monkeypatch):
    generate(0.002, seal=False)
    read = set()
    for name in ("get", "__getitem__"):
        usual = getattr(QueryDict, name)
        monkeypatch.setattr(
            QueryDict,
            name,
            lambda self, key, *rest, usual=usual: read.add(key) or usual(self, key, *rest),
        )
    of = Parameters.of.__func__
    monkeypatch.setattr(
        Parameters,
        "of",
        classmethod(lambda cls, request: read.update(cls().fields) or of(cls, request)),
    )
    everywhere = set()
    for _, address in routes.addresses(Bench(web_only=True, tenth={})):
        read.clear()
        client.get(address)
        if (passed := addresses.parameters(address.partition("?")[0])) is not None:
            # DRF looks for a format under None, and a template tries a key before a method.
            assert read - {None, "items"} <= passed, address
            everywhere |= read
    assert everywhere > {"by", "range", "page_size", "matches"}


def test_a_full_shelf_drops_its_oldest_answer(client, monkeypatch):
    monkeypatch.setattr(caching, "MOST_BYTES", 2.5 * (len(client.get("/about/").content) + 2500))
    pages = [f"/about/?season={year}" for year in (2001, 2002, 2003)]
    assert all(is_rendered(client, each) for each in pages)
    assert [is_rendered(client, each) for each in reversed(pages)] == [False, False, True]


def test_a_kept_page_outlasts_an_idle_poll_and_says_when_its_score_is_old(client, monkeypatch):
    for _ in range(2):
        see(KICKOFF, "FIRST_HALF", (1, 0), minute=9)
    assert "Live ·" in client.get("/").text
    see(KICKOFF, "FIRST_HALF", (1, 0), minute=9)
    assert not is_rendered(client, "/")

    monkeypatch.setattr(polls, "OLD_AFTER", timedelta(seconds=1))
    see(KICKOFF, "FIRST_HALF", (1, 0), minute=10)
    eventually(lambda: "Out of date" in client.get("/").text, 20)


def test_a_zip_answers_its_own_conditions(client):
    fixture = see(KICKOFF)
    sealing.seal_new(fixture.competition)
    export.zip_file(fixture.competition)
    whole = client.get(f"/record/{LEAGUE}.zip")
    assert whole.getvalue().startswith(b"PK")
    again = client.get(f"/record/{LEAGUE}.zip", headers={"If-None-Match": whole["ETag"]})
    assert again.status_code == 304


def test_a_kept_board_follows_a_lock_that_moves_earlier(client):
    fixture = see(KICKOFF, odds=None)
    time.sleep(0.002)
    began = database_now()
    time.sleep(0.002)
    forecast(fixture, 1, 0, 0)
    time.sleep(0.002)
    see(KICKOFF, "FULL_TIME", (1, 0), odds=None)
    run("settle")
    assert brier(kept(client, "/api/leaderboard")) == 0
    run("move_lock", LEAGUE, "1", "--to", began.isoformat(), "--reason", "It had begun.")
    assert brier(client.get("/api/leaderboard")) is None
