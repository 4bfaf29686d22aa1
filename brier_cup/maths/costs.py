"""What a forecast costs."""

from collections.abc import Iterator

import numpy as np

from brier_cup.maths.board import Board


def per_forecast(board: Board) -> Iterator[tuple[str, float]]:
    """Each entrant's known spending, over the questions that it bought a forecast for.

    Calls that failed are part of the price, and those made in play are not.
    A forecast of unknown cost is not taken to be free.
    """
    for slug in board.sheet.parts.owned:
        rows = board.sheet.parts.rows(slug)
        costs = (rows["cost"] - rows["in_play"]).round(12)
        known = board.within[rows["question"]] & ~np.isnan(costs)
        if bought := int((known & ~np.isnan(rows["first_forecast"])).sum()):
            yield slug, float(costs[known].sum()) / bought
