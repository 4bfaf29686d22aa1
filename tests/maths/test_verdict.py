import json
import subprocess
import sys
from dataclasses import asdict, replace
from decimal import Decimal as D
from math import log

import numpy as np
import pytest

from brier_cup import analysis
from brier_cup.maths import blend, calibration, kelly, luck, simulation, verdict
from brier_cup.maths.record import Entry, Quote, Ruling
from brier_cup.maths.scoring import log_score, rps, score_all
from tests.support.records import THREE, at, question, three

DAY = 24 * 60
EVEN = three(3, 3, 3)


def scored(questions):
    return score_all(questions).get("me", [])


def season(n, seed=1):
    """Rounded, so that probabilities tie."""
    random = np.random.default_rng(seed)
    ours = (random.multinomial(17, [0.45, 0.25, 0.3], n) + 1) / 20
    theirs = random.dirichlet([9, 5, 6], n)
    outcomes = [random.choice(3, p=p) for p in (ours + theirs) / 2]
    questions = [
        question(i * DAY, three(*ours[i]), three(*1 / theirs[i]), THREE[outcomes[i]])
        for i in range(n)
    ]
    return ours, theirs, outcomes, questions


def tie(number):
    played = question(number, None, three(2, 4, 4), "draw")
    played.entries = [Entry(number, "me", "advance", {"home": D("0.8"), "away": D("0.2")}, at(-1))]
    played.ruling = Ruling("draw", "home")
    return played


def test_log_score_and_rps_by_hand():
    [score] = scored([question(1, three(0.5, 0.3, 0.2), None, "home")])
    assert (score.log_score, score.rps) == pytest.approx((log(2), 0.145))
    assert log_score(three(1, 0, 0), "away") == pytest.approx(13.8155, abs=1e-4)
    assert [rps({"draw": 0, "away": 0, "home": 1}, name) for name in THREE] == [0, 0.5, 1]
    [score] = scored([tie(1)])
    assert score.rps == pytest.approx(score.brier / 2)


def test_scores_agree_with_scikit_learn():
    # It takes seconds to import, which at the top every worker would spend on collecting.
    from sklearn.metrics import brier_score_loss, log_loss

    ours, _, outcomes, questions = season(200)
    found = analysis.scores(ours, outcomes)
    assert np.mean(found.brier) == pytest.approx(brier_score_loss(outcomes, ours))
    assert np.mean(found.log_score) == pytest.approx(log_loss(outcomes, ours))
    steps = [
        brier_score_loss(np.array(outcomes) <= k, ours[:, : k + 1].sum(axis=1)) for k in (0, 1)
    ]
    assert np.mean(found.rps) == pytest.approx(np.mean(steps))
    assert [each.rps for each in scored(questions)] == pytest.approx(found.rps)


def test_calibration_agrees_with_scikit_learn():
    from sklearn.isotonic import IsotonicRegression
    from sklearn.metrics import brier_score_loss

    ours, _, outcomes, questions = season(300)
    said, happened = ours.ravel(), np.eye(3)[outcomes].ravel()
    fitted = IsotonicRegression().fit_transform(said, happened)
    found = calibration.reliability(scored(questions))
    steps = np.repeat([p.observed for p in found.points], [p.count for p in found.points])
    assert steps == pytest.approx(np.sort(fitted))
    stated, best, base = (
        3 * brier_score_loss(happened, p) for p in (said, fitted, np.full(900, 1 / 3))
    )
    assert (found.miscalibration, found.discrimination, found.uncertainty) == pytest.approx(
        (stated - best, base - best, base)
    )


def test_calibration_by_hand():
    found = analysis.reliability([0.8] * 4, [True, True, True, False])
    assert [(p.low, p.observed, p.count) for p in found.points] == [(0.2, 0.25, 4), (0.8, 0.75, 4)]
    assert (found.miscalibration, found.discrimination) == pytest.approx((0.005, 0.125))


def test_the_decomposition_adds_up_over_mixed_markets():
    scores = scored([*season(20)[3], tie(1), tie(2)])
    found = calibration.reliability(scores)
    assert found.miscalibration - found.discrimination + found.uncertainty == pytest.approx(
        np.mean([each.brier for each in scores])
    )


