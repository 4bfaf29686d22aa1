"""Skill against cost."""

import pytest

from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.worth import Worth, price
from tests.support.early_scene import AWAY, HOME, build, charge
from tests.support.helpers import words
from tests.support.pages import sheet

pytestmark = pytest.mark.django_db


def worth():
    return Worth(Scope.from_query({}))


def test_a_forecasts_cost_counts_failures_but_not_play_or_what_is_unknown(client, tmp_path):
    build(tmp_path, 6, Owl=HOME, Crow=AWAY)
    assert 'id="worth"' not in client.get("/").text
    charge("Owl", "0.002")
    charge("Owl", "0.003", first=1, outcome="malformed")
    charge("Owl", "5", purpose="in_play")
    charge("Crow", None)
    costs = {row["name"]: row["cost_per_forecast_usd"] for row in sheet(client, "/?csv=cost")}
    assert (float(costs["Owl"]), costs["Crow"]) == (pytest.approx(0.003), "")
    said = words(client.get("/"))
    assert "Owl costs $0.0030 a forecast, and there is no other model" in said
    assert "Left out: 1 entrant with no known cost." in said


@pytest.mark.parametrize(
    ("owl", "crow", "crow_says", "said"),
    [
        ("0", "0.01", AWAY, "Owl is the best buy so far"),
        ("0.01", "0", "0.45,0.3,0.25", "Owl scores best, at $0.010 a forecast, but has not proved"),
        ("0.01", "0.001", "0.05,0.9,0.05", "Owl is worth its price so far"),
    ],
)
def test_the_dearer_model_must_beat_the_cheaper(tmp_path, owl, crow, crow_says, said):
    build(tmp_path, scores=("1,0", "1,0", "0,1", "1,0", "1,1"), Owl=HOME, Crow=crow_says)
    charge("Owl", owl)
    charge("Crow", crow)
    found = worth()
    assert found.sentence.startswith(said)
    dots = {each.name: each.end for each in found.chart.curves}
    assert dots["Owl"][1] < dots["Crow"][1]
    assert (dots["Owl"][0] < dots["Crow"][0]) == (float(owl) < float(crow))


def test_beating_only_the_cheapest_is_not_enough(tmp_path):
    field = {"Owl": HOME, "Wren": "0.45,0.3,0.25", "Crow": "0.05,0.9,0.05"}
    build(tmp_path, scores=("1,0", "1,0", "0,1", "1,0", "1,1"), **field)
    for name, cost in zip(field, ("0.1", "0.01", "0.001"), strict=True):
        charge(name, cost)
    assert "has not proved worth more than Wren, which costs $0.010" in worth().sentence


def test_a_likely_leak_is_never_worth_its_price(tmp_path):
    build(tmp_path, 60, scores=("1,0",), Seer="0.98,0.01,0.01", Crow=AWAY)
    charge("Seer", "0.001")
    charge("Crow", "0.01")
    assert [each.name for each in worth().offers] == ["Crow"]
    assert "Left out: 1 entrant in doubt." in worth().notes


def test_prices_keep_two_figures():
    shown = [price(each) for each in (0, 0.000042, 0.5, 12)]
    assert shown == ["nothing", "$0.000042", "$0.50", "$12.00"]
