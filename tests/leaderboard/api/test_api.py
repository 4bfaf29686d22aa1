"""The public routes, and what every route shares."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from urllib.parse import quote

import numpy as np
import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from rest_framework.renderers import JSONRenderer

from brier_cup.arena import survey
from brier_cup.bots import registry
from brier_cup.core.jobs import logged
from brier_cup.fixtures_app.models import Status
from brier_cup.forecasts import roster
from brier_cup.leaderboard import rows as row_builders
from brier_cup.leaderboard.api import cron, health, standings, urls
from brier_cup.leaderboard.api.rendering import QuickJson
from brier_cup.markets.models import PolyMarket
from tests.support import arena_scene
from tests.support.api import (
    KICKOFF,
    OWL,
    SLUG,
    archive,
    column,
    play,
    public_paths,
    refusal,
)
from tests.support.cup import LEAGUE, model
from tests.support.factories import ValuationFactory
from tests.support.helpers import by_entrant, in_hours, run

pytestmark = pytest.mark.django_db


def trade_another_week(n):
    held = [PolyMarket.objects.get(external_id="101"), arena_scene.market(f"20{n}", "0.5")]
    entrants = [model(SLUG), model(f"lab{n}/new")]
    _, round, agents = arena_scene.start(date(2020, 1, 5) + timedelta(weeks=n), entrants, held)
    for agent in agents.values():
        bet = arena_scene.decide(agent, round, "BET")
        for market in held:
            arena_scene.buy(bet, market, 0, 200, 100, 0.1)
        ValuationFactory(agent=agent, at=in_hours(-n))
    survey.pose(round)


def test_an_empty_install_answers(client):
    for name in ("competitions", "matches", "forecasts", "bets"):
        empty = {"count": 0, "next": None, "previous": None, "results": []}
        assert client.get(f"/api/{name}").json() == empty
    assert client.get("/api/state").json()["matches"] == []
    assert client.get("/api/models/market").json()["standing"]["n"] == 0


def test_a_trailing_slash_changes_nothing(both, client):
    for path in public_paths().values():
        route, mark, query = path.partition("?")
        bare, slashed = client.get(path), client.get(f"{route}/{mark}{query}")
        assert (bare.status_code, bare.content) == (200, slashed.content), path


def test_the_leaderboard_is_the_commands(cup, client):
    for by in ("lab", "model"):
        board = client.get(f"/api/leaderboard?by={by}").json()
        printed = list(by_entrant("standings", LEAGUE, "--by", by).values())
        for row in printed:
            del row["calibration"], row["blend"]
        assert board["leaderboard"] == printed
        state = client.get(f"/api/state?by={by}").json()
        assert [each["id"] for each in state.pop("matches")] == ["1", "2", "3"]
        assert board.pop("arena")
        assert state == {**board, "match_count": 3}


def test_a_model_has_its_lineage_and_record(cup, client):
    found = client.get(f"/api/models/{SLUG}").json()
    assert [(s["entrant"], s["replaces"], bool(s["retired_at"])) for s in found["lineage"]] == [
        ("lab/model-1", None, True),
        (SLUG, "lab/model-1", False),
    ]
    assert (found["lab"], found["standing"]["n"], found["lab_standing"]["n"]) == ("Lab", 1, 2)
    luck = found["bankroll"].pop("luck")
    assert (luck["low"], luck["high"]) == (950, 1050)
    assert found["bankroll"] == {"bankroll": 950, "bets": 1, "wins": 0}
    assert [each["match_id"] for each in found["recent_forecasts"]] == ["3", "2"]
    assert client.get(f"/api/models/{SLUG}?season=1999").json()["recent_forecasts"] == []


def test_an_imported_name_needs_its_archive_only_when_shared(cup, client, tmp_path):
    path = f"/api/models/{quote(OWL)}"
    found = client.get(path).json()
    assert (found["competition"], found["supplied_times"], found["lab"]) == ("old", True, "Aviary")
    archive(tmp_path, "older", who=(OWL, SLUG))
    assert refusal(client.get(path)) == (400, "bad_parameter", "competition")
    assert client.get(f"{path}?competition=older").json()["standing"]["n"] == 1
    assert refusal(client.get(f"{path}?competition={LEAGUE}")) == (404, "not_found")
    assert client.get(f"/api/models/{SLUG}").json()["kind"] == "model"
    assert client.get(f"/api/models/{SLUG}?competition=older").json()["kind"] == "imported"


def test_a_roster_model_is_not_judged_in_an_archive(client, tmp_path):
    model(SLUG)
    archive(tmp_path, who=(SLUG,))
    found = client.get(f"/api/models/{SLUG}").json()
    assert (found["competition"], found["standing"]["n"]) == (None, 0)


def test_lists_filter(cup, client):
    second = quote((KICKOFF + timedelta(seconds=90)).isoformat())
    for path, key, expected in [
        ("competitions?kind=archive", "slug", ["old"]),
        ("competitions?following=true", "seasons", [[2026]]),
        ("matches?competition=all&order=-kickoff", "id", ["3", "2", "1"]),
        ("matches?status=scheduled&team=", "id", ["3"]),
        ("matches?team=away 2", "id", ["2"]),
        ("matches?team=%25", "id", []),
        ("matches?until=2026-01-01", "competition", ["old"]),
        (f"matches?since={second}&season=2026", "id", ["2", "3"]),
        ("forecasts?entrant=acme/one", "match_id", ["2", "1"]),
        ("forecasts?match_id=3&market=regulation", "entrant", [SLUG]),
        ("forecasts?since=2025-03-13&until=2025-03-14", "entrant", [OWL]),
        ("bets?entrant=acme/one", "bankroll_after", [1050, 997.5]),
        ("bets?entrant=acme/one&match_id=2", "bankroll_after", [997.5]),
        ("bets?result=win", "match_id", ["1", "1"]),
        (f"bets?since={second}", "match_id", ["2", "2"]),
        (f"bets?until={second}", "match_id", ["1", "1"]),
    ]:
        assert column(client, f"/api/{path}", key) == expected, path


def test_a_name_finds_its_forecasts_in_every_archive_that_has_it(cup, client, tmp_path):
    archive(tmp_path, "older", sides="Camelot,Dunwich")
    found = column(client, f"/api/forecasts?entrant={OWL}", "competition")
    assert sorted(found) == ["old", "older"]
    assert column(client, "/api/forecasts?entrant=nobody", "competition") == []


def test_pages_link_up_and_lose_no_row(cup, client):
    for name in ("competitions", "matches", "forecasts", "bets"):
        seen, path = [], f"/api/{name}?page_size=1"
        while path:
            page = client.get(path).json()
            assert bool(page["previous"]) == bool(seen)
            seen, path = seen + page["results"], page["next"]
        assert seen == client.get(f"/api/{name}").json()["results"]
        assert len(seen) == page["count"] > 1


def test_archive_rows_say_that_their_times_are_supplied(cup, client):
    for name in ("matches", "forecasts", "bets"):
        assert column(client, f"/api/{name}?competition=old", "supplied_times") == [True]
        assert not any(column(client, f"/api/{name}?competition=all", "supplied_times"))
    [match] = client.get("/api/matches?competition=old").json()["results"]
    assert client.get(f"/api/matches/old/{quote(match['id'])}").json() == match


def test_a_call_reads_in_full(both, client):
    call = client.get(public_paths()["call"]).json()
    keys = "prompt", "reply", "served_model", "cost_usd", "match_id"
    assert [call[key] for key in keys] == [
        "Who wins?",
        '{"home": 0.6}',
        "lab/model-1-0101",
        0.01,
        "1",
    ]


def test_an_unchanged_answer_is_a_304(both, client):
    for path in public_paths().values():
        for encoding in ("identity", "gzip"):
            headers = {"Accept-Encoding": encoding, "Origin": "https://news.example"}
            tag = client.get(path, headers=headers)["ETag"]
            again = client.get(path, headers={**headers, "If-None-Match": tag})
            assert (again.status_code, again["Access-Control-Allow-Origin"]) == (304, "*"), path
            assert again["Access-Control-Expose-Headers"] == "ETag"
            assert "Cookie" not in again.get("Vary", "")
    tag = client.get("/api/state")["ETag"]
    run("correct_result", LEAGUE, "1", "--void", "--reason", "Replayed")
    assert client.get("/api/state", headers={"If-None-Match": tag}).status_code == 200


def test_a_preflight_allows_reads_only(client):
    asking = {"Origin": "https://news.example", "Access-Control-Request-Method": "GET"}
    response = client.options("/api/state", headers=asking)
    assert response["Access-Control-Allow-Methods"] == "GET, HEAD"
    assert "if-none-match" in response["Access-Control-Allow-Headers"]
    assert "Access-Control-Allow-Credentials" not in response


def test_an_unknown_id_or_route_is_a_404(cup, client):
    for path in [
        *("", "nothing", "state/more", "models/no/such", "models/a%00b", "competitions/nope"),
        *(f"matches/{LEAGUE}/9", "matches/nope/1", "matches/%00/1", "matches/old/%ff"),
        *("calls/0", "calls/-1", "calls/x", f"calls/{'9' * 18}", f"forecasts/{'9' * 5000}"),
        *("forecasts/0", "state?competition=nope", "matches?competition=nope"),
    ]:
        assert refusal(client.get(f"/api/{path}")) == (404, "not_found"), path
    assert refusal(client.post("/api/nothing")) == (404, "not_found")


def test_a_bad_parameter_is_named(cup, client):
    everywhere = [
        *("page=0", "page=x", "page=2", f"page={'9' * 5000}", "page_size=201", "page_size=-1"),
        *("since=yesterday", "since=2026-02-30", "until=0001-01-01T00:00:00%2B14:00", "since=%00"),
        *("season=26", f"season={'9' * 30}", "competition=a%00"),
    ]
    for path in [
        *(f"{name}?{bad}" for name in ("matches", "forecasts", "bets") for bad in everywhere),
        *("state?by=team", "leaderboard?season=x", "matches?status=x", "matches?team=%00"),
        *("forecasts?market=x", "forecasts?entrant=%00", "bets?result=x", "bets?match_id=%00"),
        *("competitions?kind=x", "competitions?following=maybe", f"models/{SLUG}?season=x"),
    ]:
        name = path.partition("?")[2].partition("=")[0]
        assert refusal(client.get(f"/api/{path}")) == (400, "bad_parameter", name), path


def test_protocol_errors_have_the_one_shape(client):
    for method in (client.post, client.put, client.delete, client.options):
        response = method("/api/state")
        assert (refusal(response), response["Allow"]) == ((405, "method_not_allowed"), "GET, HEAD")
    assert refusal(client.post("/api/docs")) == (405, "method_not_allowed")
    assert refusal(client.get("/api/state", headers={"Accept": "text/csv"}))[0] == 406
    assert refusal(client.get("/api/matches?" + "a=1&" * 2000)) == (400, "bad_request")


@pytest.mark.parametrize("broken", [lambda *_, **__: {}["secret"], lambda *_, **__: float("nan")])
def test_a_bug_is_a_logged_500_that_tells_nothing(client, monkeypatch, caplog, broken):
    monkeypatch.setattr(row_builders, "standings", broken)
    response = client.get("/api/leaderboard")
    assert refusal(response) == (500, "server_error")
    assert b"secret" not in response.content
    assert "Traceback" in caplog.text


def test_health_says_when_the_database_is_down(client, monkeypatch):
    def down():
        raise OperationalError

    monkeypatch.setattr(health.competitions, "followed", down)
    assert refusal(client.get("/api/health")) == (503, "database_down")


def test_the_docs_page_allows_no_more_than_data_images(client, settings):
    page = client.get("/api/docs", headers={"Accept": "text/html"})
    policy = page["Content-Security-Policy"]
    assert "img-src 'self' data:" in policy
    assert "unsafe" not in policy
    assert "//" not in page.text
    assert "demo" not in page.text
    settings.DEMO_MODE = True
    assert "This is a demo" in client.get("/api/docs/").text
    assert "/api/schema" in client.get("/api/docs/script").text


def test_no_route_makes_more_queries_for_more_data(
    both, admin_client, tmp_path, settings, monkeypatch
):
    settings.OPENROUTER_API_KEY = "key"
    _, settings.CRON_SECRET = registry.add("owl")  # one header then opens both kinds of route
    admin_client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {settings.CRON_SECRET}"
    monkeypatch.setattr("brier_cup.leaderboard.api.queueing.wake", lambda *_: None)
    reads = {
        **public_paths(),
        **{name: f"/api/admin/{name}" for name in ("stats", "logs", "costs")},
        "questions": "/api/questions",
        "ready": "/api/ready",
        "docs": "/api/docs",
        "docs-script": "/api/docs/script",
    }
    writes = {
        "predict": ("/api/predict", {"matchId": "3"}),
        "login": ("/api/admin/login", {"username": "admin", "password": "password"}),
        **{f"cron-{job}": (f"/api/cron/{job.replace('_', '-')}", {}) for job in cron.JOBS},
    }
    named = {each.name.removeprefix("api-") for each in urls.urlpatterns if each.name}
    assert named == reads.keys() | writes.keys()

    def queries(send, *args):
        if send == admin_client.get:
            send(*args)  # takes in what is new, which costs the same however much is old
        with CaptureQueriesContext(connection) as made:
            status = send(*args).status_code
        assert status in (200, 202) or (args[0], status) == ("/api/ready", 503)
        return len(made)

    def measure():
        paths = [*reads.values(), f"/api/models/{OWL}", "/api/bets?competition=old"]
        paths += [f"/api/models/{arena_scene.RANDOM}", "/api/markets?held=true"]
        return {path: queries(admin_client.get, path) for path in paths} | {
            path: queries(admin_client.post, path, body, "application/json")
            for path, body in writes.values()
        }

    measure()  # the first login also makes rows that later ones find
    before = measure()
    roster.substitute("acme/one", "acme/two")
    for id in range(4, 10):
        play(id, SLUG, "acme/two", f"lab{id}/new", league=f"test.{id % 3}")
        archive(tmp_path, who=(OWL, f"Owl {id}"), sides=f"Town {id},City {id}")
        trade_another_week(id)
        with logged("predict", str(id)):
            pass
    assert measure() == before


def test_the_state_of_a_long_season_lists_the_nearest_matches_unless_asked(client, monkeypatch):
    monkeypatch.setattr(standings, "WHOLE_UP_TO", 3)
    monkeypatch.setattr(standings, "NEAREST_MATCHES", 2)

    def listed(query=""):
        state = client.get(f"/api/state?{query}").json()
        return state["match_count"], "".join(each["id"] for each in state["matches"])

    for id in (1, 2, 3):
        play(id, score=None)
    assert (listed(), listed("competition=all")) == ((3, "123"), (3, "12"))
    play(4, score=None)
    assert listed() == (4, "12")
    assert [listed(f"matches={n}")[1] for n in (0, 3, 600)] == ["", "123", "1234"]
    assert refusal(client.get("/api/state?matches=601"))[::2] == (400, "matches")


def test_the_quick_renderer_writes_what_the_usual_one_does():
    noon = datetime(2026, 6, 11, 12, tzinfo=UTC)
    data = {
        "times": [noon, noon.replace(microsecond=500), noon.date(), timedelta(seconds=90)],
        "numbers": (Decimal("0.25"), np.float64(0.1), np.int64(3), 2**60, None, True),
        "text": ["Côte d'Ivoire <b>\"\n", Status.IN_PLAY],
        7: {},
    }
    for accepted in ("application/json", "application/json; indent=2"):
        assert QuickJson().render(data, accepted) == JSONRenderer().render(data, accepted)
