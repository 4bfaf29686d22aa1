"""Every score as a row of numbers, which a page can sum in milliseconds.

The rules still come from `scoring.score_question`. A sheet only keeps what that found, and is
never changed: `updated` gives a new one. A further figure is a column of `SCORE`, filled in by
`_score_rows`, and `board.means` then gives it by name.
"""

from bisect import bisect
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cache
from hashlib import blake2b
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from brier_cup.maths import closing, kelly
from brier_cup.maths.columns import Array, Pairs, briers, errors
from brier_cup.maths.markets import MARKET_TYPES, OUTCOMES, PLACES
from brier_cup.maths.odds import margin
from brier_cup.maths.probabilities import Probabilities
from brier_cup.maths.record import MARKET, QuestionRecord, Quote
from brier_cup.maths.rows import NONE, Columns, Rows, Table
from brier_cup.maths.scoring import LEAST_PROBABILITY, score_question
from brier_cup.maths.verdict import weigh

# As first imported. Rows number their markets by `MARKET_TYPES`, which a sport may add to later.
MARKETS = list(OUTCOMES)
SIZES = np.array([len(OUTCOMES[market]) for market in MARKETS])
KEPT_OUTCOMES = 3
"""Enough for a match or a prediction market. Wider questions keep only their scores."""

SCORE = np.dtype(
    [
        ("question", "i8"),
        ("said", "f8", KEPT_OUTCOMES),
        ("line", "f8", KEPT_OUTCOMES),
        *((name, "f8") for name in ("brier", "skill", "log_score", "rps")),
        # What `verdict.weigh` gives against the last line, and against the line of its time.
        # Both are NaN where there was none.
        ("versus", "f8", 3),
        ("versus_then", "f8", 3),
        # As `copying.distance`.
        ("distance", "f8"),
        # The share of the bankroll that Kelly stakes on `pick`, or 0.
        ("share", "f8"),
        ("odds", "f8"),
        # As `closing.value_of`. Where it is NaN, `unvalued` is one of `closing.CODES`.
        ("value", "f8"),
        ("untimed", "?"),
        *((name, "i1") for name in ("market", "size", "outcome", "pick", "unvalued")),
    ],
    align=True,
)
PART = np.dtype([("question", "i8"), ("first_forecast", "f8"), ("cost", "f8"), ("in_play", "f8")])
"""An entrant's part in a question, scored or not. Either number is NaN if it has none."""
ASKED = np.dtype(
    [
        *((name, "i8") for name in ("competition", "event", "place")),
        *((name, "f8") for name in ("kickoff", "locks_at", "offered_until")),
        *((name, "?") for name in ("settled", "quoted", "held", "earlier")),
    ],
    align=True,
)


class Heading(NamedTuple):
    """A settled question. Headings sort into the order in which bets are staked."""

    kickoff: datetime
    title: str
    id: int
    source: str
    """Of its locked line, if it has one."""
    margin: float

    @classmethod
    def of(cls, question: QuestionRecord) -> "Heading":
        line = question.locked_line()
        quoted = (line.source, float(margin(line.odds))) if line else ("", np.nan)
        return cls(question.kickoff, question.title, question.id, *quoted)


@dataclass(frozen=True)
class Reading:
    """Some questions as they now stand."""

    questions: Collection[QuestionRecord]
    competitions: Mapping[int, int]
    costs: Mapping[tuple[int, str], float]
    """By question and entrant."""
    held: Collection[int] = ()
    earlier: Collection[int] = ()
    """Those that were settled against an earlier price than the closing one."""
    in_play: Mapping[tuple[int, str], float] = field(default_factory=dict)
    """The part of `costs` that went on forecasts during a match."""


