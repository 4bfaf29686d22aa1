"""Standings, bankrolls and comparisons, summed from a sheet.

`standings.rank` and `kelly.ledger` fold the same figures straight from the facts, as an export
and its verifier do. Tests hold the two to each other.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property

import numpy as np

from brier_cup.maths import blend, calibration, kelly, luck
from brier_cup.maths.columns import Array, Pairs, errors, total
from brier_cup.maths.field import BOT
from brier_cup.maths.probabilities import MATCH_MARKETS
from brier_cup.maths.record import MARKET
from brier_cup.maths.scoring import PRIOR_MATCHES
from brier_cup.maths.sheet import KEPT_OUTCOMES, MARKETS, SCORE, SIZES, Heading, Sheet, joined
from brier_cup.maths.standings import Member, Standing, in_order
from brier_cup.maths.verdict import Comparison, conclude, weigh

Placing = Standing[Array]
"""A standing whose scores are rows of a sheet."""

_IS_MATCH = np.array([market in MATCH_MARKETS for market in MARKETS])


def priced(rows: Array, against: str = "versus") -> Array:
    """The rows that have a line to be compared with."""
    return _only(rows, ~np.isnan(rows[against][:, 0]))


def _only(rows: Array, kept: Array) -> Array:
    return rows if kept.all() else rows.compress(kept)


@dataclass(frozen=True)
class Purse:
    """An entrant's bankroll through its scores."""

    rows: Array

    @cached_property
    def won(self) -> Array:
        hit: Array = self.rows["pick"] == self.rows["outcome"]
        return hit

    @cached_property
    def path(self) -> Array:
        """Before each row, and then after the last."""
        return kelly.bankrolls(self.rows["share"], self.rows["odds"], self.won)

    @cached_property
    def stakes(self) -> Array:
        stakes = self.path[:-1] * self.rows["share"]
        return np.where(stakes >= float(kelly.LEAST_STAKE), stakes, 0)

    def before(self, row: int) -> Decimal:
        """Rounded to the digits that floating point has right, so that 1,050.005 stays that."""
        return Decimal(f"{self.path[row]:.15g}")

    def luck(self) -> luck.Luck:
        bets = np.flatnonzero(self.stakes)
        chances = self.rows["line"][bets, self.rows["pick"][bets]]
        staked = self.rows["share"][bets], self.rows["odds"][bets]
        return luck.range_of(chances, *staked, self.won[bets], float(self.path[-1]))


