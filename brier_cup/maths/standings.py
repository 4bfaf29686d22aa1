"""Ranking entrants, one by one or folded into labs."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import filterfalse
from statistics import fmean
from typing import Generic, TypeVar

from brier_cup.maths import closing
from brier_cup.maths.copying import is_copy
from brier_cup.maths.field import BOT, MODEL, SEES, Stint
from brier_cup.maths.record import MARKET, QuestionRecord
from brier_cup.maths.scoring import Score, shrunken_skill
from brier_cup.maths.verdict import TIE, Comparison, compare_with_market, official


@dataclass(frozen=True, slots=True)
class Member:
    """An entrant, with each time at which it took its lab's seat."""

    slug: str
    name: str
    lab: str
    seated: Sequence[datetime] = ()
    kind: str = MODEL
    stints: Sequence[Stint] = ()
    sight: str = ""
    """What its setup lets it see. Without one, its kind says."""
    unseen_from: datetime | None = None
    """A replay's model may remember how any question that locked before this came out."""
    anonymous: bool = False

    @property
    def sees(self) -> str:
        return self.sight or SEES[self.kind]

    def seniority(self, at: datetime | None = None) -> tuple[float, str]:
        """Sorts highest for whoever had most recently taken the seat by then."""
        times = [time.timestamp() for time in self.seated if at is None or time < at]
        return max(times, default=0), self.slug


THE_MARKET = Member(MARKET, "The Market", "The Market", kind=MARKET)


Scores = TypeVar("Scores", bound=Sized, covariant=True)


@dataclass(frozen=True, slots=True)
class Standing(Generic[Scores]):
    rank: int
    members: Sequence[Member]
    """Oldest first, so the last holds the seat."""
    scores: Scores
    brier: float | None
    skill: float | None
    vs_market: Comparison | None
    skipped: int = 0
    official: Comparison | None = None
    """`vs_market`, corrected for the number of entrants: the verdict that every page shows."""
    repeats_price: bool = False
    closing_value: closing.ClosingValue | None = None
    """The early read. Like `vs_market` it takes the entrant alone, and The Market has none."""
    official_closing_value: closing.ClosingValue | None = None
    """Corrected for the number of entrants, as `official` is."""

    @property
    def entrant(self) -> Member:
        return self.members[-1]

    @property
    def n(self) -> int:
        return len(self.scores)


def lab_record(members: Sequence[Member], scores: Mapping[str, Sequence[Score]]) -> list[Score]:
    """One score per question: where two members priced it, the seat holder's at the lock."""
    rivals: dict[int, list[tuple[Member, Score]]] = {}
    for member in members:
        for score in scores.get(member.slug, ()):
            rivals.setdefault(score.question.id, []).append((member, score))
    kept = [
        max(pairs, key=lambda pair: pair[0].seniority(pair[1].question.locks_at))[1]
        for pairs in rivals.values()
    ]
    return sorted(kept, key=lambda score: (score.question.kickoff, score.question.title))


def skips(member: Member, record: Sequence[Score], questions: Iterable[QuestionRecord]) -> int:
    """A bot chooses its questions, so each settled one that it passed over counts as zero skill."""
    if member.kind != BOT:
        return 0
    scored = {score.question.id for score in record}
    return sum(
        any(question.open_during(*stint) for stint in member.stints)
        for question in questions
        if question.ruling and question.id not in scored
    )


def rank(
    members: Iterable[Member],
    scores: Mapping[str, Sequence[Score]],
    *,
    by_lab: bool,
    questions: Collection[QuestionRecord] = (),
) -> list[Standing[Sequence[Score]]]:
    """Best shrunken skill first. Entrants with nothing scored come last."""
    members = list(members)
    entrants = sum(
        any(score.line_probabilities for score in scores.get(each.slug, ()))
        for each in members
        if each.slug != MARKET
    )

    def measure(group: list[Member]) -> Standing[Sequence[Score]]:
        record = lab_record(group, scores)
        skipped = skips(group[-1], record, questions)
        versus = None if group[-1].slug == MARKET else compare_with_market(record)
        value = closing.closing_value(record) if versus else None
        return Standing(
            rank=0,
            members=group,
            scores=record,
            brier=fmean(score.brier for score in record) if record else None,
            skill=shrunken_skill([score.skill for score in record], skipped) if record else None,
            vs_market=versus,
            skipped=skipped,
            official=versus and official(versus, entrants),
            repeats_price=versus is not None and is_copy(record),
            closing_value=value,
            official_closing_value=closing.official(value, entrants) if value else None,
        )

    return in_order(members, measure, by_lab=by_lab)


def in_order(
    members: Iterable[Member], measure: Callable[[list[Member]], Standing[Scores]], *, by_lab: bool
) -> list[Standing[Scores]]:
    groups: dict[tuple[bool, str], list[Member]] = {}
    for member in sorted(members, key=Member.seniority):
        key = member.slug == MARKET, member.lab if by_lab else member.slug
        groups.setdefault(key, []).append(member)
    rows = sorted(
        map(measure, groups.values()),
        key=lambda row: (not row.n, -(row.skill or 0), row.entrant.slug),
    )
    return [replace(row, rank=place) for place, row in enumerate(_ties_lost(rows), start=1)]


def _ties_lost(rows: list[Standing[Scores]]) -> list[Standing[Scores]]:
    """The Market goes before whoever is level with it, and before a copy of its prices.

    A copy's skill can be far higher, if it happened to play only where the line did well.
    """
    at = next((n for n, row in enumerate(rows) if row.entrant.slug == MARKET and row.n), None)
    if at is None:
        return rows
    to_beat = (rows[at].skill or 0) + TIE

    def tied(row: Standing[Scores]) -> bool:
        return row.repeats_price or (row.skill or 0) < to_beat

    above = rows[:at]
    return [*filterfalse(tied, above), rows[at], *filter(tied, above), *rows[at + 1 :]]
