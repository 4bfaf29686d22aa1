"""Standings, bankrolls and comparisons, summed from a sheet: the one way to read scores.

A reader asks a `Board` for plain values. It may count the `Rows` that it is given and hand them
back, but only `maths` looks inside them.

`standings.rank` and `kelly.ledger` fold the same figures straight from the facts, as an export
and its verifier do. Tests hold the two to each other.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from brier_cup.maths import blend, calibration, closing
from brier_cup.maths.columns import Array, Pairs, errors, total
from brier_cup.maths.copying import repeats_the_price
from brier_cup.maths.field import BOT
from brier_cup.maths.markets import MARKET_TYPES
from brier_cup.maths.purse import Purse as Purse
from brier_cup.maths.record import MARKET
from brier_cup.maths.rows import Rows as Rows
from brier_cup.maths.scoring import PRIOR_MATCHES
from brier_cup.maths.sheet import KEPT_OUTCOMES, Sheet, as_the_market
from brier_cup.maths.sheet import Heading as Heading
from brier_cup.maths.standings import Member, Standing, in_order
from brier_cup.maths.verdict import Comparison, conclude, official, weigh

Placing = Standing[Rows]
"""A standing whose scores are rows of a sheet."""
Field = Callable[[Mapping[str, datetime], bool], dict[str, Member]]
"""Names the members, given each first forecast and whether there is any line."""

SCORES = ("brier", "log_score", "rps")
SUMS_KEPT = 4
"""For the sets of questions that were last asked about. The whole record's take about 20 MB."""


def priced(rows: Rows) -> Rows:
    """The rows that have a line to be compared with."""
    return rows.only(~np.isnan(rows["versus"][:, 0]))


def in_common(ours: Rows, theirs: Rows) -> tuple[Rows, Rows]:
    """Two records' rows for the questions that both priced in the same market."""
    one, other = (rows["question"] * len(MARKET_TYPES) + rows["market"] for rows in (ours, theirs))
    _, in_ours, in_theirs = np.intersect1d(one, other, assume_unique=True, return_indices=True)
    return ours.only(in_ours), theirs.only(in_theirs)


def with_market(rows: Rows) -> tuple[Rows, Rows]:
    """The Market meets its rival in whichever market that priced, as it does in the standings."""
    own = priced(rows)
    return own, as_the_market(own)


def means(scores: Rows, names: Sequence[str] = SCORES) -> dict[str, float | None]:
    return {name: float(scores[name].mean()) if len(scores) else None for name in names}


def halved_brier(scores: Rows) -> float | None:
    """The mean of (p − outcome)² on one outcome alone, if every question has only two."""
    binary = len(scores) and (scores["size"] == 2).all()
    return total(scores["brier"]) / len(scores) / 2 if binary else None


def _is_copy(rows: Rows) -> bool:
    distances = rows["distance"][~np.isnan(rows["versus"][:, 0])]
    return repeats_the_price([distances.max(initial=0)], len(distances), len(rows))


def _during(times: Array, since: datetime | None, until: datetime | None) -> Array:
    kept: Array = times >= (since.timestamp() if since else -np.inf)
    return kept & (times < (until.timestamp() if until else np.inf))


class _Sums:
    def __init__(self) -> None:
        self.scores: dict[str, Rows] = {}
        self.purses: dict[str, Purse] = {}
        self.measured: dict[str, Placing] = {}
        self.compared: WeakKeyDictionary[Rows, dict[str, Comparison]] = WeakKeyDictionary()
        self.valued: WeakKeyDictionary[Rows, closing.ClosingValue] = WeakKeyDictionary()