class Board:
    """The part of a sheet that `within` marks, by question id."""

    def __init__(
        self,
        sheet: Sheet,
        within: Array,
        field: Callable[[Mapping[str, datetime], bool], dict[str, Member]],
    ) -> None:
        """`field` names the members, given each first forecast and whether there is any line."""
        self.sheet, self.within, self._field = sheet, within, field
        self._scores: dict[str, Array] = {}
        self._purses: dict[str, Purse] = {}
        self._measured: dict[tuple[str, ...], Placing] = {}

    def _flagged(self, flag: str) -> Array:
        flagged: Array = self.within & self.sheet.asked[flag]
        return flagged

    def count(self, flag: str) -> int:
        """How many questions are `settled`, `quoted`, or `held` out of the standings."""
        return int(self._flagged(flag).sum())

    def _parts(self, column: str) -> Iterator[tuple[str, Array]]:
        for slug, rows in self.sheet.parts.items():
            values = rows[column][self.within[rows["question"]] & ~np.isnan(rows[column])]
            if len(values):
                yield slug, values

    @cached_property
    def members(self) -> dict[str, Member]:
        first = {
            slug: datetime.fromtimestamp(times.min(), UTC)
            for slug, times in self._parts("first_forecast")
        }
        return self._field(first, self.count("quoted") > 0)

    @cached_property
    def costs(self) -> dict[str, float]:
        return {slug: float(costs.sum()) for slug, costs in self._parts("cost")}

    def scores(self, slug: str) -> Array:
        if slug not in self._scores:
            rows = self.sheet.scores.get(slug, np.zeros(0, SCORE))
            self._scores[slug] = _only(rows, self.within[rows["question"]])
        return self._scores[slug]

    def headings(self, rows: Array) -> list[Heading]:
        return [self.sheet.headings[question] for question in rows["question"].tolist()]

    def column(self, name: str, rows: Array) -> Array:
        """Something about each row's question."""
        values: Array = self.sheet.asked[name][rows["question"]]
        return values

    def purse(self, slug: str) -> Purse:
        return self._purses.setdefault(slug, Purse(self.scores(slug)))

    def standings(self, *, by_lab: bool = True) -> list[Placing]:
        return in_order(self.members.values(), self._measure, by_lab=by_lab)

    def _measure(self, group: list[Member]) -> Placing:
        key = tuple(member.slug for member in group)
        if key not in self._measured:
            rows, _ = self.lab_record(group)
            n, skipped = len(rows), self._skips(group[-1], rows)
            self._measured[key] = Standing(
                rank=0,
                members=group,
                scores=rows,
                brier=total(rows["brier"]) / n if n else None,
                skill=total(rows["skill"]) / (n + skipped + PRIOR_MATCHES) if n else None,
                vs_market=None if group[-1].slug == MARKET else self.compare(rows),
                skipped=skipped,
            )
        return self._measured[key]

    def lab_record(self, group: Sequence[Member]) -> tuple[Array, Array]:
        """As `standings.lab_record`: the rows, and for each its member's index in `group`."""
        records = [self.scores(member.slug) for member in group]
        owners = np.repeat(np.arange(len(group)), [len(each) for each in records])
        if len(group) == 1:
            return records[0], owners
        rows = joined(records)
        places, locks = self.column("place", rows), self.column("locks_at", rows)
        seated = np.zeros(len(rows))
        for owner, member in enumerate(group):
            times = np.array([0, *sorted(time.timestamp() for time in member.seated)])
            latest = np.searchsorted(times, locks[owners == owner]) - 1
            seated[owners == owner] = times[latest.clip(0)]
        by_slug = np.array([member.slug for member in group]).argsort().argsort()[owners]
        order = np.lexsort((by_slug, seated, places))
        kept = order[np.diff(places[order], append=-1) != 0]
        return rows.take(kept), owners[kept]

    def _skips(self, member: Member, rows: Array) -> int:
        if member.kind != BOT:
            return 0
        posed, locks = self.sheet.asked["posed_at"], self.sheet.asked["locks_at"]
        owed = np.zeros(len(locks), bool)
        for start, end in member.stints:
            seated = locks <= (end.timestamp() if end else np.inf)
            owed |= seated & (np.maximum(posed, start.timestamp()) < locks)
        owed[rows["question"]] = False
        return int((owed & self._flagged("settled")).sum())

    def compare(self, rows: Array, against: str = "versus") -> Comparison:
        """With the last line or, against `versus_then`, with the line of each forecast's time."""
        weighed, events = rows[against].copy(), self.sheet.events[rows["question"]]
        kept = ~np.isnan(weighed[:, 0])
        return conclude(weighed if kept.all() else weighed[kept], events[kept])

    def _pairs(self, rows: Array, theirs: Array) -> Pairs:
        return Pairs(
            rows["said"].copy(), theirs.copy(), rows["outcome"], self.column("event", rows)
        )

    def shared(self, a: str, b: str) -> tuple[Array, Array]:
        """Two entrants' rows for the questions that both priced in the same market."""
        ours, theirs = self.scores(a), self.scores(b)
        one, other = (rows["question"] * len(MARKETS) + rows["market"] for rows in (ours, theirs))
        _, in_ours, in_theirs = np.intersect1d(one, other, assume_unique=True, return_indices=True)
        return ours.take(in_ours), theirs.take(in_theirs)

    def head_to_head(self, ours: Array, theirs: Array) -> Comparison:
        """Takes what `shared` gave."""
        pairs = self._pairs(ours, theirs["said"])
        return conclude(weigh(pairs), pairs.events)

    def blend(self, rows: Array) -> blend.Blend:
        rows = priced(_only(rows, _IS_MATCH[rows["market"]]))
        known = blend.known_by(self.column("kickoff", rows), self.column("locks_at", rows))
        return blend.fit_all(self._pairs(rows, rows["line"]), known)


def reliability(rows: Array) -> calibration.Reliability:
    rows = _only(rows, SIZES[rows["market"]] <= KEPT_OUTCOMES)
    stated = np.arange(KEPT_OUTCOMES) < SIZES[rows["market"]][:, None]
    happened = errors(np.zeros(stated.shape), rows["outcome"]) < 0
    return calibration.corp_of(rows["said"][stated], happened[stated], len(rows))
