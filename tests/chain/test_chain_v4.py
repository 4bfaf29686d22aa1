"""v4 replies, built here from the documentation. They show only that we agree with ourselves."""

import struct
from base64 import b64encode
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st
from solders.keypair import Keypair

from brier_cup.chain import multiproof
from brier_cup.chain.keys import SHOOTOUT_KEYS
from brier_cup.chain.merkle import digest
from brier_cup.chain.networks import DEMO_SIGNER, DEVNET, network_of
from brier_cup.chain.proof import Variant
from brier_cup.chain.trees import Batch, Tree, as_response, as_v4_response
from brier_cup.chain.verify import Failure, verify_score
from brier_cup.demo.txline_scores import KEY, sign
from tests.support.chain import (
    AFTER_EXTRA_TIME,
    FIXTURE,
    ON_PENALTIES,
    SCORE_KEYS,
    account_with,
    assert_refused,
    edited,
    places,
    record,
)
from tests.support.helpers import capture, needs_shared

V1, V2 = Variant
NETWORK = network_of("devnet", demo=True)
NO_ZEROS = {1: 2, 2: 3, 3: 1, 7: 4, 1001: 1, 7001: 1, 7002: 2}


def posted(stats, variant, keys=SCORE_KEYS, period=100):
    ours = record(stats, period)
    batch = Batch([ours, record({8: 1}, 4, seq=1), record({1: 3}, fixture=78)])
    proof = batch.prove(ours, keys)
    if variant is None:
        return as_response(proof, ours.ts), account_with(batch.root)
    return as_v4_response(proof, ours.ts, variant, sign), account_with(batch.root)


def verify(reply, account, **options):
    return verify_score(reply, account, **{"network": NETWORK, "fixture_id": FIXTURE} | options)


def claim(receipt):
    assert not (receipt.verified and receipt.signed_only)
    return "proved" if receipt.verified else "signed" if receipt.signed_only else receipt.failure


def signed_again(reply, *, tagged=True, key=KEY):
    """From the wire's JSON in the IDL's order, sharing no code with the verifier."""
    payload = reply["payload"]
    v2 = "isZero" in payload["leaves"][0]

    def nodes(listed):
        each = (bytes(node["hash"]) + bytes([node["isRightSibling"]]) for node in listed)
        return struct.pack("<I", len(listed)) + b"".join(each)

    data = bytes([v2]) * tagged + struct.pack("<q", payload["ts"]) + bytes(payload["eventStatRoot"])
    data += nodes(payload["fixtureProof"]) + struct.pack("<I", len(payload["leaves"]))
    for leaf in payload["leaves"]:
        data += struct.pack("<Iii", *(leaf["stat"][name] for name in ("key", "value", "period")))
        data += bytes([leaf["isZero"]]) if v2 else nodes(leaf["statProof"])
    indices = payload["leafIndices"]
    data += nodes(payload["multiproofHashes"])
    data += struct.pack(f"<I{len(indices)}I", len(indices), *indices)
    if v2:
        data += b"\1" + bytes.fromhex(payload["rawMask"]) if payload["rawMask"] else b"\0"
    signature = bytes(key.sign_message(sha256(data).digest()))
    return reply | {"signature": b64encode(signature).decode()}


@pytest.mark.parametrize(
    ("stats", "variant", "expected", "on_signature"),
    [
        (AFTER_EXTRA_TIME, V1, "proved", []),
        (AFTER_EXTRA_TIME, V2, "signed", [7001]),
        ({1: 2}, V2, "signed", [2, 7001, 7002]),
        (NO_ZEROS, V2, "proved", []),
    ],
)
def test_what_each_variant_may_claim(stats, variant, expected, on_signature):
    reply, account = posted(stats, variant)
    assert signed_again(reply) == reply
    for each in (reply, signed_again(reply, tagged=False)):
        receipt = verify(each, account, score=(stats[1], stats.get(2, 0)))
        assert (claim(receipt), receipt.signer) == (expected, DEMO_SIGNER)
        assert [leaf.key for leaf in receipt.leaves if leaf.signed_only] == on_signature
        assert ("signature" in receipt.proved) == bool(on_signature)


@pytest.mark.parametrize(
    ("stats", "variant", "expected"),
    [(AFTER_EXTRA_TIME, V1, "proved"), ({1: 2}, V2, "unverified"), (NO_ZEROS, V2, "unverified")],
)
def test_only_v1_does_without_the_signature(stats, variant, expected):
    reply, account = posted(stats, variant)
    stranger = signed_again(reply, key=Keypair.from_seed(bytes(32)))
    for each in (stranger, reply | {"signature": None}, reply | {"signature": "é"}):
        assert claim(verify(each, account)) == expected
    assert claim(verify(reply, account, network=DEVNET)) == expected


def test_a_v1_multiproof_is_expanded_into_paths():
    reply, account = posted(NO_ZEROS, V2)
    leaves = [{"stat": each["stat"], "statProof": []} for each in reply["payload"]["leaves"]]
    reply = edited(reply, ("payload", "leaves"), leaves)
    assert claim(verify(reply, account, network=DEVNET)) == "proved"


@given(st.integers(2, 64).flatmap(lambda n: st.tuples(st.just(n), st.sets(st.integers(0, n - 1)))))
def test_a_multiproof_gives_each_leaf_its_own_path(case):
    size, chosen = case[0], sorted(case[1] | {0}, reverse=True)
    leaves = [digest(bytes([n])) for n in range(size)]
    tree = Tree(leaves)
    depth, indices = len(tree.levels), [2 ** len(tree.levels) + n for n in chosen]
    hashes = [
        tree.levels[depth + 1 - node.bit_length()][node - (1 << node.bit_length() - 1)]
        for node in multiproof.wanted(indices)
    ]
    ours = [leaves[n] for n in chosen]
    assert multiproof.expand(ours, indices, hashes) == [tree.path(n) for n in chosen]
    assert multiproof.expand(ours, indices, [*hashes, leaves[0]]) is None


