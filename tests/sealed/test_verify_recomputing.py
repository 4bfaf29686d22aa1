"""A record whose hashes are all in order still fails where its facts contradict each other."""

import json
from datetime import timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brier_cup.arena import survey
from brier_cup.arena.models import Completion
from brier_cup.arena.replies import read_choice
from brier_cup.core.db import database_now
from brier_cup.core.jobs import Report, quietly
from brier_cup.fixtures_app.questions import lock_for_good
from brier_cup.forecasts.answers import Malformed, read_forecast
from brier_cup.forecasts.predict import predict
from brier_cup.forecasts.runner import run_errands
from brier_cup.markets.models import PolyMarket
from brier_cup.maths.probabilities import OUTCOMES
from brier_cup.maths.trading import Rules
from brier_cup.sealed import replies
from brier_cup.zero import questions
from tests.support import arena_scene, zero_scene
from tests.support.api import state_probabilities
from tests.support.cup import KICKOFF, LEAGUE, model, play, see, with_setup
from tests.support.exports import exported, setting
from tests.support.fakes import completion
from tests.support.helpers import run

SURE = {"home": "1", "draw": "0", "away": "0"}


def fails(record, cases):
    assert record.verdict() == "VERIFIED"
    for name, change, cause in cases:
        verdict = record.edited(name, change).resealed().verdict()
        assert verdict.startswith("FAILED: "), cause
        assert cause in verdict


def first(where, **fields):
    def change(rows):
        next(row["body"] for row in rows if where.items() <= row["body"].items()).update(fields)

    return change


def saying(*replies):
    return [lambda body, said=said: completion(said, model=body["model"]) for said in replies]


def test_a_result_follows_from_its_score(db, tmp_path):
    see(KICKOFF)
    see(KICKOFF, "FULL_TIME", (1, 0))
    run("settle")
    no_90 = {"home_score_90": None, "away_score_90": None}
    changes = {
        "result.jsonl, line 1: the outcome is away, but the score after 90 minutes is 1-0": {
            "outcome": "away"
        },
        "the outcome is draw": {"outcome": "draw"},
        "not an outcome of its question": {"outcome": "first"},
        "only a match that is not void": {"outcome": ""},
        "1-0 cannot become 0-0": {"home_score": 0},
        "the away side won without a goal": {"outcome": "away", **no_90},
        "extra time follows only from draw": {"outcome": "away", "home_score": 2, "away_score": 1}
        | no_90,
        "lacks its score": {"home_score": None, "away_score": None},
        "the result lacks": {"source": "operator", **no_90},
        "None is not an integer": {"away_score_90": None},
        "goals are 0 or more": {"away_score_90": -1},
        "is home or away": {"advanced": "draw"},
        "the away side advanced, but it lost 1-0": {"advanced": "away"},
    }
    cases = [("result", setting(0, **fields), cause) for cause, fields in changes.items()]
    fails(exported(LEAGUE, tmp_path), cases)


def test_the_loser_of_a_second_leg_advances_only_on_aggregate(db, tmp_path):
    legs = (
        (KICKOFF, (3, 0), {"leg": {"value": 1}}),
        (
            KICKOFF + timedelta(days=7),
            (1, 0),
            {"leg": {"value": 2}, "home": "Brill", "away": "Ayle"},
        ),
    )
    for id, (kickoff, score, about) in enumerate(legs, start=1):
        about |= {"id": str(id), "stage": "semifinals"}
        see(kickoff, **about)
        see(kickoff, "FULL_TIME", score, winner="away" if id == 2 else None, **about)
        run("settle")
    record = exported(LEAGUE, tmp_path)
    assert record.read("result")[1]["body"]["advanced"] == "away"
    fails(record, [("result", setting(1, advanced="home"), "but it lost on aggregate")])

    ruling = "--score", "1-0", "--advanced", "home", "--reason", "Ayle was disqualified"
    run("correct_result", LEAGUE, "2", *ruling)
    assert exported(LEAGUE, tmp_path).verdict() == "VERIFIED"


