"""Is an entrant ahead of The Market? An answer that stays valid however often one looks."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import fsum, log, sqrt

import numpy as np

from brier_cup.maths.columns import Array, Pair, Pairs, briers, total
from brier_cup.maths.scoring import Score

AHEAD, BEHIND, UNDECIDED = "ahead", "behind", "undecided"
ALPHA = 0.05
FEWEST_FOR_A_VERDICT = 30
TIGHTEST_AT = 500
WIDEST_GAP = 2.0
HORIZON = 100_000
"""The most further observations that `matches_needed` will name."""
TIE = 1e-4
"""A smaller difference, in mean Brier or in skill, is rounding and no lead."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """The mean of Brier minus a rival's Brier on shared questions. Negative is better."""

    n: int
    gap: float | None = None
    se: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: str = UNDECIDED
    deviation: float | None = None
    """Of one observation, after the floor: the s behind `low` and `high`."""
    alpha: float = ALPHA

    @property
    def level(self) -> bool:
        return self.gap is not None and abs(self.gap) < TIE


def half_width(deviation: float, n: int, alpha: float = ALPHA) -> float:
    """The asymptotic confidence sequence of Waudby-Smith, Arbour, Sinha, Kennedy and Ramdas.

    s × sqrt(2(nρ² + 1) / (n²ρ²) × ln(sqrt(nρ² + 1) / α)), with ρ² tuned for n = 500.
    """
    rho2 = (-2 * log(alpha) + log(1 - 2 * log(alpha))) / TIGHTEST_AT
    spread = n * rho2 + 1
    return deviation * sqrt(2 * spread / (n * n * rho2) * log(sqrt(spread) / alpha))


def compare_with_market(scores: Iterable[Score], alpha: float = ALPHA) -> Comparison:
    """`compare` with the locked line."""
    pairs = (
        Pair(score.probabilities, score.line_probabilities, score.outcome, score.event)
        for score in scores
        if score.line_probabilities is not None
    )
    return compare(pairs, alpha)


def compare_with_market_then(scores: Iterable[Score], alpha: float = ALPHA) -> Comparison:
    """`compare` with the line as it stood when each forecast was made.

    The closing line knows the line-ups. A forecast at noon, between quotes at 11:00 and 14:00,
    meets the one from 11:00 here. One made before any quote is left out.
    """
    return compare(_pairs_then(scores), alpha)


def _pairs_then(scores: Iterable[Score]) -> Iterator[Pair]:
    for score in scores:
        if theirs := score.line_then:
            yield Pair(score.probabilities, theirs, score.outcome, score.event)


def head_to_head(a: Iterable[Score], b: Iterable[Score], alpha: float = ALPHA) -> Comparison:
    """`compare` on the questions that both priced in the same market. Negative favours `a`."""
    rival = {(score.question.id, score.market): score.probabilities for score in b}
    pairs = (
        Pair(score.probabilities, theirs, score.outcome, score.event)
        for score in a
        if (theirs := rival.get((score.question.id, score.market)))
    )
    return compare(pairs, alpha)


def matches_needed(comparison: Comparison) -> int | None:
    """Roughly how many more observations an undecided gap would need, if it stayed as it is.

    The least m ≥ 1 with n + m ≥ 30 and half_width(s, n + m) < |gap|. None if there is a verdict
    already, a tie, fewer than two observations, or no such m up to 100,000.
    A gap of 0.02 with s = 0.15 after 100 matches needs about 400 more.
    """
    gap, deviation, n = comparison.gap, comparison.deviation, comparison.n
    if comparison.verdict != UNDECIDED or comparison.level or gap is None or deviation is None:
        return None
    totals = range(max(n + 1, FEWEST_FOR_A_VERDICT), n + HORIZON + 1)
    first = bisect_left(
        totals, True, key=lambda total: half_width(deviation, total, comparison.alpha) < abs(gap)
    )
    return totals[first] - n if first < len(totals) else None


