"""How often are the verdict and the early read wrong, and how often right?

`python -m brier_cup.maths.simulation`
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from statistics import NormalDist

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from brier_cup.maths import closing, moving_lines, verdict
from brier_cup.maths.moving_lines import Moves
from brier_cup.maths.verdict import ALPHA, FEWEST_FOR_A_VERDICT, WIDEST_GAP, half_width

Array = NDArray[np.float64]
Shape = tuple[int, int, int]
"""Runs, events in a run, and questions in an event."""

QUESTIONS, RUNS, SEED = 2000, 4000, 2026
RUNS_AT_ONCE = 50
TRUE_GAP = 0.02
ERROR = 0.005
"""The Brier that a good forecaster gives away to the truth: about 4 points on each outcome."""


@dataclass(frozen=True, slots=True)
class World:
    """Arrays of outcome × run × event × question."""

    truth: Array
    ours: Array
    theirs: Array


@dataclass(frozen=True, slots=True)
class Scenario:
    name: str
    draw: Callable[[Generator, Shape], World]
    gap: float = 0.0
    per_event: int = 1


@dataclass(frozen=True, slots=True)
class Looks:
    """Arrays of run × question: what one would see after that question."""

    n: Array
    gap: Array
    se: Array
    low: Array
    high: Array


@dataclass(frozen=True, slots=True)
class Rates:
    """The share of runs with a verdict at any look. Given a true gap, only the right one counts."""

    sequence: float
    without_floor: float
    ordinary: float


def football_lines(random: Generator, shape: Shape) -> Array:
    """An ordered logit on the sides' strengths: about 45% home, 25% draw and 30% away."""
    lead = random.normal(0.35, 0.8, (*shape[:2], 1))
    home, away = 1 / (1 + np.exp(0.58 - lead)), 1 / (1 + np.exp(0.58 + lead))
    return np.broadcast_to(np.stack([home, 1 - home - away, away]), (3, *shape))


def _misjudge(truth: Array, noise: Array) -> Array:
    weights: Array = truth * np.exp(noise)
    weights /= weights.sum(axis=0)
    return weights


@cache
def _noise_for(error: float) -> float:
    """The noise in log-probabilities at which the expected Brier exceeds the truth's by `error`."""
    random = np.random.default_rng(0)
    truth = football_lines(random, (1, 100_000, 1))
    noise = random.standard_normal(truth.shape)
    low, high = 0.0, 2.0
    for _ in range(14):
        middle = (low + high) / 2
        found = ((_misjudge(truth, middle * noise) - truth) ** 2).sum(axis=0).mean()
        low, high = (middle, high) if found < error else (low, middle)
    return low


def football(random: Generator, shape: Shape, *, ours: float, theirs: float) -> World:
    """Each side errs independently. Half of the variance of its error lasts the whole event."""
    truth = football_lines(random, shape)

    def forecast(error: float) -> Array:
        noise = random.standard_normal((3, *shape[:2], 1)) + random.standard_normal(truth.shape)
        return _misjudge(truth, _noise_for(error) * noise / np.sqrt(2))

    return World(truth, forecast(ours), forecast(theirs))


def long_shots(random: Generator, shape: Shape) -> World:
    """Chances of 0.2% to 3%, which we always put 80% too low and they 80% too high.

    The expected Briers are equal, yet we win every question until an upset.
    """
    chance = np.exp(random.uniform(np.log(0.002), np.log(0.03), (*shape[:2], 1)))
    chance = np.broadcast_to(chance, shape)
    return World(*(np.stack([chance * bias, 1 - chance * bias]) for bias in (1, 0.2, 1.8)))


_equals = partial(football, ours=ERROR, theirs=ERROR)
NULLS = (
    Scenario("Equals, football", _equals),
    Scenario("Equals, long shots", long_shots),
    Scenario("Equals, football, 5 questions an event", _equals, per_event=5),
    Scenario("Equals, long shots, 5 questions an event", long_shots, per_event=5),
)
EXACT_LINE = Scenario(
    "Gap of 0.02, the line is the truth", partial(football, ours=TRUE_GAP, theirs=0), TRUE_GAP
)
NOISY_LINE = Scenario(
    "Gap of 0.02, the line errs too",
    partial(football, ours=TRUE_GAP + ERROR, theirs=ERROR),
    TRUE_GAP,
)
SCENARIOS = (*NULLS, EXACT_LINE, NOISY_LINE)


