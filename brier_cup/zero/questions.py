"""Posing, closing and resolving. These are ordinary questions, with the Cup's lock and scorer."""

import unicodedata
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from django.db.models import QuerySet

from brier_cup.core.db import database_now, in_turn
from brier_cup.core.errors import Refused
from brier_cup.core.facts import exact
from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.fixtures_app.names import tidy
from brier_cup.fixtures_app.questions import lock_for_good
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Entrant
from brier_cup.maths.markets import posed_by
from brier_cup.maths.probabilities import PLACES, normalise
from brier_cup.settlement.models import Result
from brier_cup.settlement.record import Record
from brier_cup.settlement.results import Reading, append_result, standing_result
from brier_cup.zero.models import Brief

FAMILY = "zero"
LONGEST_TITLE, LONGEST_LABEL, LONGEST_CRITERIA, LONGEST_CLAIMANT = 300, 100, 5000, 80
MOST_YEARS = 50
NAMELESS_CLAIMANT = "The official claim"

_TYPOGRAPHY = str.maketrans("‘’ʼ“”„‐–—−", 3 * "'" + 3 * '"' + 4 * "-")
_SENTENCE_MARKS = ".?!,;:¿¡。؟"  # not % or #, which change the meaning


def competition() -> Competition:
    return Competition.built_in(Competition.ZERO, "Brier Zero")


def record() -> Record:
    return Record(list(Competition.everything.filter(family=FAMILY)))


def briefs() -> QuerySet[Brief]:
    return Brief.objects.filter(question__competition__family=FAMILY).select_related("question")


def still_open() -> QuerySet[Brief]:
    return briefs().filter(question__in=Question.still_open())


def _line(text: str, what: str, longest: int) -> str:
    if not 0 < len(line := tidy(text)) <= longest:
        raise Refused(f"{what} needs 1 to {longest} characters.")
    return line


def _wording(title: str) -> str:
    """What is left of a question without its letter case, spacing and typography."""
    plain = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", title).casefold())
    seen = "".join(each for each in plain if unicodedata.category(each) not in ("Cf", "Zs"))
    return seen.translate(_TYPOGRAPHY).rstrip(_SENTENCE_MARKS).lstrip("¿¡")


def checked_labels(given: Sequence[str]) -> list[str]:
    if not 2 <= len(given) <= len(PLACES):
        raise Refused(f"A question has 2 to {len(PLACES)} outcomes, not {len(given)}.")
    labels = [_line(label, "An outcome", LONGEST_LABEL) for label in given]
    if len({label.casefold() for label in labels}) < len(labels):
        raise Refused("Two outcomes have the same name.")
    return labels


def _claimed(claim: Sequence[Decimal], labels: Sequence[str]) -> dict[str, Decimal]:
    if len(claim) == 1 and len(labels) == 2:
        claim = claim[0], 1 - claim[0]
    if len(claim) != len(labels):
        raise Refused(f"The claim needs a probability for each of the {len(labels)} outcomes.")
    try:
        stated = normalise(dict(zip(labels, claim, strict=True)), labels)
    except ValueError as error:
        raise Refused(f"In the claim, {error}.") from None
    return dict(zip(PLACES, stated.values(), strict=False))


def _claimant(name: str) -> Entrant:
    """One record for each name. Its lab is its own, even if a lab on the roster made the claim."""
    name = _line(name, "A claimant's name", LONGEST_CLAIMANT)
    return Entrant.objects.get_or_create(
        slug=f"claim/{name.lower()}",
        kind=Entrant.Kind.CLAIM,
        defaults={"name": name, "lab": roster.lab_named(f"{name} (claim)")},
    )[0]


@in_turn("zero")
def pose(
    title: str,
    labels: Sequence[str],
    criteria: str,
    closes_at: datetime,
    *,
    claim: Sequence[Decimal] = (),
    claimant: str = "",
    at: datetime | None = None,
) -> Brief:
    """With two outcomes, the claim can be the first's alone. Only the demo passes `at`."""
    title, labels = _line(title, "A question", LONGEST_TITLE), checked_labels(labels)
    if not 0 < len(criteria := "\n".join(criteria.strip().splitlines())) <= LONGEST_CRITERIA:
        raise Refused(f"The resolution criteria need 1 to {LONGEST_CRITERIA:,} characters.")
    now = at or database_now()
    if closes_at <= now:
        raise Refused(f"The closing time must be in the future. It is {now:%Y-%m-%d %H:%M} UTC.")
    if closes_at > now + timedelta(days=365.25 * MOST_YEARS):
        raise Refused(f"The closing time must be within {MOST_YEARS} years.")
    if claimant and not claim:
        raise Refused("Give the claim's probability, or leave out whose claim it is.")
    for other in still_open().values_list("question__title", flat=True):
        if _wording(other) == _wording(title):  # it would be paid for twice
            raise Refused(
                f"That question is already open, as “{other}”. Close it first, or word this one "
                "otherwise."
            )

    places = PLACES[: len(labels)]
    question = Question.objects.create(competition=competition(), title=title, outcomes=places)
    question.locks.create(scheduled_at=closes_at, locks_at=closes_at, reason="its closing time")
    if claim:
        question.forecasts.create(
            probabilities=exact(_claimed(claim, labels)),
            entrant=_claimant(claimant or NAMELESS_CLAIMANT),
            market=posed_by(places).name,
            supplied_at=at,
        )
    return Brief.objects.create(question=question, labels=labels, criteria=criteria)


@in_turn("zero")
def close(brief: Brief) -> None:
    if not still_open().filter(pk=brief.pk).exists():
        raise Refused("This question is already closed.")
    lock_for_good(brief.question, database_now(), if_early="closed early by the operator")


def resolve(brief: Brief, outcome: str, *, reason: str = "") -> Result:
    """`outcome` is a place, such as "first"."""
    if outcome not in brief.named:
        raise Refused(f"The outcome is one of {', '.join(brief.named)}, not {outcome!r}.")
    return _rule(brief.question, outcome, reason.strip())


def void(brief: Brief, *, reason: str) -> Result:
    if not reason.strip():
        raise Refused("Voiding needs a reason. It is shown with the question.")
    return _rule(brief.question, "", reason.strip())


@in_turn("zero")
def _rule(question: Question, outcome: str, reason: str) -> Result:
    before = standing_result(question)
    if before and before.outcome == outcome:
        raise Refused("That is already this question's result.")
    if before and not reason:
        raise Refused("A correction needs a reason. It is shown with the question.")
    lock_for_good(question, database_now(), if_early="ruled on before its closing time")
    return append_result(question, Reading(outcome), source=Result.Source.OPERATOR, reason=reason)
