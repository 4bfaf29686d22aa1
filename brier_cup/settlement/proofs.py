"""Fetching each settled match's proof. Settling never waits for this."""

import json
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from brier_cup.chain import keys
from brier_cup.chain.networks import NETWORKS
from brier_cup.chain.proof import Malformed
from brier_cup.chain.verify import Failure, account_address, verify_score
from brier_cup.core.claims import Claimant
from brier_cup.core.http import ServiceError
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted, storable
from brier_cup.fixtures_app.models import Question
from brier_cup.markets.models import TxFixture
from brier_cup.markets.txline import client
from brier_cup.settlement import solana_rpc
from brier_cup.settlement.models import Proof, ProofAttempt, Result
from brier_cup.settlement.receipts import home_first, went_to_penalties
from brier_cup.settlement.verification import awaiting_rulings

NO_TOKEN = "TXODDS_API_TOKEN is not set, so no proof was fetched."

EAGER_FOR, THEN_EVERY, GIVE_UP_AFTER = timedelta(days=1), timedelta(hours=1), timedelta(days=14)
FAILURES_PER_RUN = 3


class NotYet(Exception):
    """Nothing is wrong, but the proof is not there yet."""


class NotProvable(Exception):
    """TxLINE's final record can never prove a score."""


def settled_fixtures() -> QuerySet[TxFixture]:
    """TxLINE's fixtures whose match has a result."""
    latest = Result.objects.filter(question=OuterRef("question")).order_by("-id")
    return (
        TxFixture.objects.filter(network=settings.TXODDS_ENV)
        .alias(outcome=Subquery(latest.values("outcome")[:1]))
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
        )
    return waiting.order_by(F("proof_attempt__tried_at").asc(nulls_first=True), "-start_time")


def _validation(fixture: TxFixture, seq: object, stat_keys: Iterable[int]) -> Any:
    asked = {"fixtureId": fixture.txline_id, "seq": seq, "statKeys": ",".join(map(str, stat_keys))}
    return client.get("/scores/stat-validation", {name: str(each) for name, each in asked.items()})


def _shootout(fixture: TxFixture, seq: object) -> Any:
    """The goals stand without it, and the receipt then says that it was not proved."""
    try:
        return _validation(fixture, seq, keys.SHOOTOUT_KEYS)
    except client.NotFound:
        return None


def _fetch(fixture: TxFixture, question: Question) -> Proof:
    network = NETWORKS[fixture.network]
    try:
        record = keys.finalised(client.get(f"/scores/snapshot/{fixture.txline_id}"))
        if record is None:
            raise NotYet("TxLINE has not finalised the match.")
        stats = record.get("Stats")
        stats = stats if isinstance(stats, dict) else {}
        response = _validation(fixture, record["Seq"], keys.keys_to_request(stats))
        shootout = None
        if went_to_penalties(question) or any(stats.get(str(key)) for key in keys.SHOOTOUT_KEYS):
            shootout = _shootout(fixture, record["Seq"])
        account = solana_rpc.fetch_account(account_address(response, network))
    except client.NotFound:
        raise NotYet("TxLINE has no proof for it yet.") from None
    except Malformed as error:
        raise ServiceError(f"TxLINE's proof is malformed: {error}") from None
    if account is None:
        raise NotYet("The day's account is not on chain yet.")

    receipt = verify_score(
        response, account, network=network, fixture_id=fixture.txline_id, shootout_proof=shootout
    )
    if receipt.failure == Failure.NOT_POSTED:
        raise NotYet("Its root has not been posted on chain yet.")
    if receipt.failure == Failure.NOT_FINAL:
        # Without the record's stats we could not pick a key that pins down a 0-0.
        raise NotProvable(receipt.cause) if stats else NotYet("TxLINE's final record has no stats.")
    if not receipt.verified:
        raise ServiceError(f"the proof failed: {receipt.cause}")
    if receipt.at_90 is None:
        raise ServiceError("TxLINE's proof lacks the extra-time keys that were asked for")
    simulation = solana_rpc.simulate(response, network)
    if simulation.ran and not simulation.agrees:
        raise ServiceError(f"the program disagrees with the proof: {simulation.detail}")

    proved = home_first(receipt, bool(fixture.first_is_home))
    goals: dict[str, int | None] = {}
    for name, pair in (
        ("score", proved.final),
        ("score_90", proved.at_90),
        ("shootout", proved.shootout),
    ):
        goals[f"home_{name}"], goals[f"away_{name}"] = pair or (None, None)
    return Proof(
        network=fixture.network,
        txline_id=fixture.txline_id,
        first_is_home=bool(fixture.first_is_home),
        response=json.dumps(response),
        shootout_response="" if shootout is None else json.dumps(shootout),
        account=json.dumps(account),
        simulation=storable(simulation.detail),
        **goals,
    )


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
        report.progress(f"{question}: proved {proof}.")
        return proof


def _note(fixture: TxFixture, error: Exception, report: Report) -> None:
    attempt, _ = ProofAttempt.objects.get_or_create(fixture=fixture)
    reason = storable(str(error))
    attempt.reason = f"{reason[:1].upper()}{reason[1:].rstrip('.')}."
    # An outage says nothing about the match, so it is never a reason to give up.
    overdue = isinstance(error, NotYet) and timezone.now() - attempt.first_tried_at > GIVE_UP_AFTER
    attempt.given_up = overdue or isinstance(error, NotProvable)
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