@pytest.mark.parametrize("variant", Variant)
def test_leaves_that_we_cannot_hash_are_signed_and_never_proved(variant):
    reply, account = posted(NO_ZEROS, variant)
    reply = edited(reply, ("payload", "leaves", 0, "stat", "value"), 9)
    assert claim(verify(reply, account)) == Failure.UNVERIFIED
    assert claim(verify(signed_again(reply), account)) == "signed"


def test_a_splice_of_two_records_is_not_proved_by_being_in_v4s_form():
    early, late = record({1: 1, 2: 5}, seq=1), record({1: 4, 2: 1}, seq=2)
    batch = Batch([early, late])
    first, second = (as_response(batch.prove(r, [k]), r.ts) for r, k in ((early, 1), (late, 2)))
    reply = as_v4_response(batch.prove(early, [1]), early.ts, V1, sign)
    reply["payload"] |= {
        "eventStatRoot": first["summary"]["eventStatsSubTreeRoot"],
        "fixtureProof": [],
        "leaves": [
            {"stat": each["statsToProve"][0], "statProof": each["statProofs"][0] + above}
            for each in (first, second)
            for above in [each["subTreeProof"]]
        ],
    }
    assert_refused(verify(reply, account_with(batch.root)), Failure.UNVERIFIED, "out of place")


def test_a_signature_names_no_fixture_so_the_record_must_be_on_chain():
    reply, account = posted({1: 2}, V2)
    assert_refused(verify(reply, account, fixture_id=78), Failure.INVALID, "not 78")
    moved = edited(reply, ("payload", "summary", "fixtureId"), 78)
    assert_refused(verify(moved, account, fixture_id=78), Failure.UNVERIFIED, "recomputed root")
    assert claim(verify(reply, account_with("00" * 32))) == Failure.NOT_POSTED


def test_the_bindings_hold_for_a_signed_score_too():
    assert claim(verify(*posted({1: 2}, V2, period=5))) == Failure.NOT_FINAL
    assert claim(verify(*posted({1: 2}, V2), score=(0, 2))) == Failure.OTHER_SCORE
    assert claim(verify(*posted({7: 2}, V2))) == Failure.NOT_FINAL
    assert claim(verify(*posted({7: 2}, V2, [*SCORE_KEYS, 7]), score=(0, 0))) == "signed"
    reply, account = posted({1: 2}, V2)
    reply = signed_again(edited(reply, ("payload", "leaves", 0, "isZero"), True))
    assert_refused(verify(reply, account), Failure.INVALID, "marked as zero")


def test_a_shoot_outs_signature_vouches_only_for_its_own_stats():
    (goals, account), (kicks, _) = (
        posted(ON_PENALTIES, V2, k) for k in (SCORE_KEYS, SHOOTOUT_KEYS)
    )
    assert verify(goals, account, shootout_proof=kicks).shootout == (4, 2)
    more = edited(kicks, ("payload", "leaves", 1, "stat", "value"), 5)
    assert not verify(goals, account, shootout_proof=more).holds
    old = edited(posted(ON_PENALTIES, None)[0], ("statsToProve", 0, "value"), 5)
    assert not verify(old, account, shootout_proof=kicks).holds


@pytest.mark.parametrize("written", [bytes.hex, lambda b: f"0x{b.hex()}", b64encode])
def test_hashes_and_the_mask_may_be_hex_or_base64(written):
    def text(data):
        return each.decode() if isinstance(each := written(data), bytes) else each

    reply, account = posted(AFTER_EXTRA_TIME, V2)
    for trail, value in list(places(reply)):
        if isinstance(value, list) and len(value) == 32:
            reply = edited(reply, trail, text(bytes(value)))
    reply["payload"]["rawMask"] = text(bytes(512))
    assert claim(verify(reply, account)) == "signed"


def test_no_part_of_a_signed_reply_can_change():
    reply, account = posted(AFTER_EXTRA_TIME, V2)
    for trail, value in places(reply):
        if isinstance(value, int) and not (type(trail[-1]) is int and trail[-1] > 1):
            changed = edited(reply, trail, not value if isinstance(value, bool) else value ^ 1)
            assert not verify(changed, account).holds, trail
    assert not verify(edited(reply, ("payload", "rawMask"), "01" * 512), account).holds


@pytest.mark.parametrize("variant", Variant)
def test_junk_anywhere_never_raises_or_gives_another_score(variant):
    reply, account = posted(AFTER_EXTRA_TIME, variant)
    for trail, _ in places(reply):
        if not (trail and type(trail[-1]) is int and trail[-1] > 0):
            for junk in (None, "\ud800", -1, 0, 2**70, 1.5, [], [0], {}, [[]] * 999):
                receipt = verify(edited(reply, trail, junk), account)
                assert receipt.final == ((1, 2) if receipt.holds else None), (trail, junk)


@needs_shared
def test_a_real_proof_in_v4s_envelope_reaches_its_real_root():
    old = capture("txline/rebuilt/18213979-final-90min.json")
    pairs = zip(old.pop("statsToProve"), old.pop("statProofs"), strict=True)
    old["leaves"] = [{"stat": stat, "statProof": path} for stat, path in pairs]
    reply = {"payload": old | {"fixtureProof": old["subTreeProof"]}, "signature": ""}
    account = capture("txline/accounts/day-20645.json")
    receipt = verify(reply, account, network=DEVNET, fixture_id=18213979)
    assert (claim(receipt), receipt.final, receipt.at_90) == ("proved", (1, 2), (1, 1))