@dataclass(frozen=True, eq=False)
class Sheet:
    asked: Columns = field(default_factory=lambda: Columns(0, ASKED))
    """Indexed by the question's id."""
    headings: Mapping[int, Heading] = field(default_factory=dict)
    scores: Table = field(default_factory=lambda: Table.of(SCORE))
    """By entrant, in the order of their headings."""
    parts: Table = field(default_factory=lambda: Table.of(PART))
    editions: Mapping[int, object] = field(default_factory=dict)
    """By competition, a token that is replaced whenever one of its questions is."""
    sums: dict[bytes, Any] = field(default_factory=dict)
    """What boards have worked out, by the ids of their settled questions, until one changes."""
    order: Array = field(default_factory=lambda: NONE)
    """The ids of `headings`, by `place`."""

    def updated(self, readings: Iterable[Reading]) -> "Sheet":
        """With these questions added or replaced. Only one reading need be in memory at a time."""
        about: dict[int, tuple[object, ...]] = {}
        headings = dict(self.headings)
        scores: list[tuple[str, Array]] = []
        parts: list[tuple[str, Array]] = []
        editions = dict(self.editions)
        for reading in readings:
            editions |= dict.fromkeys(reading.competitions.values(), object())
            for question in reading.questions:
                about[question.id] = _about(question, reading)
                headings.pop(question.id, None)
                if question.ruling:
                    headings[question.id] = Heading.of(question)
            scores += _score_rows(reading.questions)
            parts += _part_rows(reading)
        if not about:
            return self

        asked, ids = Columns(max(len(self.asked), max(about) + 1), ASKED), np.array(list(about))
        asked[: len(self.asked)] = self.asked
        asked[ids] = np.array(list(about.values()), ASKED)
        stale = np.zeros(len(asked), bool)
        stale[ids] = True
        taken = self.parts.updated(parts, stale)
        others = self.order[~stale[self.order]]
        settled = sorted(headings[id] for id in about if id in headings)
        if not settled and len(others) == len(self.order):  # no score has moved
            return Sheet(asked, self.headings, self.scores, taken, editions, self.sums, others)
        places = [bisect(others, each, key=headings.__getitem__) for each in settled]
        order = np.insert(others, places, [each.id for each in settled])
        asked["place"][order] = np.arange(len(order))
        for id in order[min(places, default=len(order)) :].tolist():
            headings[id] = headings.pop(id)  # so that they stay in order
        scored = self.scores.updated(scores, stale, asked["place"])
        # Rows of a store that has been outgrown cannot be joined to those of the new one.
        known = self.sums.copy() if scored.store is self.scores.store else {}
        sums = {of: each for of, each in known.items() if not stale[np.frombuffer(of, int)].any()}
        return Sheet(asked, headings, scored, taken, editions, sums, order)

    def edition(self, competitions: Iterable[int]) -> object:
        return [self.editions.get(each) for each in competitions]

    @property
    def events(self) -> Array:
        return self.asked["event"]


def _about(question: QuestionRecord, reading: Reading) -> tuple[object, ...]:
    event = question.id
    if question.event:
        event = -int.from_bytes(blake2b(question.event.encode(), digest_size=7).digest())
    times = [0.0] * 3
    if question.moves:
        moments = question.kickoff, question.locks_at, question.offered_until
        times = [each.timestamp() if each else -np.inf for each in moments]
    earlier = question.id in reading.earlier
    flags = question.ruling is not None, bool(question.quotes), question.id in reading.held
    return reading.competitions[question.id], event, 0, *times, *flags, earlier


def _by_owner(slugs: list[str], rows: Array) -> Iterator[tuple[str, Array]]:
    numbers = {slug: number for number, slug in enumerate(set(slugs))}
    owners = np.fromiter(map(numbers.__getitem__, slugs), int)
    return ((slug, rows.compress(owners == number)) for slug, number in numbers.items())


def _part_rows(reading: Reading) -> Iterator[tuple[str, Array]]:
    first = dict.fromkeys(reading.costs, np.nan) | {
        (question.id, entry.entrant): entry.made_at.timestamp()
        for question in reading.questions
        for entry in sorted(question.entries, key=attrgetter("made_at"), reverse=True)
    }
    rows = np.zeros(len(first), PART)
    rows["question"], rows["first_forecast"] = [id for id, _ in first], list(first.values())
    rows["cost"][:] = np.nan
    rows["cost"][: len(reading.costs)] = list(reading.costs.values())
    if reading.in_play:
        rows["in_play"] = [reading.in_play.get(key, 0) for key in first]
    return _by_owner([slug for _, slug in first], rows)


def _wide(numbers: Probabilities | None, market: str) -> list[float]:
    row = [np.nan] if numbers is None else [float(numbers[name]) for name in OUTCOMES[market]]
    return row + [0.0] * (len(PLACES) - len(row))


