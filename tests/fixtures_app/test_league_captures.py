"""Real scoreboards of the US leagues, against an answer key that was worked out separately."""

from datetime import datetime, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from brier_cup.fixtures_app import competitions, sync
from brier_cup.fixtures_app.models import Fixture
from brier_cup.markets.espn_lines import read_line
from brier_cup.maths.odds import devig
from tests.support.cup import model
from tests.support.exports import exported
from tests.support.helpers import SHARED, by_entrant, capture, needs_shared, rows, run

pytestmark = [needs_shared, pytest.mark.django_db]

KEY = capture("espn/sports/expected.json")["files"] if SHARED.is_dir() else {}
BOARDS = [name for name in KEY if "summary" not in name]


def serve(espn, name, shift=timedelta(0)):
    espn.events = capture(f"espn/sports/{name}")["events"]
    for each in espn.events:
        each["date"] = (datetime.fromisoformat(each["date"]) + shift).isoformat()
    espn.leagues.add(league := KEY[name]["league"].split("/")[1])
    return league


def follow(espn, name):
    league = serve(espn, name)
    days = [datetime.fromisoformat(each["date"]) for each in espn.events]
    run("follow", league, "--months", *sync._filed_under(days, "%Y-%m"))
    run("settle")
    return {row["id"]: row for row in rows("matches", league)}


def assert_settled_as_in_key(name, found):
    for game in KEY[name]["events"]:
        row = found[game["id"]]
        assert (row["home"], row["away"], row["market"]) == (game["home"], game["away"], "winner")
        assert (row["winner"] or "unsettled") == game["winner"]
        assert row["void"] == (game["winner"] == "tie")
        if row["winner"]:
            assert f"{row['home_score']}-{row['away_score']}" == game["score"]


@pytest.mark.parametrize("name", BOARDS)
def test_each_game_settles_as_the_key_says(espn, name):
    found = follow(espn, name)
    assert {each.path for each in espn.requests} == {f"/{KEY[name]['league']}/scoreboard"}
    if "preseason" in name or "all-star" in name:
        assert not found
    else:
        assert len(found) == len(KEY[name]["events"])
        assert_settled_as_in_key(name, found)


@pytest.mark.parametrize("name", BOARDS)
def test_each_line_is_the_keys(name):
    sent = {each["id"]: each for each in capture(f"espn/sports/{name}")["events"]}
    for game in KEY[name]["events"]:
        odds = sent[game["id"]]["competitions"][0].get("odds")
        line = read_line(odds, in_play=False, market="winner")
        chance = line and float(devig(line[1], "winner")["home"])
        assert chance == pytest.approx(game["home_probability"], abs=1e-6)


def test_a_suspended_game_settles_when_it_is_finished(espn):
    assert follow(espn, "mlb-20250519.1-suspended.json.gz")["401695613"]["status"] == "suspended"
    assert follow(espn, "mlb-20250521.2-resumed.json.gz")["401695613"]["winner"]


def test_a_makeup_is_a_game_of_its_own(espn, client):
    follow(espn, "mlb-20250604.1-postponed.json.gz")
    found = follow(espn, "mlb-20250605.2-makeup.json.gz")
    first, makeup = found["401695827"], found["401778098"]
    assert (first["status"], first["winner"], first["home_score"]) == ("postponed", None, None)
    assert (makeup["status"], makeup["stage"]) == ("scheduled", "Doubleheader - Game 1")
    for show, there, absent in (("upcoming", makeup, first), ("results", first, makeup)):
        listed = client.get(reverse("matches"), {"competition": "mlb", "show": show}).text
        assert there["id"] in listed
        assert absent["id"] not in listed


@pytest.mark.parametrize(
    ("before", "after", "scored"),
    [
        ("nba-20251126.1-before.json.gz", "nba-20251126.2-after.json.gz", 4),
        ("nfl-2025-week13.1-before.json.gz", "nfl-2025-week13.2-after.json.gz", 4),
    ],
)
def test_from_follow_to_settle(espn, openrouter, tmp_path, before, after, scored):
    priced = [game for game in KEY[before]["events"] if game["line"]]
    first = min(datetime.fromisoformat(game["date"]) for game in priced)
    shift = timezone.now() + timedelta(minutes=10) - first
    league = serve(espn, before, shift)
    model()
    run("baselines", "seat", "baseline/elo")
    run("baselines", "seat", "baseline/dixon-coles")
    run("follow", league, "--window", 200)
    run("predict")
    assert len(openrouter.calls) == len(priced)
    assert not sync.sweep(competitions.find(league)).problems  # which shows that none had begun

    serve(espn, after, shift)
    run("sync_fixtures")
    run("settle")
    assert_settled_as_in_key(after, {row["id"]: row for row in rows("matches", league)})
    winners = {game["id"]: game["winner"] for game in KEY[after]["events"]}
    played = [game for game in priced if winners[game["id"]] != "unsettled"]
    home_won = [winners[game["id"]] == "home" for game in played]
    chances = {"market": [game["home_probability"] for game in played], "acme/one": [0.7] * scored}
    table = by_entrant("standings", league, "--by", "model")
    for entrant, stated in chances.items():
        brier = sum(2 * (p - won) ** 2 for p, won in zip(stated, home_won, strict=True)) / scored
        assert table[entrant]["brier"] == pytest.approx(brier, abs=1e-5)
    assert {slug: row["n"] for slug, row in table.items() if row["n"]} == dict.fromkeys(
        ("market", "acme/one", "baseline/elo"), scored
    )
    assert not Fixture.objects.filter(question__lines__in_play=True)
    assert exported(league, tmp_path).verdict() == "VERIFIED"
