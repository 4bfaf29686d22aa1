"""A board question by question: an entrant's calls, running totals, and changes of verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from math import isnan, sqrt
from typing import Any

import numpy as np

from brier_cup.maths.board import Board, Placing, priced
from brier_cup.maths.columns import Array
from brier_cup.maths.markets import MARKET_TYPES
from brier_cup.maths.record import MARKET
from brier_cup.maths.verdict import Comparison, official


def calls(board: Board, standing: Placing, chosen: Array | None = None) -> Iterator[dict[str, Any]]:
    """Its scores, or those `chosen`. `said` and `market_said` are of what happened."""
    scores, owners = board.lab_record(standing.members)
    if chosen is not None:
        scores, owners = scores.only(chosen), owners[chosen]
    kinds = list(MARKET_TYPES.values())
    about = board.headings(scores), board.column("earlier", scores)
    for score, owner, match, earlier in zip(scores.whole(), owners, *about, strict=True):
        market, outcome, gap = kinds[score["market"]], score["outcome"], float(score["versus"][0])
        yield {
            "entrant": standing.members[owner].slug,
            "question": match.id,
            "kickoff": match.kickoff,
            "match": match.title,
            "outcome": market.outcomes[outcome],
            "market": market.name,
            "said": float(score["said"][outcome]),
            "market_said": None if isnan(gap) else float(score["line"][outcome]),
            "brier": float(score["brier"]),
            "gap": None if isnan(gap) else gap,
            "earlier_price": None if isnan(gap) else bool(earlier),
        }


def notable(standing: Placing, most: int) -> tuple[Array, Array]:
    """The best `calls` and the worst.

    Against the market where there is one: anyone can be right about a heavy favourite.
    """
    gaps = np.nan_to_num(standing.scores["versus"][:, 0])
    ranked = (gaps if gaps.any() else standing.scores["brier"]).argsort(kind="stable")
    if gaps.any():
        ranked = ranked[gaps[ranked] != 0]
    half = (len(ranked) + 1) // 2
    return ranked[:half][:most], ranked[half:][::-1][:most]


def progress(standing: Placing) -> tuple[bool, tuple[Array, Array]]:
    """Has it a gap to The Market? Then a curve of the points gained, or else of its mean Brier."""
    gaps, played = np.nan_to_num(standing.scores["versus"][:, 0]), np.arange(standing.n + 1)
    if gaps.any():
        return True, (played, np.r_[0, -gaps].cumsum())
    return False, (played[1:], standing.scores["brier"].cumsum() / played[1:])


def bankrolls(
    board: Board, slugs: Sequence[str]
) -> tuple[list[datetime], list[tuple[Array, Array]]]:
    """The kickoffs of all that these scored, and along them a curve for each one's bankroll."""
    played = np.zeros(len(board.within), bool)
    for slug in slugs:
        played[board.scores(slug)["question"]] = True
    sheet, curves = board.sheet, []
    places = np.flatnonzero(played[sheet.order])
    for purse in map(board.purse, slugs):
        at = places.searchsorted(board.column("place", purse.rows)) + 1
        curves.append((np.r_[at[0] - 1, at], purse.path))
    return [sheet.headings[id].kickoff for id in sheet.order[places].tolist()], curves


@dataclass(frozen=True)
class Change:
    entrant: str
    question: int
    """Whose result brought it."""
    before: Comparison
    after: Comparison


def _terms(weighed: Array) -> Array:
    """What each observation adds to the sums behind a verdict."""
    return np.column_stack([np.ones(len(weighed)), weighed[:, 0], weighed**2])


def _increments(weighed: Array, events: Array, step: Array) -> tuple[Array, Array]:
    """Each row's step, and what it adds. An event's next question replaces that event's mean."""
    if (events > 0).all():  # each stands alone
        return step, _terms(weighed)
    order = np.lexsort((step, events))
    weighed, events, place = weighed[order], events[order], np.arange(len(order))
    first = events.searchsorted(events)
    summed = weighed.cumsum(0)
    terms = _terms((summed - (summed - weighed)[first]) / (place - first + 1)[:, None])
    return step[order], terms - np.roll(terms, 1, 0) * (place > first)[:, None]


def _running(board: Board, standing: Placing, steps: Array, count: int) -> Iterator[Comparison]:
    """What `conclude` would find at each step, from running sums."""
    rows = priced(standing.scores)
    step, parts = _increments(rows["versus"], board.column("event", rows), steps[rows["question"]])
    sums = (np.bincount(step, each, minlength=count).cumsum().tolist() for each in parts.T)
    for observed, total, squares, *floors in zip(*sums, strict=True):
        if (n := round(observed)) < 2:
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


def verdict_changes(board: Board, latest: Sequence[int], *, by_lab: bool) -> Iterator[Change]:
    """Those that the `latest` questions brought, which are given in the order of their results."""
    steps = np.zeros(len(board.within), int)  # every earlier question is in step 0
    steps[list(latest)] = range(1, len(latest) + 1)
    entrants = _entrants(board, steps, len(latest) + 1)
    for standing in board.standings(by_lab=by_lab):
        if standing.vs_market:
            history = map(official, _running(board, standing, steps, len(entrants)), entrants)
            for question, (before, after) in zip(latest, pairwise(history), strict=True):
                if before.verdict != after.verdict:
                    yield Change(standing.entrant.slug, question, before, after)
