"""Solana proofs, checked again from their sealed bytes, and the conflicts that they raise."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from brier_cup.chain.networks import NETWORKS, network_of
from brier_cup.chain.verify import verify_score
from brier_cup.maths.proved import Scoreline, disagreement
from brier_cup.sealed.failure import Failed
from brier_cup.sealed.reading import Row
from brier_cup.sealed.seals import DEMO, Fact

OPERATOR = "operator"


@dataclass(frozen=True, slots=True)
class Proved:
    id: int
    fixture: tuple[str, str, bool]
    scoreline: Scoreline
    signed_only: bool = False


def check_proof(fact: Fact) -> Proved:
    body = fact.body
    if body["network"] not in NETWORKS:
        raise Failed(fact.place, f"TxLINE has no network {body['network']!r}")
    receipt = verify_score(
        json.loads(body["response"]),
        json.loads(body["account"]),
        network=network_of(body["network"], demo=fact.seal.kind == DEMO),
        fixture_id=int(body["txline_id"]),
        shootout_proof=json.loads(body["shootout_response"] or "null"),
    )
    if not receipt.holds:
        raise Failed(fact.place, f"the Solana proof does not hold: {receipt.cause}")
    proved = Scoreline(receipt.final, receipt.at_90, receipt.shootout)
    if proved.home_first(body["first_is_home"]) != (stored := Scoreline.of(body)):
        raise Failed(fact.place, "the stored scores are not those in the stored proof")
    return Proved(fact.id, _fixture(body), stored, receipt.signed_only)


def by_strength(proofs: Iterable[list[Proved]]) -> str:
    signed = [each.signed_only for listed in proofs for each in listed]
    return (
        f"{signed.count(False):,} proved against the chain, and "
        f"{signed.count(True):,} only signed by TxODDS, with the record on chain"
    )


def in_conflict(result: Row, proofs: list[Proved], matched: list[Row]) -> bool:
    """A proof stands only while its fixture is matched so, and a ruling ends a conflict."""
    fixtures = {_fixture(each) for each in matched}
    standing = [each for each in proofs if each.fixture in fixtures]
    if not standing or not result["outcome"] or result["source"] == OPERATOR:
        return False
    proved = max(standing, key=lambda each: each.id).scoreline
    return bool(disagreement(result["outcome"], result["advanced"], Scoreline.of(result), proved))


def _fixture(row: Row) -> tuple[str, str, bool]:
    return row["network"], str(row["txline_id"]), row["first_is_home"]
