"""The early read on invented lines, under a look after every match."""

import numpy as np
import pytest

from brier_cup.maths import closing, moving_lines, simulation
from brier_cup.maths.simulation import INFORMED, MARGINS, UNINFORMED, first_ahead

DRIFT, LONG_DRIFT, WOBBLE, _, COLLAPSE = UNINFORMED


def named(betting):
    return betting.name


def share_ahead(betting, margin=0.0):
    return np.isfinite(first_ahead(betting, margin, runs=200)).mean()


@pytest.mark.parametrize("margin", MARGINS)
@pytest.mark.parametrize("betting", [*UNINFORMED, INFORMED], ids=named)
def test_the_simulation_gives_the_bounds_that_the_product_does(betting, margin):
    moves = betting.draw(np.random.default_rng(3), 2, 600)
    seen = simulation.look_early(moves, margin)
    ours, entry, last = (each[:, 1].T for each in (moves.ours, moves.entry, moves.closing))
    worth = closing.values(ours, 1 / entry / (1 + margin), last)
    for n in (31, 148, 600):
        found = closing.conclude(worth[:n], np.arange(n))
        assert [each[1, n - 1] for each in seen] == pytest.approx([found.n, found.low, found.high])


@pytest.mark.parametrize("betting", [DRIFT, LONG_DRIFT, COLLAPSE], ids=named)
def test_a_line_that_is_always_right_gives_nothing_away(betting):
    moves = betting.draw(np.random.default_rng(4), 100)
    assert (moves.closing[0] / moves.entry[0]).mean() == pytest.approx(1, abs=3e-3)


def test_the_informed_entrant_knows_a_quarter_of_the_move():
    moves = INFORMED.draw(np.random.default_rng(4), 50)
    known, whole = (((each - moves.entry) ** 2).sum() for each in (moves.ours, moves.closing))
    assert known / whole == pytest.approx(0.25, abs=0.01)
    assert whole / (moves.entry * (1 - moves.entry)).sum() == pytest.approx(
        moving_lines.LEARNED, rel=0.02
    )


@pytest.mark.parametrize("margin", MARGINS)
@pytest.mark.parametrize("betting", UNINFORMED, ids=named)
def test_no_information_is_rarely_ahead_however_often_one_looks(betting, margin):
    assert share_ahead(betting, margin) <= 0.05


@pytest.mark.parametrize(
    ("betting", "guard", "without"),
    [
        (WOBBLE, "wobbles", np.zeros_like),
        (COLLAPSE, "deviation", lambda squares, n: np.sqrt(np.maximum(squares, 0) / (n - 1))),
    ],
    ids=["allowance", "floor"],
)
def test_each_guard_is_needed(monkeypatch, betting, guard, without):
    monkeypatch.setattr(closing, guard, without)
    assert share_ahead(betting) > 0.1


def test_a_wobble_up_and_down_is_allowed_for_exactly():
    assert closing.wobbles(np.array([0.25, -0.2])).mean() == pytest.approx(0.025)


@pytest.mark.parametrize("margin", MARGINS)
def test_information_is_found_long_before_the_brier_gap_finds_it(margin):
    assert np.quantile(first_ahead(INFORMED, margin, runs=200), 0.95) < 600
    assert simulation.matches_by_brier() > 10_000
