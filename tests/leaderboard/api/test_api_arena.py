"""The Arena's public routes. The figures are worked out in `arena_scene`."""

from decimal import Decimal

import pytest

from brier_cup.arena import survey
from brier_cup.forecasts.models import ModelCall
from tests.support import arena_scene
from tests.support.api import archive, column, refusal, state_probabilities
from tests.support.arena_scene import LATE, ONE, RANDOM, TWO
from tests.support.cup import model
from tests.support.factories import ForecastFactory
from tests.support.pages import sheet
from tests.support.scenes import shared

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene():
    return shared(arena_scene.build)


def test_an_empty_arena_answers(client):
    assert column(client, "/api/cohorts", "cohort") == column(client, "/api/markets", "slug") == []
    assert client.get("/api/leaderboard").json()["arena"]["leaderboard"] == []
    assert client.get("/api/decisions/recent").json() == {"decisions": []}
    assert client.get("/api/performance-data").json()["series"] == []
    found = client.get(f"/api/models/{model().slug}").json()["arena"]
    assert (found["rank"], found["agents"]) == (None, [])


def test_the_leaderboard_spans_cohorts(scene, client):
    board = client.get("/api/leaderboard").json()["arena"]["leaderboard"]
    assert {row["entrant"]: (row["rank"], row["pnl"]) for row in board} == {
        ONE: (1, 1650),
        LATE: (2, 300),
        TWO: (3, -650),
        RANDOM: (None, -50),
    }


def test_a_model_or_reference_agent_has_its_record(scene, client, tmp_path):
    archive(tmp_path, who=(ONE,))
    found = client.get(f"/api/models/{ONE}").json()["arena"]
    assert (found["realised"], found["unrealised"], len(found["agents"])) == (1550, 100, 2)
    found = client.get(f"/api/models/{RANDOM}").json()
    assert (found["kind"], found["standing"], found["lineage"]) == ("reference", None, [])
    assert (found["arena"]["pnl"], found["arena"]["stale"]) == (-50, True)
    for other in ("market", f"{ONE}?competition=old"):
        assert client.get(f"/api/models/{other}").json()["arena"] is None


def test_stated_probabilities_are_scored_apart_from_the_cup(scene, admin_client):
    def get(path):
        return admin_client.get(f"/api/{path}")

    forecast = state_probabilities(scene.rounds[0], ONE)
    stated = {row["entrant"]: row for row in get("leaderboard").json()["arena"]["stated"]}
    assert (stated[ONE]["brier"], stated["market"]["brier"]) == pytest.approx((0.08, 0.5))
    found = get(f"models/{ONE}").json()
    assert found["arena"]["stated"] == stated[ONE]
    assert (found["standing"]["n"], found["recent_forecasts"]) == (0, [])
    for name in ("competitions", "forecasts", "bets"):
        assert get(name).json()["count"] == 0
    arena = survey.competition().slug
    assert get(f"forecasts/{forecast.pk}").json()["competition"] == arena
    named = get(f"state?competition={arena}").json()["leaderboard"]
    assert {row["entrant"]: row["brier"] for row in named}[ONE] == stated[ONE]["brier"]
    counts = get("admin/stats").json()["counts"]
    expected = {"cohorts": 2, "agents": 7, "markets": 5, "forecasts": 0, "stated_probabilities": 1}
    assert {name: counts[name] for name in expected} == expected


def test_a_cohort_lists_its_agents(scene, client):
    listed = client.get("/api/cohorts").json()["results"]
    assert [row["cohort"] for row in listed] == [scene.second.pk, scene.first.pk]
    assert client.get(f"/api/cohorts/{scene.first.pk}").json() == listed[1]
    assert [agent["value"] for agent in listed[1]["agents"]] == [11_650, 9_950, 9_350]


def test_markets_are_searched_filtered_and_paged(scene, client):
    for query, expected in {
        "": "101 102 103 104 105",
        "search=RAIN will": "101",
        "search=104": "104",
        "search=%25": "",
        "state=resolved": "102 103",
        "held=true": "101 104",
        "held=false&state=open": "105",
        "sort=price": "102 101 103 104 105",
        "page_size=2&page=2": "103 104",
    }.items():
        assert column(client, f"/api/markets?{query}", "market") == expected.split(), query


