import csv
import time

import pytest
from django.core.management import CommandError

from brier_cup.settlement.models import Result
from tests.support.cup import KICKOFF, LEAGUE, forecast, match, model, see
from tests.support.helpers import by_entrant, in_hours, rows, run

pytestmark = pytest.mark.django_db


def finish(score=(1, 0), status="FULL_TIME", **kwargs):
    time.sleep(0.002)  # SQLite's clock ticks in milliseconds, and the lock is strict
    see(KICKOFF, status, score, **kwargs)
    run("settle")


def board():
    standing, bank = (by_entrant(name, LEAGUE)["acme/one"] for name in ("standings", "bankroll"))
    return standing["n"], standing["brier"] and round(standing["brier"], 4), bank["bankroll"]


def test_a_correction_moves_every_score_and_bankroll():
    forecast(see(KICKOFF), 0.6, 0.25, 0.15)
    finish((1, 0))
    assert board() == (1, 0.245, 1050)
    finish((1, 1))
    assert board() == (1, 0.945, 950)
    assert "The feed changed its result" in match()["note"]

    run("correct_result", LEAGUE, "1", "--void", "--reason", "Replayed by order of the league")
    assert board() == (0, None, 1000)
    run("correct_result", LEAGUE, "1", "--score", "2-0", "--reason", "Appeal upheld")
    finish((1, 1))
    assert board() == (1, 0.245, 1050)
    assert [each.outcome for each in Result.objects.order_by("id")] == ["home", "draw", "", "home"]


def test_a_result_survives_a_flap_but_not_an_abandonment():
    forecast(see(KICKOFF), 0.6, 0.25, 0.15)
    for status in ("FULL_TIME", "SECOND_HALF", "SCHEDULED", "FULL_TIME"):
        finish(status=status)
    assert Result.objects.count() == 1
    finish(status="ABANDONED")
    assert board() == (0, None, 1000)
    finish()
    assert board() == (1, 0.245, 1050)


def test_a_result_is_voided_when_the_feed_swaps_a_side_afterwards():
    forecast(see(KICKOFF), 0.6, 0.25, 0.15)
    finish()
    finish(away="Corve")
    assert (board(), match()["result_90"]) == ((0, None, 1000), "home")


def test_a_ruling_stands_again_when_the_feed_swaps_the_side_back():
    finish()
    run("correct_result", LEAGUE, "1", "--score", "0-3", "--reason", "Ineligible player")
    finish(away="Corve")
    finish()
    assert match()["result_90"] == "away"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["1", "--score", "1-0", "--reason", "x"], "say which side advanced"),
        (["1", "--score", "1-1", "--final-score", "0-1", "--reason", "x"], "cannot fall"),
        (["1", "--void", "--reason", " "], "needs a reason"),
        (["1", "--score", "0-3", "--advanced", "home", "--reason", "x"], "cannot have advanced"),
        (["league", "--score", "1-0", "--advanced", "home", "--reason", "x"], "no side advances"),
        (["league", "--score", "1-0", "--reason", "x"], "has not kicked off"),
        (["2", "--void", "--reason", "x"], "no match '2'"),
    ],
)
def test_a_bad_ruling_is_refused(args, cause):
    see(KICKOFF, stage="final"), see(KICKOFF, id="league")
    with pytest.raises(CommandError, match=cause):
        run("correct_result", LEAGUE, *args)
    assert not Result.objects.exists()


def test_a_forecast_settles_in_the_market_that_it_priced():
    final = see(KICKOFF, stage="final", odds=("+100", "+300", "+300"))
    forecast(final, 0.8, 0.2, by="both/model")
    forecast(final, 0.5, 0.3, 0.2, by="both/model")
    forecast(final, 0.5, 0.3, 0.2, by="ninety/model")
    finish((2, 1), "FINAL_AET", stage="final", winner="home")

    found = by_entrant("standings", LEAGUE)
    assert {name: round(row["brier"], 4) for name, row in found.items()} == {
        "both/model": 0.08,
        "market": 0.2222,
        "ninety/model": 0.78,
    }
    assert found["ninety/model"]["vs_market"]["gap"] == pytest.approx(0.78 - 0.875)
    [bet] = by_entrant("bankroll", LEAGUE)["both/model"]["ledger"]
    assert (bet["pick"], bet["odds"], bet["stake"], bet["pnl"]) == ("home", 1.5, 100, 50)