@pytest.mark.parametrize("questions", [[], [tie(1)], [tie(1), *season(2)[3]]])
def test_every_measure_of_a_tiny_record_fits_in_json(questions):
    scores = scored(questions)
    for found in (
        verdict.compare_with_market_then(scores),
        verdict.head_to_head(scores, scores),
        calibration.reliability(scores),
        blend.walk_forward(scores),
        luck.bankroll_range(kelly.ledger(scores)),
    ):
        json.dumps(asdict(found), allow_nan=False)


@pytest.mark.parametrize(
    ("quotes", "gap"),
    [
        ([((2, 4, 4), -1, False), (EVEN.values(), 0, False)], 0.38 - 0.375),
        ([((2, 4, 4), -60, True), (EVEN.values(), -2, False)], 0.38 - 0.375),
        ([((2, 4, 4), -600, True), (EVEN.values(), -2, False)], 0.38 - 2 / 3),
        ([((2, 4, 4), 0, False)], None),
    ],
)
def test_the_line_then_is_the_leading_quote_when_the_forecast_was_made(quotes, gap):
    played = question(9, three(0.5, 0.3, 0.2), None, "home")
    played.quotes = [
        Quote(n, three(*odds), "book", at(minute), preferred=preferred)
        for n, (odds, minute, preferred) in enumerate(quotes)
    ]
    assert verdict.compare_with_market_then(scored([played])).gap == pytest.approx(gap)


def test_head_to_head_needs_the_same_question_and_market():
    a = scored([question(n, three(0.5, 0.3, 0.2), None, "home") for n in (1, 2, 3)])
    b = scored([question(1, three(0.4, 0.3, 0.3), None, "home"), tie(2)])
    assert (verdict.head_to_head(a, b).n, verdict.head_to_head(a, b).gap) == pytest.approx(
        (1, -0.16)
    )
    assert verdict.head_to_head(b, a).gap == pytest.approx(0.16)