def test_a_market_has_its_wordings_prices_and_holders(scene, client):
    found = client.get("/api/markets/101").json()
    assert [each["current"] for each in found["wordings"]] == [True, False]
    assert [each["price"] for each in found["history"]] == [0.4, 0.5, 0.6]
    assert [each["entrant"] for each in found["positions"]] == [LATE, ONE]
    assert client.get("/api/markets/105").json()["price"] is None
    for span, prices in {"1d": [0.5, 0.6], "1m": [0.4, 0.5, 0.6]}.items():
        found = client.get(f"/api/markets/101?range={span}").json()
        assert [each["price"] for each in found["history"]] == prices


def test_a_market_has_the_stated_probabilities_beside_its_price(scene, client):
    state_probabilities(scene.rounds[0], ONE)
    (row,) = client.get("/api/markets/102").json()["stated"]
    assert (row["entrant"], row["probability"], row["price"]) == (ONE, 0.8, 0.5)
    assert row["brier"] == pytest.approx(0.08)
    (line,) = sheet(client, "/arena/markets/102/?csv=probabilities")
    assert (line["entrant"], line["probability"], line["price"]) == (ONE, "0.8", "0.5")


def test_a_stated_probability_on_an_open_market_has_no_score(scene, client):
    question = survey.pose(scene.rounds[1]).questions.get(terms__market__external_id="101").question
    chances = {"first": "0.8", "second": "0.2"}
    ForecastFactory(question=question, entrant=model(ONE), probabilities=chances)
    (row,) = client.get("/api/markets/101").json()["stated"]
    assert (row["probability"], row["brier"]) == (0.8, None)


def test_recent_decisions_include_failures_and_lead_to_their_calls(scene, client):
    def recent(query=""):
        return client.get(f"/api/decisions/recent?{query}").json()["decisions"]

    assert (len(recent()), recent("limit=2")) == (8, recent()[:2])
    failed, made = recent(f"cohort={scene.first.pk}&entrant={TWO}")
    assert (failed["status"], made["status"], len(made["fills"])) == ("failed", "done", 2)
    call = client.get(f"/api/calls/{made['call']}").json()
    assert call["prompt"] == scene.rounds[0].preamble.text + "Your portfolio."
    assert Decimal(str(call["cost_usd"])) == ModelCall.objects.get(pk=made["call"]).cost


def test_performance_takes_a_range_a_cohort_and_an_entrant(scene, client):
    def points(query, key):
        (series,) = client.get(f"/api/performance-data?entrant={ONE}&{query}").json()["series"]
        return [point[key] for point in series["points"]]

    assert points("", "pnl") == [0, 1500, 1500, 1650]
    assert points("range=1h", "pnl") == [1650]
    assert points(f"range=1d&cohort={scene.first.pk}", "value") == [11_500, 11_650]


def test_an_unknown_id_is_a_404(scene, client):
    for path in [
        *("cohorts/0", "cohorts/x", f"cohorts/{'9' * 18}", f"cohorts/{'9' * 30}", "decisions"),
        *("markets/1", "markets/%00", "markets/%ff", f"markets/{'9' * 5000}"),
        *("decisions/recent?cohort=987654", "performance-data?entrant=no/such"),
    ]:
        assert refusal(client.get(f"/api/{path}")) == (404, "not_found"), path


def test_a_bad_parameter_is_named(scene, client):
    for path in [
        *("cohorts?page=2", "markets?page_size=201", "markets?state=x", "markets?held=maybe"),
        *("markets/101?range=2y", "cohorts/1?statements=x", "decisions/recent?position=0"),
        *("markets?sort=x", "markets?search=%00", f"markets?search={'a' * 201}"),
        *(f"decisions/recent?limit={bad}" for bad in (0, -1, 201, "x", "nan")),
        *(f"performance-data?{bad}" for bad in ("range=2y", f"cohort={'9' * 30}", "entrant=%00")),
    ]:
        name = path.partition("?")[2].partition("=")[0]
        assert refusal(client.get(f"/api/{path}")) == (400, "bad_parameter", name), path
