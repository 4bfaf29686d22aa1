"""The verifier, the trees and the instructions, against real proofs and devnet accounts."""

import json
from base64 import b64decode, b64encode
from random import Random

import pytest

from brier_cup.chain import accounts, instructions
from brier_cup.chain.instructions import Operator, Predicate
from brier_cup.chain.keys import finalised
from brier_cup.chain.networks import DEVNET
from brier_cup.chain.proof import parse
from brier_cup.chain.trees import Batch, Record, as_response
from brier_cup.chain.verify import Failure, verify_score
from brier_cup.demo.loopback import Request
from tests.support import old_program
from tests.support.chain import tamperings
from tests.support.helpers import SHARED, capture, needs_shared

pytestmark = needs_shared

# The values, their period, and the final and 90-minute scores if it proves any.
PAIRED = {
    "proofs/18213979-final-goals": ([1, 2], 100, (1, 2), None),
    "proofs/18213979-final-yellows": ([1, 0], 100, None, None),
    "proofs/18213979-final-repeated-key": ([1, 2, 1], 100, (1, 2), None),
    "proofs/18209181-final-corners": ([5, 5], 100, None, None),
    "proofs/18209181-halftime-corners": ([3, 1], 3, None, None),
    "proofs/18209181-period0-goals": ([2, 0], 0, None, None),
    "proofs/17952170-inplay-key1002": ([1], 4, None, None),
    "proofs/17952170-inplay-goals": ([1, 1], 4, None, None),
    "rebuilt/18213979-final-90min": ([1, 2, 0, 1], 100, (1, 2), (1, 1)),
    "rebuilt/18209181-final-goals": ([2, 0], 100, (2, 0), None),
    "rebuilt/18209181-halftime-goals-corners": ([0, 0, 3], 3, None, None),
    "rebuilt/18209181-halftime-relabelled": ([0, 0], 100, None, None),
}
# The values, their period, and whether they are by bitmap.
UNPAIRED = {
    "unpaired/18241006-final-goals": ([1, 2], 100, False),
    "unpaired/18241006-halftime-goals": ([0, 0], 3, True),
    "unpaired/18175918-final-goals-mainnet": ([3, 2], 100, False),
    "unpaired/17588223-june-goals": ([1, 0], 0, False),
}
EMPTY_RECORD = "unpaired/18257865-prematch-empty"


def load(name):
    return capture(f"txline/{name}.json")


def account_for(proof):
    return load(f"accounts/day-{parse(proof).summary.day}")


def verify(name, proof, account):
    return verify_score(proof, account, network=DEVNET, fixture_id=int(name.split("/")[1][:8]))


def test_every_proof_is_covered():
    files = (SHARED / "txline").glob("[pru]*/*.json")
    assert {f"{each.parent.name}/{each.stem}" for each in files} == {
        *PAIRED,
        *UNPAIRED,
        EMPTY_RECORD,
    }


@pytest.mark.parametrize("day", [20608, 20643, 20645])
def test_accounts_are_derived_and_laid_out_as_on_chain(day):
    account = load(f"accounts/day-{day}")
    assert account["pubkey"] == accounts.address_of(day, DEVNET)
    roots = {slot: accounts.read_root(account, day, slot, DEVNET) for slot in range(288)}
    assert accounts.account_data(day, roots, DEVNET) == b64decode(account["account"]["data"][0])


@pytest.mark.parametrize("name", PAIRED)
def test_proofs_reach_their_real_roots(name):
    values, period, final, at_90 = PAIRED[name]
    receipt = verify(name, load(name), account_for(load(name)))
    assert receipt.recomputed_root == receipt.onchain_root != ""
    assert [(leaf.value, leaf.period) for leaf in receipt.leaves] == [(n, period) for n in values]
    assert (receipt.verified, receipt.final, receipt.at_90) == (bool(final), final, at_90)
    assert receipt.failure is (None if final else Failure.NOT_FINAL)


