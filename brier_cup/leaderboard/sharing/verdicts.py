"""When the leaderboard's verdicts changed, worked back from its scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt

import numpy as np

from brier_cup.maths.board import Board, Placing, priced
from brier_cup.maths.columns import Array
from brier_cup.maths.record import MARKET
from brier_cup.maths.verdict import Comparison, official


@dataclass(frozen=True)
class Change:
    entrant: str
    question: int
    """Whose result brought it."""
    before: Comparison
    after: Comparison


def _running(standing: Placing, steps: Array, count: int) -> Iterator[Comparison]:
    """What `conclude` would find at each step, from running sums. A match is its own event."""
    rows = priced(standing.scores)
    gaps, ours, theirs = rows["versus"].T
    parts = None, gaps, gaps**2, ours**2, theirs**2
    step = steps[rows["question"]]
    sums = (np.bincount(step, each, minlength=count).cumsum().tolist() for each in parts)
    for n, total, squares, *floors in zip(*sums, strict=True):
        if n < 2:
            yield Comparison(n, total if n else None)
            continue
        variance = max(squares - total**2 / n, 0) / (n - 1)
        deviation = sqrt(max(variance, max(floors) / n))
        yield Comparison(n, total / n, sqrt(variance / n), deviation=deviation)


def _entrants(board: Board, steps: Array, count: int) -> list[int]:
    """What `Board.entrants` was at each step."""
    gapped = (priced(board.scores(slug))["question"] for slug in board.members if slug != MARKET)
    joined = [steps[questions].min() for questions in gapped if len(questions)]
    return [int(each) for each in np.bincount(joined, minlength=count).cumsum()]


def changes(board: Board, latest: Sequence[int], *, by_lab: bool) -> Iterator[Change]:
    """Those that the `latest` questions brought, which are given in the order of their results."""
    steps = np.zeros(len(board.within), int)  # every earlier question is in step 0
    steps[list(latest)] = range(1, len(latest) + 1)
    entrants = _entrants(board, steps, len(latest) + 1)
    for standing in board.standings(by_lab=by_lab):
        if standing.vs_market:
            history = map(official, _running(standing, steps, len(entrants)), entrants)
            for question, (before, after) in zip(latest, pairwise(history), strict=True):
                if before.verdict != after.verdict:
                    yield Change(standing.entrant.slug, question, before, after)
