"""Resolving general questions, whatever their source.

"By date X" questions resolve Yes early and No late, so counting early outcomes would favour Yes.
One that comes before its question's scheduled close is held until then.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from brier_cup.core.db import database_now, in_turn
from brier_cup.core.errors import Refused
from brier_cup.core.tables import batches
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.fixtures_app.questions import lock_for_good
from brier_cup.general.family import FAMILY
from brier_cup.general.models import HeldResult
from brier_cup.maths.markets import PLACES
from brier_cup.settlement.archive.bulk import BATCH, append_all
from brier_cup.settlement.models import Result


@dataclass(frozen=True, slots=True)
class Resolution:
    question: int
    outcome: str
    """A place, such as "first". Empty is void."""
    reason: str = ""
    place: str = ""
    """Where it was read, to start an error with."""

    def refusal(self, cause: str) -> Refused:
        return Refused(
            f"{self.place}: {cause}." if self.place else f"{cause[0].upper()}{cause[1:]}."
        )


@dataclass
class Resolved:
    added: int = 0
    """With those that had been held."""
    known: int = 0
    held: int = 0
    overruled: list[Resolution] = field(default_factory=list)
    """The operator has ruled otherwise, and that stands."""


def place_of(label: str, labels: Sequence[str]) -> str:
    """Raises `ValueError` with the cause."""
    for place, each in zip(PLACES, labels, strict=False):
        if each.casefold() == label.strip().casefold():
            return place
    raise ValueError(f"the outcome {label!r} is not one of {', '.join(labels)}")


def told(outcome: str, labels: Sequence[str]) -> str:
    return labels[PLACES.index(outcome)] if outcome else "void"


@in_turn(FAMILY)
def resolve(
    competition: Competition,
    resolutions: Iterable[Resolution] = (),
    *,
    source: str,
    as_of: datetime | None = None,
) -> Resolved:
    """Record them, and whatever was held for a close that has passed.

    `as_of` is the time up to which their source has told every outcome, and now unless given.
    """
    now, tally = database_now(), Resolved()
    as_of = min(as_of or now, now)
    for batch in batches(resolutions, BATCH):
        _record(competition, batch, source, as_of, now, tally)
    tally.added += release(competition)
    return tally


@in_turn(FAMILY)
def release(competition: Competition | None = None) -> int:
    """Record what was held for a close that has now passed, in one competition or in all.

    A set's outcomes come in dated files. Only a later file, with the late Noes, releases those.
    """
    by_clock = Q(question__origin__question_set="") | Q(source=Result.Source.OPERATOR)
    held = HeldResult.objects.filter(by_clock)
    # Few are held. Filtering by competition in SQL would walk all of a large archive's questions.
    found = held.values_list("pk", "question__competition")
    own = [pk for pk, within in found if competition is None or within == competition.pk]
    return _release(HeldResult.objects.filter(pk__in=own), database_now())


def _release(held: QuerySet[HeldResult], as_of: datetime) -> int:
    ripe = held.filter(question__origin__closes_at__lte=as_of)
    released = list(ripe.values("question_id", "outcome", "source", "reason"))
    append_all(Result, (Result(**each) for each in released))
    ripe.delete()
    return len(released)


def _record(
    competition: Competition,
    batch: Sequence[Resolution],
    source: str,
    as_of: datetime,
    now: datetime,
    tally: Resolved,
) -> None:
    ids = [each.question for each in batch]
    questions = competition.questions.filter(pk__in=ids)
    stored = questions.values_list("pk", "brief__labels", "origin__closes_at")
    about = {pk: (labels, closes_at) for pk, labels, closes_at in stored}
    columns = "question", "outcome", "source"
    standing = {
        pk: (outcome, by)
        for model in (Result, HeldResult)
        for pk, outcome, by in model.objects.filter(question__in=ids)
        .order_by("id")
        .values_list(*columns)
    }
    results, held = [], []
    for each in batch:
        labels, closes_at = about[each.question]
        if each.outcome not in ("", *PLACES[: len(labels)]):
            raise each.refusal(f"the outcome {each.outcome!r} is not one of its {len(labels)}")
        said = {"question_id": each.question, "outcome": each.outcome, "reason": each.reason}
        if each.question in standing:
            outcome, by = standing[each.question]
            if outcome == each.outcome:
                tally.known += 1
            elif by == Result.Source.OPERATOR:
                tally.overruled.append(each)
            else:
                raise each.refusal(
                    f"the result {told(each.outcome, labels)!r} contradicts the stored one, "
                    f"{told(outcome, labels)!r}. If that is wrong, correct it in the admin"
                )
        elif each.outcome and closes_at and closes_at > as_of:
            held.append(HeldResult(source=source, **said))
        else:
            results.append(Result(source=source, **said))
        standing.setdefault(each.question, (each.outcome, source))
    final = Lock.objects.filter(question=OuterRef("pk"), final=True)
    for question in questions.filter(~Exists(final)):
        lock_for_good(question, now, if_early="resolved before its lock")
    append_all(Result, iter(results))
    HeldResult.objects.bulk_create(held)
    tally.added += len(results) + _release(HeldResult.objects.filter(question__in=ids), as_of)
    tally.held += len(held)


@in_turn(FAMILY)
def rule(question: Question, outcome: str, *, reason: str) -> Result | HeldResult:
    """The operator's ruling, which no feed or import overrides. An empty outcome voids."""
    if outcome not in ("", *question.outcomes):
        raise Refused(f"The outcome is one of {', '.join(question.outcomes)}, not {outcome!r}.")
    if not (reason := reason.strip()):
        raise Refused("A ruling needs a reason. It is shown with the question.")
    now, closes_at = database_now(), question.origin.closes_at
    lock_for_good(question, now, if_early="ruled on before its lock")
    HeldResult.objects.filter(question=question).delete()
    said = {"outcome": outcome, "source": Result.Source.OPERATOR, "reason": reason}
    if outcome and closes_at and closes_at > now:
        return HeldResult.objects.create(question=question, **said)
    return Result.objects.create(question=question, **said)
