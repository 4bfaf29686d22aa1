from datetime import timedelta
from decimal import Decimal as D

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brier_cup.maths import kelly
from brier_cup.maths.odds import check_odds, devig, from_american, margin, payouts
from brier_cup.maths.probabilities import normalise
from brier_cup.maths.record import LockMove, beats_lock
from brier_cup.maths.scoring import brier, score_all, shrunken_skill, skill
from brier_cup.maths.verdict import compare_with_market, half_width
from tests.support.helpers import capture, needs_shared
from tests.support.records import THREE, at, question, three


@pytest.mark.parametrize(
    ("chances", "expected"), [((1, 0, 0), 0), ((0, 0, 1), 2), ((0.5, 0.3, 0.2), 0.38)]
)
def test_brier_runs_from_0_to_2(chances, expected):
    assert brier(three(*chances), "home") == pytest.approx(expected)


def test_skill_is_measured_from_the_coin_flip_and_shrunk():
    assert skill(2 / 3, 3) == pytest.approx(0)
    assert skill(0.25, 2) == 0.5
    assert shrunken_skill([1.0]) < shrunken_skill([0.2] * 30) == pytest.approx(0.15)


@pytest.mark.parametrize("chances", [(0.5, 0.3, 0.22), (0.5, 0.3, 0.18)])
def test_a_sum_within_two_points_is_rescaled(chances):
    assert float(sum(normalise(three(*chances), THREE).values())) == pytest.approx(1)


@pytest.mark.parametrize(
    "chances", [(0.5, 0.3, 0.221), (50, 30, 20), (1.1, -0.1, 0), ("NaN", 0.5, 0.5), (0, 0, 0)]
)
def test_anything_else_is_refused(chances):
    with pytest.raises(ValueError, match="probabilit"):
        normalise(three(*chances), THREE)


def test_american_odds():
    assert [from_american(D(price)) for price in ("+150", "-200", "100")] == [2.5, 1.5, 2]
    with pytest.raises(ValueError, match="not an American price"):
        from_american(D(0))


def test_a_line_prices_both_markets():
    odds = three(2, 3.2, 4)
    assert margin(odds) == D("0.0625")
    assert float(devig(odds, "regulation")["draw"]) == pytest.approx(0.3125 / 1.0625)
    assert {k: float(v) for k, v in payouts(odds, "advance").items()} == {"home": 1.5, "away": 3}


def test_a_slightly_negative_margin_is_a_line_but_nonsense_is_not():
    check_odds(three(2.02, 4, 4))
    with pytest.raises(ValueError, match="too far"):
        check_odds(three(9, 9, 9))


def test_the_lock_is_strict():
    moves = [LockMove(at(0), at(0), at(-60))]
    assert beats_lock(at(0) - timedelta(microseconds=1), moves)
    assert not beats_lock(at(0), moves)


def test_a_lock_that_slips_in_the_same_instant_does_not_rescue_a_late_forecast():
    moves = [LockMove(at(0), at(0), at(-60)), LockMove(at(60), at(60), at(5))]
    assert not beats_lock(at(5), moves)


@pytest.mark.parametrize(
    ("bankroll", "chances", "odds", "pick", "stake", "reason"),
    [
        (1000, (0.5, 0.25, 0.25), (2.2, 3, 3), "home", 20.8333, ""),
        (1000, (0.51, 0.25, 0.24), (2, 3, 3), None, 0, kelly.NO_EDGE),  # exactly 2%
        (1000, (0.2, 0.3, 0.5), (2, 4, 2.4), "draw", 16.6667, ""),  # tied with away
        (1000, (0.9, 0.05, 0.05), (2, 3, 3), "home", 100, ""),  # capped
        (20, (0.5, 0.25, 0.25), (2.2, 3, 3), None, 0, kelly.TOO_SMALL),
    ],
)
def test_quarter_kelly(bankroll, chances, odds, pick, stake, reason):
    bet = kelly.place(D(bankroll), three(*chances), three(*odds), "home")
    assert (bet.pick, bet.reason) == (pick, reason)
    assert float(bet.stake) == pytest.approx(stake, abs=1e-4)


def test_an_edge_of_exactly_two_percent_at_recurring_odds_is_no_bet():
    odds = {"home": from_american(D(-150)), "draw": D(4), "away": D(5)}
    assert kelly.place(D(1000), three(0.612, 0.2, 0.188), odds, "home").pick is None