@pytest.mark.parametrize("name", UNPAIRED)
def test_proofs_without_an_account_are_sound_as_far_as_they_go(name):
    values, period, by_bitmap = UNPAIRED[name]
    receipt = verify(name, load(name), None)
    leaves = [(leaf.value, leaf.period, leaf.by_bitmap) for leaf in receipt.leaves]
    assert leaves == [(value, period, by_bitmap) for value in values]
    assert (receipt.verified, receipt.cause) == (False, "the account is not a JSON object")
    assert receipt.recomputed_root


def test_an_empty_record_proves_nothing():
    assert "does not mark key 1" in verify(EMPTY_RECORD, load(EMPTY_RECORD), None).cause


def test_another_days_account_is_refused():
    name = "proofs/18213979-final-goals"
    assert verify(name, load(name), load("accounts/day-20643")).failure is Failure.INVALID


@pytest.mark.parametrize("name", [name for name, expected in PAIRED.items() if expected[2]])
def test_any_changed_byte_of_a_real_proof_is_refused(name):
    proof = load(name)
    slot = parse(proof).summary.slot
    for where, *changed in tamperings(proof, account_for(proof), slot, Random(name)):
        assert not verify(name, *changed).verified, where


@pytest.mark.parametrize(
    ("name", "seq"),
    [
        ("scores-snapshot-18192996", 1046),
        ("scores-history-18209181", 1114),
        ("scores-history-18213979", 1184),
    ],
)
def test_the_finalised_record_is_found(name, seq):
    assert finalised(load(f"feed/{name}"))["Seq"] == seq


def test_the_whistle_before_extra_time_is_not_the_finalised_record():
    frames = load("feed/scores-stream-18257739")
    record = finalised([json.loads(frame["data"]) for frame in frames])
    assert (record["Seq"], record["Stats"]["1"], record["Stats"]["2"]) == (1385, 1, 0)


@pytest.mark.parametrize(
    ("name", "seq"),
    [
        ("proofs/18213979-final-goals", 1184),
        ("proofs/18213979-final-yellows", 1184),
        ("proofs/18209181-final-corners", 1114),
        ("proofs/18209181-halftime-corners", 551),
        ("proofs/18209181-period0-goals", 1115),
    ],
)
def test_trees_built_from_the_feed_give_the_apis_own_response(name, seq):
    real = load(name)
    proof = parse(real)
    fixture, day, slot = proof.summary.fixture_id, proof.summary.day, proof.summary.slot
    sent = next(each for each in load(f"feed/scores-history-{fixture}") if each["Seq"] == seq)
    stats = {int(key): value for key, value in sent["Stats"].items()}
    record = Record(fixture, seq, sent["Ts"], sent.get("StatusId", 0), stats)
    batch = Batch([record])
    assert batch.root == accounts.read_root(account_for(real), day, slot, DEVNET)
    built = batch.prove(record, [stat.key for stat in proof.stats])
    assert as_response(built, record.ts, listed="statsToProve" in real) == real


@pytest.mark.parametrize("number", range(5))
def test_instructions_equal_the_vectors_and_the_demos_program_agrees(number):
    vector = load("simulation-vectors")[number]
    real = capture(f"txline/{vector['proof']}")
    proof = parse(real)
    if vector["instruction"] == "validate_stat_v2":
        data = instructions.validate_stat_v2(proof, proof.stats)
    else:
        second = (Operator.SUBTRACT, proof.stats[1]) if "minus" in vector["predicate"] else None
        predicate = Predicate(int(vector["predicate"].split()[-1]))
        data = instructions.validate_stat(proof, predicate, proof.stats[0], second)
    assert data.hex() == vector["dataHex"]

    wire = instructions.unsigned_transaction(data, proof.summary.day, DEVNET, old_program.LEADER)
    assert len(wire) == vector["transactionBytes"]

    ledger = {vector["account"]: b64decode(account_for(real)["account"]["data"][0])}
    call = {"method": "simulateTransaction", "params": [b64encode(wire).decode()]}
    value = old_program.serve_rpc(Request("/", {}, None, call), ledger.get).body["result"]["value"]
    assert b64decode(value["returnData"]["data"][0]).hex() == vector["returnDataHex"]
