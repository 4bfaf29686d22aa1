"""Fetching each settled match's proof. Settling never waits for this."""

import json
from contextlib import suppress
from dataclasses import astuple
from datetime import timedelta

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from brier_cup.chain.proof import Malformed
from brier_cup.chain.verify import Failure, account_address, verify_score
from brier_cup.core.claims import Claimant
from brier_cup.core.http import Gone, ServiceError
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted, storable
from brier_cup.fixtures_app.models import Question
from brier_cup.markets.models import TxFixture
from brier_cup.markets.txline import client
from brier_cup.maths.proved import PARTS
from brier_cup.settlement import proof_replies, solana_rpc
from brier_cup.settlement.models import Proof, ProofAttempt, Result
from brier_cup.settlement.proof_replies import NotYet, Replies
from brier_cup.settlement.receipts import home_first, network_for, went_to_penalties
from brier_cup.settlement.verification import awaiting_rulings

NO_TOKEN = "TXODDS_API_TOKEN is not set, so no proof was fetched."
NOT_SIMULATED = "not asked, since its own check needs a booking for each fixture"

EAGER_FOR, THEN_EVERY, GIVE_UP_AFTER = timedelta(days=1), timedelta(hours=1), timedelta(days=14)
FAILURES_PER_RUN = 3


class Unverified(ServiceError):
    """It need not be forged: our reading of v4 may be what is wrong."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"TxLINE's reply is unverified: {cause}")


class NotProvable(Exception):
    """TxLINE's final record can never prove a score."""


def settled_fixtures() -> QuerySet[TxFixture]:
    """TxLINE's fixtures whose match has a result."""
    return (
        TxFixture.objects.filter(network=settings.TXODDS_ENV)
        .alias(outcome=Result.latest("outcome"))
        .filter(outcome__gt="")
        .select_related("question")
    )


def due(*, scheduled: bool) -> QuerySet[TxFixture]:
    """Longest untried first, so that one match that keeps failing cannot block the others."""
    proved = Proof.standing().filter(network=settings.TXODDS_ENV)
    waiting = settled_fixtures().exclude(question__in=proved.values("question"))
    waiting = waiting.exclude(proof_attempt__given_up=True)
    if scheduled:
        now = timezone.now()
        waiting = waiting.filter(
            Q(proof_attempt=None)
            | Q(proof_attempt__first_tried_at__gt=now - EAGER_FOR)
            | Q(proof_attempt__tried_at__lt=now - THEN_EVERY)
            | Q(proof_attempt__gone=True)  # or quiet runs between tries would end the alert
        )
    return waiting.order_by(F("proof_attempt__tried_at").asc(nulls_first=True), "-start_time")


def checked(fixture: TxFixture, replies: Replies) -> Proof:
    """Not yet stored."""
    network, response = network_for(fixture.network, fixture.question), json.loads(replies.response)
    try:
        account = solana_rpc.fetch_account(account_address(response, network))
    except Malformed as error:
        raise Unverified(str(error)) from None
    if account is None:
        raise NotYet("The day's account is not on chain yet.")

    receipt = verify_score(
        response,
        account,
        network=network,
        fixture_id=fixture.txline_id,
        shootout_proof=json.loads(replies.shootout_response or "null"),
    )
    if receipt.failure == Failure.NOT_POSTED:
        raise NotYet("Its root has not been posted on chain yet.")
    if receipt.failure == Failure.NOT_FINAL:
        if replies.had_stats:
            raise NotProvable(receipt.cause)
        raise NotYet("TxLINE's final record has no stats.")
    if not receipt.holds:
        raise Unverified(receipt.cause)
    if receipt.at_90 is None:
        raise Unverified("it lacks the extra-time keys that were asked for")

    proved = home_first(receipt, bool(fixture.first_is_home))
    goals: dict[str, int | None] = {}
    for name, pair in zip(PARTS, astuple(proved), strict=True):
        goals[f"home_{name}"], goals[f"away_{name}"] = pair or (None, None)
    return Proof(
        network=fixture.network,
        txline_id=fixture.txline_id,
        first_is_home=bool(fixture.first_is_home),
        response=replies.response,
        shootout_response=replies.shootout_response,
        account=json.dumps(account),
        simulation=NOT_SIMULATED,
        signed_only=receipt.signed_only,
        **goals,
    )


def _fetch(fixture: TxFixture, question: Question) -> Proof:
    """A reply is kept until it holds, since a later version may read it after TxLINE drops it."""
    if kept := ProofAttempt.objects.filter(fixture=fixture).exclude(response="").first():
        with suppress(NotYet, Unverified):
            return checked(fixture, Replies(kept.response, kept.shootout_response))
    replies = proof_replies.ask(fixture, penalties=went_to_penalties(question))
    texts = {"response": replies.response, "shootout_response": replies.shootout_response}
    ProofAttempt.objects.update_or_create(fixture=fixture, defaults=texts)
    return checked(fixture, replies)


def try_to_prove(fixture: TxFixture, question: Question, report: Report) -> Proof | None:
    """Store the proof, or else why there is none."""
    with Claimant() as claimant, claimant.claim(f"prove:{question.pk}") as claim:
        stored = Proof.standing().filter(question=question, network=fixture.network)
        if claim is None or stored.exists():
            return None
        try:
            proof = _fetch(fixture, question)
        except (NotYet, NotProvable, ServiceError) as error:
            _note(fixture, error, report)
            return None
        proof.question = question
        proof.save()
        ProofAttempt.objects.filter(fixture=fixture).delete()
        report.progress(f"{question}: {'signed' if proof.signed_only else 'proved'} {proof}.")
        return proof


def _note(fixture: TxFixture, error: Exception, report: Report) -> None:
    attempt, _ = ProofAttempt.objects.get_or_create(fixture=fixture)
    reason = storable(str(error))
    attempt.reason = f"{reason[:1].upper()}{reason[1:].rstrip('.')}."
    # An outage says nothing about the match, so it is never a reason to give up.
    overdue = isinstance(error, NotYet) and timezone.now() - attempt.first_tried_at > GIVE_UP_AFTER
    attempt.given_up = overdue or isinstance(error, NotProvable)
    attempt.gone = isinstance(error, Gone)
    attempt.save()
    report.progress(f"{fixture.question}: {attempt.reason}")
    if isinstance(error, ServiceError):
        report.fail(f"{fixture.question}: {attempt.reason}")


def prove(progress: Progress = quietly, *, scheduled: bool = False) -> Report:
    if not client.configured():
        return Report(summary=NO_TOKEN)
    with logged("prove", progress=progress) as report:
        stored = 0
        for fixture in due(scheduled=scheduled):
            if fixture.question and len(report.problems) < FAILURES_PER_RUN:
                stored += bool(try_to_prove(fixture, fixture.question, report))
        report.summary = f"Stored {counted(stored, 'proof')}."
        for _, text in awaiting_rulings():
            report.fail(text)
    return report