def compare(pairs: Iterable[Pair], alpha: float = ALPHA) -> Comparison:
    """The mean of our Brier minus theirs, from −2 to 2, ± `half_width`. Negative is better.

    Questions about one event count once, as their mean. s² is the largest of the gaps' sample
    variance and their mean variance if either side's probabilities were true.
    0.5 / 0.3 / 0.2 against 0.4 / 0.3 / 0.3 on a home win is a gap of 0.38 − 0.54 = −0.16.
    """
    listed = Pairs.of(pairs)
    return conclude(weigh(listed), listed.events, alpha)


def weigh(pairs: Pairs) -> Array:
    """For each pair: its gap, and that gap's deviation if we are right and if they are."""
    ours, theirs = pairs.ours, pairs.theirs
    gaps = briers(ours, pairs.outcomes) - briers(theirs, pairs.outcomes)
    possible = (ours**2 - theirs**2).sum(1, keepdims=True) - 2 * (ours - theirs)

    def deviation(truth: Array) -> Array:
        mean = (truth * possible).sum(1, keepdims=True)
        spread: Array = np.sqrt((truth * (possible - mean) ** 2).sum(1))
        return spread

    return np.column_stack([gaps, deviation(ours), deviation(theirs)])


def conclude(weighed: Array, events: Array, alpha: float = ALPHA) -> Comparison:
    """`compare`, from what `weigh` gave."""
    gaps, if_we_are_right, if_they_are_right = by_event(weighed, events).T
    n = len(gaps)
    if n < 2:
        return Comparison(n, float(gaps[0]) if n else None, alpha=alpha)
    gap = total(gaps) / n
    sample_variance = total((gaps - gap) ** 2) / (n - 1)
    # On long shots the sample variance collapses until the first upset, so it gets a floor.
    floors = (float(np.mean(each**2)) for each in (if_we_are_right, if_they_are_right))
    deviation = sqrt(max(sample_variance, *floors))
    return at_level(Comparison(n, gap, sqrt(sample_variance / n), deviation=deviation), alpha)


def at_level(comparison: Comparison, alpha: float) -> Comparison:
    """The same comparison, with the range and verdict that another α gives."""
    n, gap, deviation = comparison.n, comparison.gap, comparison.deviation
    if gap is None or deviation is None:
        return replace(comparison, alpha=alpha)
    width = half_width(deviation, n, alpha)
    low, high = max(gap - width, -WIDEST_GAP), min(gap + width, WIDEST_GAP)
    verdict = UNDECIDED
    if n >= FEWEST_FOR_A_VERDICT and (high < 0 or low > 0):
        verdict = AHEAD if high < 0 else BEHIND
    return Comparison(n, gap, comparison.se, low, high, verdict, deviation, alpha)


def official(comparison: Comparison, entrants: int) -> Comparison:
    """The verdict that readers are shown.

    Among many entrants one is bound to look good by luck, so they share the 5% between them.
    A tie decides nothing, however steadily the rounding falls on one side.
    """
    found = at_level(comparison, ALPHA / max(entrants, 1))
    if found.level and found.low is not None and found.high is not None:
        return replace(found, low=min(found.low, 0.0), high=max(found.high, 0.0), verdict=UNDECIDED)
    return found


def by_event(weighed: Array, events: Array) -> Array:
    """Averaging deviations instead of variances allows for an event's questions moving as one."""
    in_order = np.sort(events)
    if (in_order[1:] != in_order[:-1]).all():
        return weighed
    order = events.argsort(kind="stable")
    _, starts, sizes = np.unique(events[order], return_index=True, return_counts=True)
    sums, gaps = np.add.reduceat(weighed[order], starts), weighed[order, 0].tolist()
    ends = (starts + sizes).tolist()
    sums[:, 0] = [fsum(gaps[a:b]) for a, b in zip(starts.tolist(), ends, strict=True)]
    means: Array = sums / sizes[:, None]
    return means