class Board:
    """The part of a sheet that `within` marks, by question id."""

    def __init__(self, sheet: Sheet, within: Array, field: Field) -> None:
        self.sheet, self.within, self._field = sheet, within, field
        self._ranked: dict[tuple[bool, int], list[Placing]] = {}

    @classmethod
    def of(cls, sheet: Sheet, competitions: Sequence[int], field: Field) -> "Board":
        return cls(sheet, np.isin(sheet.asked["competition"], competitions), field)

    def only(self, questions: Sequence[int]) -> "Board":
        within = self.within & np.isin(np.arange(len(self.within)), questions)
        return Board(self.sheet, within, self._field)

    def edition(self, competitions: Collection[int]) -> object:
        """Changes when a fact of these competitions does, or a member."""
        return self.sheet.edition(competitions), self.members

    @cached_property
    def _sums(self) -> _Sums:
        """Shared with other boards of the same settled questions, so a goal re-sums nothing."""
        kept, settled = self.sheet.sums, np.flatnonzero(self._flagged("settled")).tobytes()
        kept[settled] = sums = kept.pop(settled, None) or _Sums()
        for unused in list(kept)[:-SUMS_KEPT]:
            kept.pop(unused, None)
        return sums

    def between(self, since: datetime | None, until: datetime | None) -> "Board":
        """Of the questions that lock in that time. Members and their seats stay as they are."""
        kept = _during(self.sheet.asked["locks_at"], since, until)
        return Board(self.sheet, self.within & kept, lambda *_: self.members)

    def _flagged(self, flag: str) -> Array:
        flagged: Array = self.within & self.sheet.asked[flag]
        return flagged

    def count(self, flag: str) -> int:
        """How many questions are `settled`, `quoted`, `held` out, or have an `earlier` price."""
        return int(np.count_nonzero(self._flagged(flag)))

    def _parts(self, column: str) -> Iterator[tuple[str, Array]]:
        for slug in self.sheet.parts.owned:
            rows = self.sheet.parts.rows(slug)
            values = rows[column][self.within.take(rows["question"]) & ~np.isnan(rows[column])]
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

    def forecast_before(self, slug: str, time: datetime) -> bool:
        """Has it a forecast, scored or not, on a question that locked before then?"""
        rows = self.sheet.parts.rows(slug)
        made = self.within[rows["question"]] & ~np.isnan(rows["first_forecast"])
        return bool((self.column("locks_at", rows)[made] < time.timestamp()).any())

    def scores(self, slug: str) -> Rows:
        if slug not in self._sums.scores:
            rows = self.sheet.scores.rows(slug)
            self._sums.scores[slug] = rows.only(self.within.take(rows["question"]))
        return self._sums.scores[slug]

    def headings(self, rows: Rows) -> list[Heading]:
        return [self.sheet.headings[question] for question in rows["question"].tolist()]

    def column(self, name: str, rows: Rows) -> Array:
        """Something about each row's question."""
        return self.sheet.asked[name].take(rows["question"])

    def earlier(self, rows: Rows) -> float:
        """The share of those with a line whose line is an earlier price."""
        flags = self.column("earlier", priced(rows)) if self.count("earlier") else ()
        return float(np.mean(flags)) if len(flags) else 0.0

    def purse(self, slug: str) -> Purse:
        if slug not in self._sums.purses:
            self._sums.purses[slug] = Purse(self.scores(slug), self.sheet.headings)
        return self._sums.purses[slug]

    def bets(
        self,
        slugs: Sequence[str],
        by: str = "place",
        questions: Sequence[int] | None = None,
        result: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Array:
        """Ledgers as one, by `place` or `kickoff`: each row's index into `slugs` and its purse.

        Filters come after the fold, so they never change a stake.
        """
        found, order = [np.zeros((0, 2), int)], [np.zeros(0)]
        for number, purse in enumerate(map(self.purse, slugs)):
            kept = _during(self.column("kickoff", purse.rows), since, until)
            if questions is not None:
                kept &= np.isin(purse.rows["question"], questions)
            if result:
                kept &= result == np.where(
                    purse.stakes > 0, np.where(purse.won, "win", "loss"), "no bet"
                )
            found.append(np.column_stack([np.full(kept.sum(), number), np.flatnonzero(kept)]))
            order.append(self.column(by, purse.rows)[kept])
        # The sort is stable, so each entrant's rows stay in the order in which they were staked.
        return np.concatenate(found)[np.concatenate(order).argsort(kind="stable")]

    def standings(self, *, by_lab: bool = True) -> list[Placing]:
        if (key := (by_lab, len(self.members))) not in self._ranked:  # a page may add a member
            self._ranked[key] = in_order(self.members.values(), self.measure, by_lab=by_lab)
        return list(self._ranked[key])

    def placing(self, slug: str, *, by_lab: bool = True) -> Placing | None:
        """One of `standings`, for which the others are only ranked."""
        for each in in_order(self.members.values(), self._skill, by_lab=by_lab):
            if slug in {member.slug for member in each.members}:
                return replace(self.measure(each.members), rank=each.rank)
        return None

    def measure(self, group: Sequence[Member]) -> Placing:
        """The standing of one member, or of a lab's, without its rank."""
        found = self._skill(group)
        if group[-1].slug == MARKET:
            return found
        versus = self.compare(found.scores)
        value = self.closing_value(found.scores)
        return replace(
            found,
            vs_market=versus,
            official=official(versus, self.entrants),
            closing_value=value,
            official_closing_value=closing.official(value, self.entrants),
        )

    @cached_property
    def entrants(self) -> int:
        """How many have a gap to The Market. Labs use the same count, so the two views agree."""
        gaps = (self.scores(slug)["versus"][:, 0] for slug in self.members if slug != MARKET)
        return sum(not np.isnan(each).all() for each in gaps)

    def _skill(self, group: Sequence[Member]) -> Placing:
        """Without the comparison, which is the dearest part and does not affect the order."""
        key = repr(group)  # seats and names change while the scores stand
        if key not in self._sums.measured:
            rows, _ = self.lab_record(group)
            n, skipped = len(rows), self._skips(group[-1], rows)
            self._sums.measured[key] = Standing(
                rank=0,
                members=group,
                scores=rows,
                brier=total(rows["brier"]) / n if n else None,
                skill=total(rows["skill"]) / (n + skipped + PRIOR_MATCHES) if n else None,
                vs_market=None,
                skipped=skipped,
                repeats_price=group[-1].slug != MARKET and _is_copy(rows),
            )
        return self._sums.measured[key]

    def lab_record(self, group: Sequence[Member]) -> tuple[Rows, Array]:
        """As `standings.lab_record`: the rows, and for each its member's index in `group`."""
        records = [self.scores(member.slug) for member in group]
        owners = np.repeat(np.arange(len(group)), [len(each) for each in records])
        if len(group) == 1:
            return records[0], owners
        rows = Rows(records[0].store, np.concatenate([each.index for each in records]))
        places, locks = self.column("place", rows), self.column("locks_at", rows)
        seated = np.zeros(len(rows))
        for owner, member in enumerate(group):
            times = np.array([0, *sorted(time.timestamp() for time in member.seated)])
            latest = np.searchsorted(times, locks[owners == owner]) - 1
            seated[owners == owner] = times[latest.clip(0)]
        by_slug = np.array([member.slug for member in group]).argsort().argsort()[owners]
        order = np.lexsort((by_slug, seated, places))
        kept = order[np.diff(places[order], append=-1) != 0]
        return rows.only(kept), owners[kept]

    def _skips(self, member: Member, rows: Rows) -> int:
        if member.kind != BOT:
            return 0
        offered, locks = self.sheet.asked["offered_until"], self.sheet.asked["locks_at"]
        owed = np.zeros(len(locks), bool)
        for start, end in member.stints:
            seated = locks <= (end.timestamp() if end else np.inf)
            owed |= seated & (start.timestamp() < offered)
        owed[rows["question"]] = False
        return int((owed & self._flagged("settled")).sum())

    def compare(self, rows: Rows, against: str = "versus") -> Comparison:
        """With the last line or, against `versus_then`, with the line of each forecast's time."""
        known = self._sums.compared.setdefault(rows, {})
        if against not in known:
            weighed, events = rows[against], self.column("event", rows)
            kept = ~np.isnan(weighed[:, 0])
            known[against] = conclude(weighed.compress(kept, 0), events[kept])
        return known[against]

    def closing_value(self, rows: Rows) -> closing.ClosingValue:
        if rows not in self._sums.valued:
            events = self.column("event", rows)
            found = closing.summed(rows["value"], events, rows["untimed"], rows["unvalued"])
            self._sums.valued[rows] = found
        return self._sums.valued[rows]

    def closing_history(self, rows: Rows, most: int = 60) -> list[closing.ClosingValue]:
        """The official value after at most so many of its bets, evenly spread up to the last."""
        bets = rows.only(rows["unvalued"] == 0)
        counts = np.linspace(len(bets), 1, min(most, len(bets))).round().astype(int)[::-1]
        events = self.column("event", bets)
        found = (closing.conclude(bets["value"][:n], events[:n]) for n in counts)
        return list({each.n: closing.official(each, self.entrants) for each in found}.values())

    def _pairs(self, rows: Rows, theirs: Array) -> Pairs:
        return Pairs(rows["said"], theirs, rows["outcome"], self.column("event", rows))

    def shared(self, a: str, b: str) -> tuple[Rows, Rows]:
        return in_common(self.scores(a), self.scores(b))

    def head_to_head(self, ours: Rows, theirs: Rows) -> Comparison:
        """Takes what `shared` gave."""
        pairs = self._pairs(ours, theirs["said"])
        return conclude(weigh(pairs), pairs.events)

    def blend(self, rows: Rows) -> blend.Blend:
        on_match = np.array([each.on_match for each in MARKET_TYPES.values()])
        rows = priced(rows.only(on_match[rows["market"]]))
        known = blend.known_by(self.column("kickoff", rows), self.column("locks_at", rows))
        return blend.fit_all(self._pairs(rows, rows["line"]), known)


def reliability(rows: Rows) -> calibration.Reliability:
    rows = rows.only(rows["size"] <= KEPT_OUTCOMES)
    stated = np.arange(KEPT_OUTCOMES) < rows["size"][:, None]
    happened = errors(np.zeros(stated.shape), rows["outcome"]) < 0
    return calibration.corp_of(rows["said"][stated], happened[stated], len(rows))
