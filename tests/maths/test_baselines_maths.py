"""Elo, Dixon-Coles and the pooled mean."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import permutations, product
from math import exp, factorial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brier_cup.maths import dixon_coles
from brier_cup.maths.averaging import pooled_mean, rounded
from brier_cup.maths.dixon_coles import Fit, Scores
from brier_cup.maths.elo import Elo
from brier_cup.maths.played import Played
from brier_cup.maths.probabilities import outcome_of

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def played(home, away, *goals, days_ago=1):
    return Played(NOW - timedelta(days=days_ago), home, away, outcome_of(*goals), goals)


def fit(matches):
    return Scores(matches).fit(NOW)


def score_chances(home, away, rho):
    """The model as its paper states it, cell by cell."""
    tau = {
        (0, 0): 1 - home * away * rho,
        (0, 1): 1 + home * rho,
        (1, 0): 1 + away * rho,
        (1, 1): 1 - rho,
    }
    return {
        (x, y): tau.get((x, y), 1)
        * (exp(-home) * home**x / factorial(x))
        * (exp(-away) * away**y / factorial(y))
        for x, y in product(range(15), repeat=2)
    }


def test_margins_are_the_corrected_score_table_summed_along_its_diagonals():
    table = score_chances(1.7, 0.9, -0.12)
    for margin, chance in dixon_coles.margins(1.7, 0.9, -0.12).items():
        expected = sum(p for (x, y), p in table.items() if x - y == margin)
        assert chance == pytest.approx(expected, abs=1e-8)
    assert dixon_coles.margins(1, 1, -0.1)[0] == pytest.approx(0.3356, abs=5e-5)
    assert min(dixon_coles.margins(6, 6, 0.25).values()) >= 0


def test_a_fit_recovers_the_league_that_made_its_scores():
    truth = Fit({0: (1.4, 0.7), 1: (1, 0.9), 2: (0.6, 1.4)}, (1, 1), (1.7, 1), -0.15, 0)
    rng, matches = np.random.default_rng(1), []
    for sides in permutations(range(3), 2):
        scores, chances = zip(
            *score_chances(*truth.expected_goals(*sides), -0.15).items(), strict=True
        )
        drawn = rng.choice(len(scores), 3000, p=np.array(chances) / sum(chances))
        matches += [played(*sides, *scores[each]) for each in drawn]
    found = fit(matches)
    assert found.rho == pytest.approx(truth.rho, abs=0.03)
    assert found.goals == pytest.approx(truth.goals, abs=0.04)
    for team, strengths in truth.strengths.items():
        assert found.strengths[team] == pytest.approx(strengths, abs=0.04)


def test_recent_matches_weigh_more_and_old_or_later_ones_nothing():
    matches = [played(0, 1, 0, 3, days_ago=600), played(1, 0, 3, 0, days_ago=600)] * 5
    matches += [played(0, 1, 3, 0), played(1, 0, 0, 3)] * 5
    found = fit(matches)
    assert found.regulation(0, 1)["home"] > found.regulation(1, 0)["home"] + 0.3
    ancient, later = played(0, 1, 0, 6, days_ago=1501), played(0, 1, 0, 6, days_ago=0)
    assert fit([ancient, *matches, later]) == found


def test_a_freak_score_is_a_heavy_defeat_and_an_unknown_one_is_left_out():
    assert fit([played(0, 1, 149, 0)]) == fit([played(0, 1, 6, 0)])
    assert fit([replace(played(0, 1, 1, 1), goals=None)]) == fit([])


def test_a_side_that_turns_up_after_the_first_season_starts_weaker():
    matches = [played(0, 1, 1, 1, days_ago=400), played(1, 0, 1, 1, days_ago=400)]
    elo = Elo()
    elo.learn(matches)
    assert elo.regulation(0, 9, NOW)["home"] > elo.regulation(0, 1, NOW)["home"] + 0.05
    assert fit(matches).regulation(0, 9)["home"] > fit(matches).regulation(0, 1)["home"] + 0.05


def test_elo_follows_davidsons_formula_and_its_update():
    elo = Elo(home_advantage=0)
    assert elo.regulation(0, 1, NOW)["draw"] == pytest.approx(0.75 / 2.75)
    elo.learn([played(0, 1, 1, 0)])
    assert elo.ratings == pytest.approx({0: 1540, 1: 1460})
    assert elo.home_advantage == pytest.approx(0.5)
    assert elo.draw_weight < 0.75

    stronger = Elo({0: 1900, 1: 1500}, home_advantage=0)
    chances = stronger.regulation(0, 1, NOW)
    assert chances["home"] / chances["away"] == pytest.approx(10)
    assert stronger.advance(0, 1, NOW)["home"] == pytest.approx(10 / 11)


def test_a_first_legs_lead_counts_for_whoever_has_it():
    even = Fit({}, (1, 1), (1.3, 1.3), -0.05, 0)
    for advance in (even.advance, partial(Elo(home_advantage=0).advance, at=NOW)):
        through = [advance(0, 1, lead=lead)["home"] for lead in (-99, -2, -1, 0, 1, 2, 99)]
        assert through == sorted(set(through))
        assert through == pytest.approx([1 - each for each in reversed(through)], abs=1e-9)
        assert 0.7 < through[4] < 0.8


teams, goals = st.integers(0, 7), st.sampled_from([0, 0, 1, 1, 2, 5, 200])


@given(st.lists(st.tuples(teams, teams, goals, goals, st.integers(1, 2000))), st.integers(-9, 9))
def test_any_history_gives_sound_probabilities(history, lead):
    """None at all, groups that never met, sides that never scored, and a side never seen."""
    history = sorted(history, key=lambda each: -each[-1])
    matches = [played(*match, days_ago=age) for *match, age in history if match[0] != match[1]]
    found, elo = fit(matches), Elo()
    elo.learn(matches)
    for sides in ((0, 1), (7, 8)):
        for chances in (
            *(found.regulation(*sides), found.advance(*sides, lead)),
            *(elo.regulation(*sides, NOW), elo.advance(*sides, NOW, lead)),
        ):
            assert min(chances.values()) >= 0
            assert sum(chances.values()) == pytest.approx(1)
            assert min(rounded(chances).values()) > 0
            assert sum(rounded(chances).values()) == 1


def test_the_pool_is_the_mean():
    said = [{"home": Decimal(p), "away": 1 - Decimal(p)} for p in ("0.6", "0.2")]
    assert pooled_mean(said) == {"home": Decimal("0.4"), "away": Decimal("0.6")}