def test_a_forecast_without_a_line_still_gets_a_ledger_row():
    [(_, bet)] = kelly.ledger(score_all([question(1, three(1, 0, 0), None, "home")])["me"])
    assert (bet.result, bet.reason, bet.bankroll_after) == ("no bet", kelly.NO_LINE, 1000)


weights = st.tuples(*[st.integers(1, 50)] * 3).map(lambda w: three(*(D(x) / sum(w) for x in w)))


@given(st.lists(st.tuples(weights, weights, st.sampled_from(THREE)), min_size=1, max_size=20))
def test_a_ledger_adds_up_and_never_risks_over_a_tenth(played):
    questions = [
        question(n, ours, {name: 1 / p for name, p in theirs.items()}, outcome)
        for n, (ours, theirs, outcome) in enumerate(played)
    ]
    bankroll = D(1000)
    for _, bet in kelly.ledger(score_all(reversed(questions))["me"]):
        assert 0 <= bet.stake <= bankroll * D("0.10")
        bankroll += bet.pnl
        assert bet.bankroll_after == bankroll


def test_the_confidence_sequence_is_wider_than_a_single_look():
    assert half_width(1, 500) == pytest.approx(0.1358, abs=1e-4)


@pytest.mark.parametrize(
    ("n", "outcome", "verdict"),
    [(29, "home", "undecided"), (60, "home", "ahead"), (60, "away", "behind")],
)
def test_a_verdict_needs_thirty_matches(n, outcome, verdict):
    played = [question(i, three(0.9, 0.05, 0.05), three(3, 3, 3), outcome) for i in range(n)]
    assert compare_with_market(score_all(played)["me"]).verdict == verdict


def test_questions_about_one_event_are_one_observation():
    played = [question(i, three(0.9, 0.05, 0.05), three(3, 3, 3), "home") for i in range(60)]
    for each in played:
        each.event = f"event {each.id % 3}"
    comparison = compare_with_market(score_all(played)["me"])
    assert (comparison.n, comparison.verdict) == (3, "undecided")


def test_long_shots_that_have_not_come_in_yet_prove_nothing():
    played = [question(i, three(0.999, 0.001, 0), three(1.01, 200, 200), "home") for i in range(60)]
    comparison = compare_with_market(score_all(played)["me"])
    assert comparison.gap < 0
    assert comparison.verdict == "undecided"


@needs_shared
class TestTheGoldenBankroll:
    @pytest.fixture
    def golden(self):
        return capture("forecasts/bankroll-golden.json")

    def test_ledger(self, golden):
        expected, questions = golden["ledger"]["rows"], []
        for n, row in enumerate(expected):
            # Only the backed outcome was published, so the others get odds that offer no edge.
            p, pick = D(str(row["prob"])), row["pick"]
            chances = dict.fromkeys(THREE, (1 - p) / 2) | {pick: p}
            odds = dict.fromkeys(THREE, D("1.01")) | {pick: D(str(row["odds"]))}
            questions.append(question(n, chances, odds, row["actual"]))
        ledger = kelly.ledger(score_all(questions)["me"])
        for (_, bet), row in zip(ledger, expected, strict=True):
            assert (bet.pick, bet.result) == (row["pick"], row["result"])
            for name in ("stake", "pnl", "bankroll_after"):
                assert round(float(getattr(bet, name)), 2) == row[name]

    def test_selection(self, golden):
        matches = golden["selection"]["matches"]
        for match in matches:
            fair = devig(three(*match["odds"]), "regulation").values()
            assert [float(p) for p in fair] == pytest.approx(match["market_probs"])
        for expected in golden["selection"]["entrants"].values():
            questions = [
                question(n, three(*row["probs"]), three(*matches[n]["odds"]), matches[n]["actual"])
                for n, row in enumerate(expected)
            ]
            found = [
                (bet.pick, round(float(bet.stake), 2), round(float(bet.bankroll_after), 2))
                for _, bet in kelly.ledger(score_all(questions)["me"])
            ]
            assert found == [(row["pick"], row["stake"], row["bankroll_after"]) for row in expected]

    def test_advance(self, golden):
        price = D(str(golden["advance"]["odds"]))
        odds = {"home": 1 / (1 - 1 / price), "away": price}
        for row in golden["advance"]["rows"]:
            p = D(str(row["prob"]))
            bet = kelly.place(
                D(str(row["bankroll_before"])), {"home": 1 - p, "away": p}, odds, "away"
            )
            assert float(bet.bankroll_after) == pytest.approx(row["bankroll_after"], abs=0.02)