def test_every_route_to_a_comparison_agrees():
    ours, theirs, outcomes, questions = season(80)
    for n, each in enumerate(questions):
        each.event = f"event {n // 2}"
    scores = score_all(questions)
    expected = verdict.compare_with_market(scores["me"])
    assert expected.n == 40
    assert verdict.head_to_head(scores["me"], scores["market"]) == expected
    found = analysis.compare(ours, theirs, outcomes, np.arange(80) // 2)
    assert asdict(found) == pytest.approx(asdict(expected))


def test_matches_needed_is_the_first_count_that_would_decide():
    undecided = verdict.Comparison(100, -0.02, deviation=0.15)
    more = verdict.matches_needed(undecided)
    assert verdict.half_width(0.15, 100 + more) < 0.02 <= verdict.half_width(0.15, 99 + more)
    assert more == pytest.approx(400, abs=30)
    assert verdict.matches_needed(replace(undecided, alpha=0.005)) > more
    assert verdict.matches_needed(replace(undecided, n=10, gap=1)) == 20
    for change in ({"gap": 0}, {"gap": 1e-4}, {"verdict": "ahead"}, {"deviation": None}):
        assert verdict.matches_needed(replace(undecided, **change)) is None


def test_the_blend_by_hand():
    found = analysis.blend([0.8] * 6, [0.4] * 6, [1, 1, 1, 0, 0, 1])
    assert found.weights == pytest.approx([0, 1, 1, 1, 0.875, 0.5])
    assert found.brier == pytest.approx((0.72 + 0.08 + 0.08 + 1.28 + 1.125 + 0.32) / 6)
    assert analysis.blend([0.8] * 3, [0.4] * 3, [1] * 3, lag=1).weights == (0, 0, 1)


def test_changing_the_future_leaves_earlier_weights_alone():
    ours, theirs, outcomes, questions = season(120)
    before = blend.walk_forward(scored(questions)).weights
    assert before == pytest.approx(analysis.blend(ours, theirs, outcomes).weights)
    for each in questions[60:]:
        each.ruling = Ruling("draw")
    after = blend.walk_forward(scored(questions)).weights
    assert after[:61] == before[:61]
    assert after[61:] != before[61:]


@pytest.mark.parametrize(
    ("minutes", "event", "weight"), [(239, "", 0), (240, "", 1), (DAY, "same", 0)]
)
def test_a_blend_learns_only_from_other_events_that_have_finished(minutes, event, weight):
    played = [question(n, three(0.8, 0.1, 0.1), EVEN, "home") for n in (0, minutes)]
    for each in played:
        each.event = event
    assert blend.walk_forward(scored(played)).weights == (0, weight)


def test_a_blend_leaves_out_questions_that_may_resolve_long_after_their_lock():
    [score] = scored([tie(1)])
    assert blend.walk_forward([replace(score, market="binary")]).n == 0


def test_luck_by_hand():
    def bets(wins, n):
        results = ["home"] * wins + ["away"] * (n - wins)
        chances, odds = three(0.9, 0.05, 0.05), three(2, 4, 4)
        return kelly.ledger(scored(question(i, chances, odds, o) for i, o in enumerate(results)))

    one = luck.bankroll_range(bets(1, 1))
    assert (one.low, one.high, one.actual) == pytest.approx((900, 1100, 1100))
    assert one.percentile == pytest.approx(0.75, abs=0.02)

    # Of 12 fair tosses, the 5%, 50% and 95% points are 3, 6 and 9 wins.
    found = luck.bankroll_range(bets(6, 12))
    assert (found.low, found.median, found.high) == pytest.approx(
        [1000 * 1.1**wins * 0.9 ** (12 - wins) for wins in (3, 6, 9)]
    )
    assert found.percentile == pytest.approx(0.5, abs=0.03)
    assert found == luck.bankroll_range(bets(6, 12))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"probabilities": [[50, 50]]}, r"probabilities\[0\] holds 50"),
        ({"probabilities": [float("nan")]}, "holds nan"),
        ({"probabilities": [None]}, "not a number"),
        ({"probabilities": [[0.5, 0.4]]}, "sums to 0.9"),
        ({"probabilities": [[1]]}, "at least two"),
        ({"probabilities": 0.5}, "list or an array"),
        ({"rival": [0.5, 0.5]}, "rival has 2 rows"),
        ({"rival": [[0.5, 0.3, 0.2]]}, "rival has 3"),
        *(({"outcomes": [bad]}, "not a column") for bad in (2, -1, 0.5, "home", None, [0, 1])),
        ({"events": [float("nan")]}, "not a label"),
        ({"alpha": 5}, "alpha"),
    ],
)
def test_the_notebook_api_refuses_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        analysis.compare(**{"probabilities": [0.6], "rival": [0.5], "outcomes": [1], **change})


def test_the_notebook_api_imports_no_django():
    check = "import sys, brier_cup.analysis; sys.exit('django' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def named(scenario):
    return scenario.name


@pytest.mark.parametrize("scenario", simulation.SCENARIOS, ids=named)
def test_the_simulation_gives_the_bounds_that_the_product_does(scenario):
    random, size = np.random.default_rng(3), scenario.per_event
    world = scenario.draw(random, (1, 300 // size, size))
    outcomes = simulation.play(random, world.truth)
    seen = simulation.look(world, outcomes)
    ours, theirs = (each.reshape(-1, 300).T for each in (world.ours, world.theirs))
    for n in (7, 31, 148, 300):
        found = analysis.compare(ours[:n], theirs[:n], outcomes.ravel()[:n], np.arange(n) // size)
        for name in ("n", "gap", "se", "low", "high"):
            assert getattr(seen, name)[0, n - 1] == pytest.approx(getattr(found, name))


@pytest.mark.parametrize("scenario", simulation.SCENARIOS, ids=named)
def test_a_scenario_has_the_gap_that_it_claims(scenario):
    world = scenario.draw(np.random.default_rng(4), (50, 2000, 1))
    expected = (world.ours - world.truth) ** 2 - (world.theirs - world.truth) ** 2
    assert expected.sum(axis=0).mean() == pytest.approx(scenario.gap, abs=3e-4)


@pytest.mark.parametrize("scenario", simulation.NULLS, ids=named)
def test_equals_rarely_get_a_verdict_however_often_one_looks(scenario):
    rates = simulation.simulate(scenario, runs=600)
    assert rates.sequence <= 0.05
    assert rates.ordinary > 0.25


def test_a_true_gap_is_found():
    assert simulation.simulate(simulation.EXACT_LINE, runs=600).sequence >= 0.95
