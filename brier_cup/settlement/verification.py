"""Where each settled match stands against the chain. It is derived, so it follows corrections."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from django.conf import settings
from django.db.models import Max, QuerySet

from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.fixtures_app.sports import SPORTS
from brier_cup.markets.models import TxFixture
from brier_cup.maths.proved import disagreement
from brier_cup.settlement.models import Proof, Result

SIGNED_ONLY = "Its record is on chain, but the score rests on TxODDS's signature."


class State(StrEnum):
    VERIFIED = "verified"
    """Proved against the chain."""
    SIGNED = "signed"
    """The record is on chain, but some of the score rests on TxODDS's signature."""
    AWAITING = "awaiting_proof"
    NOT_PROVABLE = "not_provable"
    CONFLICT = "conflict"


@dataclass(frozen=True)
class Verification:
    state: State
    reason: str = ""
    has_receipt: bool = False


def against_result(proof: Proof, result: Result) -> Verification:
    if result.void:
        return Verification(State.NOT_PROVABLE, "The result is void.", True)
    where = "as signed by TxODDS" if proof.signed_only else "on chain"
    differs = disagreement(
        result.outcome, result.advanced, result.scoreline, proof.scoreline, where
    )
    if not differs and proof.signed_only:
        return Verification(State.SIGNED, SIGNED_ONLY, True)
    if not differs:
        return Verification(State.VERIFIED, has_receipt=True)
    if result.source == Result.Source.OPERATOR:
        # A ruling is how the operator ends a conflict, so it counts, but earns no badge.
        return Verification(State.NOT_PROVABLE, f"By the operator's ruling {differs}.", True)
    return Verification(State.CONFLICT, f"By ESPN {differs}.", True)


def standing_results(questions: QuerySet[Question]) -> dict[int, Result]:
    by_question = Result.objects.filter(question__in=questions).values("question")
    latest = by_question.annotate(last=Max("id")).values("last")
    return {each.question_id: each for each in Result.objects.filter(pk__in=latest).order_by("id")}


def _proved(questions: QuerySet[Question]) -> dict[int, Verification]:
    if not Proof.objects.exists():  # most sites have none, and the next query is slow to build
        return {}
    standing = Proof.standing().filter(question__in=questions)
    if not (proofs := list(standing.defer("response", "shootout_response", "account"))):
        return {}
    results = standing_results(Question.objects.filter(pk__in=standing.values("question")))
    return {
        proof.question_id: against_result(proof, results[proof.question_id])
        for proof in proofs
        if proof.question_id in results
    }


def conflicts(questions: QuerySet[Question]) -> dict[int, str]:
    """The questions to hold out of the standings, each with its reason."""
    proved = _proved(questions).items()
    return {pk: each.reason for pk, each in proved if each.state == State.CONFLICT}


def awaiting_rulings() -> Iterator[tuple[Question, str]]:
    """Each question in conflict, with what to tell the operator."""
    held = conflicts(Question.objects.all())
    for each in Question.objects.filter(pk__in=held):
        yield each, f"{each} is held out of the standings until you rule. {held[each.pk]}"


def verifications(questions: QuerySet[Question]) -> dict[int, Verification]:
    """By question. Without a TxLINE token, only matches that were proved earlier have one."""
    found = _proved(questions)
    if not settings.TXODDS_API_TOKEN:
        return found
    matched = TxFixture.objects.filter(question__in=questions, network=settings.TXODDS_ENV)
    attempts = {
        pk: (reason, given_up)
        for pk, reason, given_up in matched.values_list(
            "question", "proof_attempt__reason", "proof_attempt__given_up"
        )
    }
    live = questions.exclude(competition__kind=Competition.Kind.ARCHIVE)
    uncovered = [name for name, sport in SPORTS.items() if not sport.txline]
    results = standing_results(live.exclude(competition__family__in=uncovered))
    for pk, result in results.items():
        if pk in found or result.void:
            continue
        reason, given_up = attempts.get(pk, ("No TxLINE fixture is matched to it.", True))
        state = State.NOT_PROVABLE if given_up else State.AWAITING
        found[pk] = Verification(state, reason or "Its proof has not been fetched yet.")
    return found