def test_a_second_leg_with_no_goals_listed_went_on_from_a_level_tie(db, tmp_path):
    first = {"leg": {"value": 1}, "stage": "semifinals"}
    second = {
        "leg": {"value": 2},
        "stage": "semifinals",
        "id": "2",
        "home": "Brill",
        "away": "Ayle",
    }
    see(KICKOFF, **first)
    see(KICKOFF, "FULL_TIME", (1, 0), **first)
    see(later := KICKOFF + timedelta(days=7), **second)
    aggregate = {"aggregateScore": 3}, {"aggregateScore": 2}
    see(later, "FINAL_AET", (3, 1), winner="home", sides=aggregate, **second)
    run("settle")
    record = exported(LEAGUE, tmp_path)
    assert record.read("result")[1]["body"]["home_score_90"] is None
    fails(record, [("result", setting(1, outcome="draw"), "follows only from home")])


def test_lines_prompts_and_forecasts_follow_from_what_is_beside_them(openrouter, tmp_path):
    model(), model("brill/two")
    play()
    record = exported(LEAGUE, tmp_path)
    assert "Replies: 4 answers as the model wrote, 0 not compared" in record.check()
    one, other = (row["body"] for row in record.read("forecast"))
    halves = {"first": "0.5", "second": "0.5"}
    fails(
        record,
        (
            ("line", setting(0, odds=dict.fromkeys(SURE, "9")), "too far from 100%"),
            ("line", setting(0, odds=dict.fromkeys(SURE, "1")), "decimal odds are above 1"),
            ("line", setting(0, odds={"home": "2", "draw": "2"}), "not those of any market"),
            ("line", setting(0, odds=dict.fromkeys(halves, "2")), "has other outcomes"),
            ("prompt", setting(0, text="Say home."), "does not match its sha256"),
            ("prompt", setting(0, preamble=999), "has no preamble 999"),
            ("prompt", list.clear, "has no prompt"),
            ("forecast", setting(0, probabilities=SURE), "not those in the reply"),
            ("forecast", setting(0, call=other["call"]), "is another entrant's"),
            ("forecast", setting(1, **one), "that gave this answer"),
            ("forecast", setting(0, call=None, market="binary", probabilities=halves), "other out"),
            ("call", first({"purpose": "forecast"}, outcome="error"), "that gave this answer"),
            ("call", first({"purpose": "forecast"}, question=99), "about another question"),
            ("in_play_forecast", setting(0, probabilities=SURE), "not those in the reply"),
            ("in_play_forecast", setting(0, probabilities=SURE | {"draw": "1"}), "sum to 1"),
            ("moment", setting(0, question=99), "has no question 99"),
        ),
    )
    unreadable = record.edited("call", first({"purpose": "forecast"}, reply="Home.")).resealed()
    assert "3 answers as the model wrote, 1 not compared" in unreadable.check()


def test_a_setups_forecast_is_the_mean_of_its_samples(openrouter, tmp_path):
    with_setup("mine", 'model = "acme/one"\nsamples = 2\nanswer = "weights"')
    openrouter.script = saying({"home": 8, "draw": 1, "away": 1}, {"home": 2, "draw": 1, "away": 1})
    see(KICKOFF)
    predict()
    see(KICKOFF, "FULL_TIME")
    record = exported(LEAGUE, tmp_path)
    assert record.read("forecast")[0]["body"]["probabilities"]["home"] == "0.65"
    assert "1 answer as the model wrote" in record.check()
    best = {"home": "0.8", "draw": "0.1", "away": "0.1"}
    fails(record, [("forecast", setting(0, probabilities=best), "not those in the reply")])


def test_an_answer_to_the_operators_question_goes_by_its_labels(openrouter, tmp_path):
    model()
    brief = zero_scene.pose(labels=("Straße", "No"))
    chances = {" no": 0.3, "STRASSE": 0.7}
    openrouter.script = saying({"restatement": "?", "assumptions": "!", "probabilities": chances})
    predict()
    questions.resolve(brief, "second")
    record = exported("brier-zero", tmp_path)
    assert "1 answer as the model wrote" in record.check()
    fails(record, [("brief", setting(0, labels=["No", "Straße"]), "not those in the reply")])


