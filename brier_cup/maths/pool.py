"""Several forecasts of one question as one, weighted by track record."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from math import fsum
from statistics import fmean

from brier_cup.maths.probabilities import OUTCOMES, Chances
from brier_cup.maths.record import QuestionRecord
from brier_cup.maths.scoring import PRIOR_MATCHES, brier, skill

FLAG_BEYOND = 0.3
LEAST_ERROR = 0.01  # a perfect record would otherwise weigh without limit


@dataclass(frozen=True)
class Announcement:
    """A result or a correction, with the time at which it became known."""

    question: QuestionRecord
    outcome: str
    """Empty is void."""
    known_at: datetime

    @cached_property
    def errors(self) -> dict[str, float]:
        """Each entrant's Brier as a multiple of the coin flip's."""
        entries = self.question.standing_entries().values() if self.outcome else ()
        return {
            each.entrant: 1
            - skill(brier(each.probabilities, self.outcome), len(each.probabilities))
            for each in entries
        }


@dataclass(frozen=True, slots=True)
class Share:
    n: int
    """How many results its weight rests on."""
    error: float
    weight: float


@dataclass(frozen=True, slots=True)
class Pool:
    probabilities: dict[str, float]
    shares: dict[str, Share]


def shares(errors: Mapping[str, Collection[float]]) -> dict[str, Share]:
    """In inverse proportion to mean error. Each record starts with ten of the field's average.

    So a newcomer counts as average. With errors of 0.5 and 1.5 on ten questions each, the means
    become 0.75 and 1.25, and the weights 0.625 and 0.375.
    """
    prior = fmean([error for own in errors.values() for error in own] or [1])
    means = {
        entrant: max((fsum(own) + PRIOR_MATCHES * prior) / (len(own) + PRIOR_MATCHES), LEAST_ERROR)
        for entrant, own in errors.items()
    }
    total = fsum(1 / mean for mean in means.values())
    return {
        entrant: Share(len(errors[entrant]), mean, 1 / mean / total)
        for entrant, mean in means.items()
    }


def pool(
    question: QuestionRecord, members: Collection[str], announcements: Iterable[Announcement]
) -> Pool | None:
    """The weighted mean of those members' forecasts that beat the lock, if there are any.

    `announcements` come oldest first. Only what was known before the lock counts, as it then
    stood, so no later result or correction moves a locked question's pool.
    """
    stated = {
        each.entrant: each.probabilities
        for each in question.standing_entries().values()
        if each.entrant in members
    }
    if not stated:
        return None
    known = {
        each.question.id: each.errors
        for each in announcements
        if each.known_at < question.locks_at and each.question.id != question.id
    }
    given = shares({who: [each[who] for each in known.values() if who in each] for who in stated})
    mixed = {
        outcome: fsum(given[who].weight * float(said[outcome]) for who, said in stated.items())
        for outcome in OUTCOMES[question.market]
    }
    return Pool(mixed, given)


@dataclass(frozen=True, slots=True)
class Gap:
    outcome: str
    size: float

    @property
    def flagged(self) -> bool:
        return self.size > FLAG_BEYOND


def widest_gap(pooled: Chances, claimed: Chances) -> Gap:
    """Ties go to the earlier outcome."""
    # Rounded, since in floating point 0.9 − 0.6 is more than 0.3.
    gaps = (Gap(name, round(abs(float(p) - float(claimed[name])), 9)) for name, p in pooled.items())
    return max(gaps, key=lambda gap: gap.size)
