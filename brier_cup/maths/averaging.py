"""The two baselines that need no history, and rounding for those that do."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from brier_cup.maths.probabilities import Probabilities

STEP = Decimal("0.0001")


def coin_flip(outcomes: Sequence[str]) -> dict[str, Decimal]:
    """1 / k on each of k outcomes, which scores a Brier of (k − 1) / k whatever happens."""
    return dict.fromkeys(outcomes, 1 / Decimal(len(outcomes)))


def pooled_mean(forecasts: Sequence[Probabilities]) -> dict[str, Decimal]:
    """Σ p / n for each outcome, over one or more forecasts of one market.

    Its Brier is never worse than the mean of theirs. 0.6 / 0.4 and 0.2 / 0.8 give 0.4 / 0.6.
    """
    return {
        outcome: sum((each[outcome] for each in forecasts), Decimal(0)) / len(forecasts)
        for outcome in forecasts[0]
    }


def rounded(chances: Mapping[str, float]) -> dict[str, Decimal]:
    """To four places and never 0. The favourite takes up the slack, so the sum is exactly 1."""
    stated = {name: max(Decimal(chance).quantize(STEP), STEP) for name, chance in chances.items()}
    stated[max(stated, key=stated.__getitem__)] += 1 - sum(stated.values())
    return stated