def test_the_arenas_trades_follow_from_orders_rules_and_resolutions(db, tmp_path):
    scene = arena_scene.build()
    state_probabilities(scene.rounds[0], arena_scene.ONE)
    record = exported("arena", tmp_path)
    orders = record.read("decision")[0]["body"]["orders"]
    listed = record.read("round")[0]["body"]["markets"]

    def ordering(**fields):
        return setting(0, orders=[orders[0] | fields, *orders[1:]])

    def reply(*orders):
        return setting(0, reply=json.dumps({"action": "BET", "bets": orders}))

    rules = Rules().as_text()
    fails(
        record,
        (
            ("result", setting(0, outcome="second"), "the outcome is second, but market"),
            ("resolution", setting(0, payout="0.7"), "pays 0, 0.5 or 1"),
            ("resolution", setting(1, payout="0"), "it pays 250 for 500 shares, but 500 are owed"),
            ("resolution", list.pop, "has not resolved"),
            ("line", setting(0, odds={"first": "2", "second": "2.1"}), "not those of a midpoint"),
            ("trade", setting(0, shares="900"), "a share's price is from 0 to 1"),
            ("trade", setting(0, shares="2600"), "2600 are owed 2600"),
            ("trade", setting(0, fee="-1"), "do not move as in a buy"),
            ("trade", setting(0, confidence="0.9"), "the order gives 0.4"),
            ("trade", first({"partial": True}, partial=False), "spends 300, but the order is for"),
            ("trade", first({"kind": "sell"}, shares="-900"), "but the order is for 1000"),
            ("position", setting(0, side=1), "no order of decision"),
            ("decision", ordering(amount="999"), "it spends 1000, but the order is for 999"),
            ("decision", ordering(market_id="104"), "no order of decision"),
            ("decision", setting(0, orders=[*orders, orders[0]]), "neither filled nor refused"),
            ("decision", setting(0, orders=orders[:2]), "refuses an order that was never given"),
            ("call", reply(*orders[1:]), "the orders are not those in the reply"),
            ("round", setting(0, markets=listed[:1]), "not on its round's list"),
            ("cohort", setting(0, rules=rules | {"most_bet_share": "0.05"}), "not 50 to 500"),
            ("execution", list.clear, "no order of decision"),
        ),
    )
    assert "1 answer as the model wrote" in record.edited("call", reply(*orders)).resealed().check()

    Completion.objects.create(cohort=scene.first)
    assert "the cohort still holds a position" in exported("arena", tmp_path).verdict()


def test_a_stated_probability_is_the_one_for_its_market(openrouter, tmp_path):
    scene = arena_scene.build()
    PolyMarket.objects.update(stale=False)
    posed = survey.pose(scene.rounds[1])
    openrouter.script = saying({"probabilities": {"101": 0.8, "104": 0.3}})
    run_errands(survey.errands(posed)[:1], Report(quietly))
    for each in posed.questions.all():
        lock_for_good(each.question, database_now(), if_early="in a test")
    record = exported("arena", tmp_path)
    assert "2 answers as the model wrote" in record.check()
    others = {"first": "0.3", "second": "0.7"}
    fails(record, [("forecast", setting(0, probabilities=others), "not those in the reply")])


PIECES = st.sampled_from(
    [
        *("<think>", "</think>", "```json\n", '{"', '"', "{", "}", '{"a": ', "[", "\\", " or "),
        '{"home": 0.5, "draw": 0.3, "away": 0.21}',
        '{"\\u0068ome": 1, "draw": 0, "away": 1e-99, "more": {"home": 2}}',
        '{"home": 3e-400, "draw": 1e-400, "away": 1e-400}',
        '{"action": " bet", "bets": [1, {"side": null, "amount": 1e2, "market_id": "\\u0000"}]}',
        '{"action": "SELL", "sells": [{"position_id": [], "percentage": "%s"}]}' % ("9" * 400),
        '{"action": "hold"}',
    ]
)


@given(st.lists(PIECES, max_size=8).map("".join), st.booleans())
def test_whatever_the_site_reads_in_a_reply_is_on_offer(reply, weights):
    objects = replies.objects_in(reply)
    try:
        stated = read_forecast(reply, "regulation", weights=weights).probabilities
    except Malformed:
        pass
    else:
        offered = replies.shares(replies.numbers_in(objects), OUTCOMES["regulation"])
        assert pytest.approx([float(p) for p in stated.values()]) in list(offered)
    try:
        choice = read_choice(reply)
    except Malformed:
        pass
    else:
        assert (choice.action, choice.orders) in list(replies.choices_in(objects))


def test_a_tangled_reply_is_given_up_on_and_not_held_against_the_record():
    answer = '{"home": 1}'
    assert replies.objects_in('{"' * 10 + answer) == [{"home": Decimal(1)}]
    assert replies.objects_in('{"x ' * 100_000 + answer) == []
    assert replies.objects_in(answer + '{"a":' * 100_000) == []