def play(random: Generator, truth: Array) -> NDArray[np.intp]:
    """Each question's outcome. One draw settles a whole event."""
    draw = random.random((*truth.shape[1:3], 1))
    outcomes: NDArray[np.intp] = (draw >= truth.cumsum(axis=0)[:-1]).sum(axis=0)
    return outcomes


def look(world: World, outcomes: NDArray[np.intp]) -> Looks:
    """`verdict.compare` after every question, half-finished events included."""
    ours, theirs = world.ours, world.theirs
    _, runs, events, per_event = ours.shape
    possible = (ours**2 - theirs**2).sum(axis=0) - 2 * (ours - theirs)

    def so_far(values: Array) -> Array:
        """The mean within the event."""
        means: Array = values.cumsum(axis=2) / np.arange(1, per_event + 1)
        return means

    def mean(values: Array) -> Array:
        """Over the finished events and the one in progress."""
        finished = values[:, :, -1:]
        total: Array = finished.cumsum(axis=1) - finished + values
        return total.reshape(runs, -1) / n

    def floor(chances: Array) -> Array:
        centred = possible - (chances * possible).sum(axis=0)
        return mean(so_far(np.sqrt((chances * centred**2).sum(axis=0))) ** 2)

    n = np.repeat(np.arange(1.0, events + 1), per_event)
    gaps = so_far(np.take_along_axis(possible, outcomes[None], axis=0)[0])
    gap = mean(gaps)
    sample = np.maximum(mean(gaps**2) - gap**2, 0) * n / np.maximum(n - 1, 1)
    variance = np.maximum(sample, np.maximum(floor(ours), floor(theirs)))
    width = np.sqrt(variance) * _unit_widths(n)
    low, high = np.maximum(gap - width, -WIDEST_GAP), np.minimum(gap + width, WIDEST_GAP)
    return Looks(np.broadcast_to(n, gap.shape), gap, np.sqrt(sample / n), low, high)


def _unit_widths(counts: Array) -> Array:
    return np.array([half_width(1, int(n)) for n in counts])


def simulate(scenario: Scenario, runs: int = RUNS, seed: int = SEED) -> Rates:
    """Every method waits for 30 events and counts an event once, so only the width differs."""
    random = np.random.default_rng(seed)
    z = NormalDist().inv_cdf(1 - ALPHA / 2)
    found = np.zeros(3)
    for done in range(0, runs, RUNS_AT_ONCE):
        shape = min(RUNS_AT_ONCE, runs - done), QUESTIONS // scenario.per_event, scenario.per_event
        world = scenario.draw(random, shape)
        seen = look(world, play(random, world.truth))
        bare = seen.se * np.sqrt(seen.n) * _unit_widths(seen.n[0])
        bounds = [(seen.low, seen.high)]
        bounds += [(seen.gap - width, seen.gap + width) for width in (bare, z * seen.se)]
        for method, (low, high) in enumerate(bounds):
            decided = low > 0 if scenario.gap else (low > 0) | (high < 0)
            found[method] += (decided & (seen.n >= FEWEST_FOR_A_VERDICT)).any(axis=1).sum()
    return Rates(*(found / runs).tolist())


@dataclass(frozen=True, slots=True)
class Betting:
    name: str
    start: Callable[[Generator, Shape], Array]
    move: Callable[[Generator, Array], Moves]

    def draw(self, random: Generator, runs: int, matches: int = QUESTIONS) -> Moves:
        """Arrays of outcome × run × match."""
        return self.move(random, self.start(random, (runs, matches, 1))[..., 0])


def _long_shot_lines(random: Generator, shape: Shape) -> Array:
    return long_shots(random, shape).truth


MARGINS = 0.0, 0.02
UNINFORMED = (
    Betting("No information, drift, football", football_lines, moving_lines.drifting),
    Betting("No information, drift, long shots", _long_shot_lines, moving_lines.drifting),
    Betting("No information, wobble, football", football_lines, moving_lines.wobbling),
    Betting("No information, wobble, long shots", _long_shot_lines, moving_lines.wobbling),
    Betting("No information, collapse, long shots", _long_shot_lines, moving_lines.collapsing),
)
INFORMED = Betting("Knows a quarter of the move", football_lines, moving_lines.informed)


