"""`verify_settlement`: a proof checked again in front of the reader, step by step."""

import json
from pathlib import Path
from typing import Any

from django.conf import settings

from brier_cup.chain.networks import network_of
from brier_cup.chain.verify import Failure, Receipt, verify_score
from brier_cup.core.http import ServiceError
from brier_cup.core.jobs import Progress, Report
from brier_cup.fixtures_app.models import Fixture, Question
from brier_cup.markets.txline import client
from brier_cup.maths.proved import Goals
from brier_cup.settlement import proofs, solana_rpc
from brier_cup.settlement.models import Proof
from brier_cup.settlement.receipts import home_first, receipt_for, what_was_proved
from brier_cup.settlement.results import standing_result
from brier_cup.settlement.verification import State, verifications

LARGEST_FILE = 1024 * 1024


class Failed(Exception):
    pass


def _told(receipt: Receipt, say: Progress) -> Receipt:
    for step in receipt.steps:
        say(f"  {step}")
    if receipt.failure == Failure.UNVERIFIED:
        raise Failed(f"unverified, which need not mean forged: {receipt.cause}")
    if not receipt.holds:
        raise Failed(receipt.cause)
    return receipt


def _read(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise Failed(f"{path} is over 1 MB, which no proof or account is")
        return json.loads(content)
    except OSError as error:
        raise Failed(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise Failed(f"{path} is not JSON: {error}") from None


def check_files(
    proof: Path, account: Path, fixture_id: int, score: Goals, *, say: Progress, demo: bool = False
) -> Receipt:
    network = network_of(settings.TXODDS_ENV, demo=demo)
    receipt = verify_score(
        _read(proof), _read(account), network=network, fixture_id=fixture_id, score=score
    )
    say(_told(receipt, say).proved)
    say("The account was read from a file. Only a Solana node can confirm that it is the chain's.")
    if demo:
        say("The demo's key stood in for TxODDS's, and anyone can sign with it.")
    return receipt


def _account_now(proof: Proof, say: Progress) -> Any:
    """None when there is no node to ask, and the stored bytes must do."""
    if proof.network != settings.TXODDS_ENV:
        say(f"  Using the stored account, because TXODDS_ENV is not {proof.network}.")
        return None
    try:
        account = solana_rpc.fetch_account(receipt_for(proof).address)
    except ServiceError as error:
        say(f"  Using the stored account, because the node did not answer: {error}.")
        return None
    if account is None:
        raise Failed("the node says that the day's account does not exist")
    return account


def check_match(match: Fixture, say: Progress) -> Receipt:
    """Fetches the proof first if it is not stored yet."""
    say(f"{match} ({match.competition.slug}, {match.external_id})")
    question = match.question
    if question is None or standing_result(question) is None:
        raise Failed("the match has no result yet")
    if client.configured() and (
        listed := proofs.settled_fixtures().filter(question=question).first()
    ):
        proofs.try_to_prove(listed, question, Report())
    proof = Proof.standing().filter(question=question).last()
    verification = verifications(Question.objects.filter(pk=question.pk)).get(question.pk)
    if proof is None or verification is None:
        raise Failed(verification.reason if verification else "no proof is stored for this match")

    say(f"  Participant 1 is {match.home if proof.first_is_home else match.away}.")
    account = _account_now(proof, say)
    receipt = _told(receipt_for(proof, account), say)
    if home_first(receipt, proof.first_is_home) != proof.scoreline:
        raise Failed("the stored scores are not those in the stored proof")
    if receipt.signed_only and not proof.signed_only:
        raise Failed("it is stored as proved against the chain, but it is only signed")
    if verification.state not in (State.VERIFIED, State.SIGNED):
        raise Failed(verification.reason)
    say(what_was_proved(proof, receipt))
    if settings.DEMO_MODE:
        say("This is the demo's simulated chain.")
    return receipt
