"""A stored proof, checked again from its bytes."""

import json
from typing import Any

from brier_cup.chain.networks import Network, network_of
from brier_cup.chain.verify import Receipt, verify_score
from brier_cup.fixtures_app.models import Competition, Phase, Question
from brier_cup.maths.proved import Scoreline
from brier_cup.settlement.models import Proof


def home_first(receipt: Receipt, first_is_home: bool) -> Scoreline:
    return Scoreline(receipt.final, receipt.at_90, receipt.shootout).home_first(first_is_home)


def network_for(name: str, question: Question | None) -> Network:
    kind = question.competition.kind if question else None
    return network_of(name, demo=kind == Competition.Kind.DEMO)


def receipt_for(proof: Proof, account: Any = None) -> Receipt:
    """Against the stored account, or the one given."""
    final = proof.home_score, proof.away_score
    return verify_score(
        json.loads(proof.response),
        account or json.loads(proof.account),
        network=network_for(proof.network, proof.question),
        fixture_id=proof.txline_id,
        score=final if proof.first_is_home else (final[1], final[0]),
        shootout_proof=json.loads(proof.shootout_response or "null"),
    )


def went_to_penalties(question: Question) -> bool:
    return question.fixture is not None and question.fixture.phase == Phase.SHOOTOUT


def what_was_proved(proof: Proof, receipt: Receipt) -> str:
    if went_to_penalties(proof.question) and receipt.shootout is None:
        return f"{receipt.proved} The shoot-out, and so who went through, was not proved."
    return receipt.proved