def look_early(moves: Moves, margin: float) -> tuple[Array, Array, Array]:
    """`closing.conclude` after every match: n, low and high, as arrays of run × match."""
    sides = moves.ours, 1 / (moves.entry * (1 + margin)), moves.closing
    worth = closing.values(*(each.reshape(len(each), -1).T for each in sides))
    worth = worth.reshape(moves.ours.shape[1:])
    placed = (~np.isnan(worth)).cumsum(axis=1)
    n = np.maximum(placed, 2)  # there is no range before that
    mean, square, wobble = (
        np.nancumsum(each, axis=1) / n for each in (worth, worth**2, closing.wobbles(worth))
    )
    unit = _unit_widths(np.arange(1.0, n.max() + 1))[n - 1]
    return placed, *closing.bounds(
        mean, closing.deviation(n * (square - mean**2), n) * unit, wobble
    )


def first_ahead(betting: Betting, margin: float, runs: int = RUNS, seed: int = SEED) -> Array:
    """For each run, the match at which the early read first says "ahead", or infinity."""
    random, firsts = np.random.default_rng(seed), []
    for done in range(0, runs, RUNS_AT_ONCE):
        n, low, _ = look_early(betting.draw(random, min(RUNS_AT_ONCE, runs - done)), margin)
        ahead = (n >= FEWEST_FOR_A_VERDICT) & (low > 0)
        firsts.append(np.where(ahead.any(axis=1), ahead.argmax(axis=1) + 1, np.inf))
    return np.concatenate(firsts)


def matches_by_brier(seed: int = SEED) -> int | None:
    """How many the informed entrant's expected gap to its entry price needs to be decided.

    That is far past the end of a run, so it is worked out as the site's "matches to go" is.
    """
    moves = INFORMED.draw(np.random.default_rng(seed), RUNS_AT_ONCE)
    possible = (moves.ours**2 - moves.entry**2).sum(axis=0) - 2 * (moves.ours - moves.entry)
    gap = -((moves.ours - moves.entry) ** 2).sum(axis=0).mean()
    deviation = np.sqrt((moves.truth * (possible - gap) ** 2).sum(axis=0).mean())
    return verdict.matches_needed(verdict.Comparison(0, float(gap), deviation=float(deviation)))


def _print_early(runs: int, seed: int) -> None:
    print(f'\nShare of {runs:,} runs that the early read calls "ahead", by margin')
    print(f"{'':42}{''.join(f'{each:9.0%}' for each in MARGINS)}  target")
    for betting in (*UNINFORMED, INFORMED):
        firsts = np.array([first_ahead(betting, margin, runs, seed) for margin in MARGINS])
        rates = np.isfinite(firsts).mean(axis=1)
        shares = "".join(f"{each:9.1%}" for each in rates)
        print(f"{betting.name:42}{shares}  {_target(rates, real=betting is INFORMED)}")
    for share in (0.5, 0.95):
        matches = np.quantile(firsts, share, axis=1, method="higher")
        print(
            f"{f'  matches until {share:.0%} of runs':42}{''.join(f'{n:9,.0f}' for n in matches)}"
        )
    print(f"{'  matches by the Brier gap':42}{matches_by_brier(seed) or np.inf:9,.0f}")


def _target(rates: Array | float, *, real: bool) -> str:
    met = np.all(rates >= 0.95 if real else rates <= ALPHA)
    return f"{'at least 95%' if real else 'at most 5%'}: {'met' if met else 'missed'}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the verdict and the early read.")
    parser.add_argument("--runs", type=int, default=RUNS)
    parser.add_argument("--seed", type=int, default=SEED)
    options = parser.parse_args()
    if options.runs < 1 or options.seed < 0:
        parser.error("--runs must be at least 1, and --seed at least 0")

    print(f"Share of {options.runs:,} runs with a verdict, in {QUESTIONS:,} looks")
    print(f"{'':42}{'verdict':>9}{'no floor':>10}{'95% test':>10}  target")
    for scenario in SCENARIOS:
        rates = simulate(scenario, options.runs, options.seed)
        print(
            f"{scenario.name:42}{rates.sequence:9.1%}{rates.without_floor:10.1%}"
            f"{rates.ordinary:10.1%}  {_target(rates.sequence, real=bool(scenario.gap))}"
        )
    _print_early(options.runs, options.seed)


if __name__ == "__main__":
    main()