def _prices(line: Quote | None, market: str) -> tuple[list[float], list[float]]:
    """A line's probabilities, and the odds that it pays."""
    fair, kind = line.probabilities(market) if line else None, MARKET_TYPES[market]
    odds = kind.pays(line.odds) if line and fair else None
    return _wide(fair, market), _wide(odds, market)


def _score_rows(questions: Iterable[QuestionRecord]) -> Iterator[tuple[str, Array]]:
    slugs, kinds, known = [], [], list(MARKET_TYPES)
    about: list[tuple[int, ...]] = []
    said: list[Decimal] = []
    # Many scores share a line, so each is converted once and referred to by its number.
    numbers: dict[tuple[int, str], int] = {}
    prices: list[tuple[list[float], list[float]]] = []

    def number(line: Quote | None, market: str) -> int:
        key = line.id if line else 0, market
        if key not in numbers:
            numbers[key] = len(prices)
            prices.append(_prices(line, market))
        return numbers[key]

    for question in questions:
        seen: dict[tuple[str, int], int] = {}  # most of its scores met the very same price
        for score in score_question(question):
            market, names, met = score.market, OUTCOMES[score.market], score.entry_price
            if (key := (market, id(met))) not in seen:
                seen[key] = len(about)
                lines = [number(each, market) for each in (score.line, met.then, met.line)]
                outcome = known.index(market), len(names), names.index(score.outcome)
                obstacle = closing.CODES[met.obstacle]
                about.append((question.id, *outcome, *lines, obstacle, met.untimed))
            slugs.append(score.entrant)
            kinds.append(seen[key])
            said += map(score.probabilities.__getitem__, names)
    if not slugs:
        return

    columns = np.array(about)[kinds].T
    ids, markets, sizes, outcomes, last, then, entered, obstacles, untimed = columns
    width = max(sizes.max(), KEPT_OUTCOMES)
    chances = np.zeros((len(slugs), width))
    chances[np.arange(width) < sizes[:, None]] = list(map(cache(float), said))
    fair, odds = np.array(prices).transpose(1, 0, 2)[:, :, :width]
    rows = np.zeros(len(ids), SCORE)
    rows["question"], rows["market"], rows["size"], rows["outcome"] = ids, markets, sizes, outcomes
    rows["said"], rows["line"] = chances[:, :KEPT_OUTCOMES], fair[last, :KEPT_OUTCOMES]
    _score(rows, chances)
    rows["versus"] = weigh(Pairs(chances, fair[last], outcomes, ids))
    rows["versus_then"] = weigh(Pairs(chances, fair[then], outcomes, ids))
    rows["distance"] = np.fmin(*(np.abs(chances - fair[each]).max(1) for each in (last, then)))
    on_match = np.array([each.on_match for each in MARKET_TYPES.values()])[markets]
    bettors = np.where(np.array(slugs, object) == MARKET, np.nan, 1)[:, None]
    paid = np.where(on_match[:, None], odds[last], np.nan)
    rows["pick"], rows["share"], rows["odds"] = kelly.shares(chances * bettors, paid)
    worth = closing.values(chances, odds[entered], fair[last])
    no_edge = np.isnan(worth) * closing.CODES[closing.NO_EDGE]
    rows["unvalued"] = np.where(obstacles, obstacles, no_edge)
    rows["value"], rows["untimed"] = np.where(obstacles, np.nan, worth), untimed
    yield from _by_owner(slugs, rows)


def as_the_market(rows: Rows) -> Rows:
    """The line's own scores, in whichever market each of these rows priced. Each needs a line."""
    market = rows.whole()
    market["said"] = rows["line"]
    _score(market, rows["line"])
    return Rows(market, np.arange(len(market)))


def _score(rows: Array, chances: Array) -> None:
    """The formulas of `scoring`, a column at a time."""
    outcomes, sizes = rows["outcome"], rows["size"]
    coin_flip = (sizes - 1) / sizes
    rows["brier"] = briers(chances, outcomes)
    rows["skill"] = (coin_flip - rows["brier"]) / coin_flip
    hit = chances[np.arange(len(rows)), outcomes]
    rows["log_score"] = np.log(1 / np.maximum(hit, LEAST_PROBABILITY))
    counted = np.arange(chances.shape[1]) < sizes[:, None] - 1
    rows["rps"] = (errors(chances, outcomes).cumsum(1) ** 2 * counted).sum(1) / (sizes - 1)