@pytest.mark.parametrize(("first_leg", "compared"), [((1, 1), 1), ((5, 0), 0), (None, 0)])
def test_a_line_prices_a_second_leg_only_if_the_first_was_level(first_leg, compared):
    if first_leg:
        see(
            in_hours(-99),
            "FULL_TIME",
            first_leg,
            id="0",
            home="Brill",
            away="Ayle",
            leg={"value": 1},
        )
    forecast(see(KICKOFF, leg={"value": 2}), 0.05, 0.95)
    finish((0, 1), leg={"value": 2}, winner="away")
    found = by_entrant("standings", LEAGUE)
    assert (found["acme/one"]["n"], found["market"]["n"]) == (1, 1)
    assert found["acme/one"]["vs_market"]["n"] == compared
    assert by_entrant("bankroll", LEAGUE)["acme/one"]["bets"] == compared


def test_rank_is_by_shrunken_skill_with_the_unscored_last():
    model("idle/model")
    for n in range(5):
        fixture = see(KICKOFF, id=str(n), odds=None)
        forecast(fixture, 0.6, 0.2, 0.2, by="steady/model")
        forecast(fixture, 0.1, 0.1, 0.8, by="wrong/model")
        if n == 0:
            forecast(fixture, 1, 0, 0, by="lucky/model")
        finish(id=str(n))
    found = [(row["rank"], row["entrant"]) for row in rows("standings", LEAGUE)]
    order = ["steady/model", "lucky/model", "wrong/model", "idle/model", "market"]
    assert found == list(enumerate(order, start=1))


def test_a_lab_folds_its_members_and_the_seat_holder_at_the_lock_counts():
    before, across = see(KICKOFF, id="before"), see(KICKOFF, id="across")
    forecast(before, 1, 0, 0)
    forecast(across, 1, 0, 0)
    finish(id="before")
    run("roster", "substitute", "acme/one", "acme/two")
    forecast(across, 0, 0, 1, by="acme/two")
    finish(id="across")
    run("roster", "substitute", "acme/two", "acme/one")

    lab = by_entrant("standings", LEAGUE)["acme/one"]
    assert (lab["n"], lab["brier"], lab["members"]) == (2, 1, ["acme/two", "acme/one"])
    models = by_entrant("standings", LEAGUE, "--by", "model")
    assert [(models[slug]["n"], models[slug]["brier"]) for slug in lab["members"]] == [
        (1, 2),
        (2, 0),
    ]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["add", "acme/two", "--lab", " ACME"], "one seat, held by acme/one"),
        (["add", "acme/one", "--lab", "Other"], "already on the roster"),
        (["add", "other/model:free", "--lab", "Other"], "not one fixed"),
        (["add", "other/model:ONLINE:nitro", "--lab", "Other"], "not one fixed"),
        (["add", "reference/random", "--lab", "Other"], "kept for the Arena"),
        (["add", "market", "--lab", "Other"], "not an OpenRouter slug"),
        (["retire", "nobody/here"], "not on the active roster"),
        (["substitute", "acme/one", "~acme/latest"], "not one fixed"),
    ],
)
def test_a_refused_roster_change_changes_nothing(args, cause):
    model()
    with pytest.raises(CommandError, match=cause):
        run("roster", *args)
    assert [(row["slug"], row["status"]) for row in rows("roster", "list")] == [
        ("acme/one", "active")
    ]


def test_feed_text_stays_text_in_tables_spreadsheets_and_pages(client):
    see(KICKOFF, "FIRST_HALF", home="=1+1", away="[red]<b>\x1b[2J")
    [row] = csv.DictReader(run("matches", LEAGUE, "--csv").splitlines())
    assert row["home"] == "'=1+1"
    assert "[red]<b>\ufffd[2J" in run("matches", LEAGUE)
    assert "[red]&lt;b&gt;" in client.get("/").text


def test_an_unknown_competition_is_named():
    see(KICKOFF)
    with pytest.raises(CommandError, match=r"no competition 'nope'\. Known: test\.1"):
        run("standings", "nope")
