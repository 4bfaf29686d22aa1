"""The verifier, on trees built here, so that none of this needs the captures."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brier_cup.chain.keys import ALL_KEYS, SHOOTOUT_KEYS, finalised, keys_to_request, meaning
from brier_cup.chain.merkle import EMPTY, fold
from brier_cup.chain.networks import DEVNET, MAINNET
from brier_cup.chain.proof import Malformed
from brier_cup.chain.trees import Batch, as_response
from brier_cup.chain.verify import Failure, account_address, verify_score
from tests.support.chain import (
    AFTER_EXTRA_TIME,
    DAY,
    FIXTURE,
    ON_PENALTIES,
    SCORE_KEYS,
    SLOT,
    TS,
    account_with,
    assert_refused,
    edited,
    places,
    posted,
    record,
    tamperings,
    with_byte_flipped,
)


def verify(proof, account, **options):
    return verify_score(proof, account, **{"network": DEVNET, "fixture_id": FIXTURE} | options)


def test_it_proves_the_final_and_the_90_minute_score():
    proof, account = posted(AFTER_EXTRA_TIME)
    receipt = verify(proof, account, score=(1, 2))
    assert (receipt.verified, receipt.failure, receipt.cause) == (True, None, "")
    assert (receipt.final, receipt.at_90, receipt.shootout) == ((1, 2), (1, 1), None)
    assert "final score was 1-2 and the score after 90 minutes was 1-1" in receipt.proved
    assert (receipt.day, receipt.slot) == (DAY, SLOT)
    assert receipt.address == account["pubkey"] == account_address(proof, DEVNET)
    assert [leaf.by_bitmap for leaf in receipt.leaves] == [False, False, True, False]


def test_a_receipt_is_enough_to_redo_the_sums():
    receipt = verify(*posted(AFTER_EXTRA_TIME))
    goals, _, zero, _ = receipt.leaves
    assert fold(goals.hash, goals.path) == receipt.event_root
    assert zero.hash == receipt.sub_tree_path[0].hash
    assert fold(receipt.event_root, receipt.sub_tree_path) == receipt.sub_tree_root
    root = fold(receipt.summary_hash, receipt.main_tree_path)
    assert root == receipt.recomputed_root == receipt.onchain_root


@pytest.mark.parametrize("listed", [True, False])
def test_goals_are_matched_by_key_and_say_nothing_of_90_minutes(listed):
    receipt = verify(*posted(AFTER_EXTRA_TIME, (2, 1), listed=listed))
    assert (receipt.verified, receipt.final, receipt.at_90) == (True, (1, 2), None)
    assert "The 90-minute score was not proved." in receipt.proved


def test_another_score_is_refused_but_reported():
    receipt = verify(*posted(AFTER_EXTRA_TIME), score=(2, 1))
    assert (receipt.verified, receipt.failure) == (False, Failure.OTHER_SCORE)
    assert receipt.final == (1, 2)


def test_a_goalless_draw_needs_one_stat_that_is_not_zero():
    assert_refused(verify(*posted({8: 3})), Failure.NOT_FINAL, "does not prove the period")
    receipt = verify(*posted({8: 3}, keys_to_request({"1": 0, "8": 3})))
    assert (receipt.verified, receipt.final, receipt.at_90) == (True, (0, 0), (0, 0))


def test_a_half_time_draw_cannot_be_relabelled():
    proof, account = posted({7: 3}, (1, 2, 7), period=3)
    for stat in proof["statsToProve"][:2]:
        stat["period"] = 100
    assert_refused(verify(proof, account), Failure.NOT_FINAL, "key 7 is at period 3")
    proof["statsToProve"][2]["period"] = 100
    assert_refused(verify(proof, account), Failure.INVALID, "path of key 7")


@pytest.mark.parametrize(
    ("stats", "keys", "period", "cause"),
    [
        ({1: 1}, SCORE_KEYS, 5, "period 5"),
        ({1: 1}, SCORE_KEYS, 0, "period 0"),
        ({1: 1, 1002: 1}, (1, 1002), 100, "not of a score"),
        ({1: -1}, SCORE_KEYS, 100, "negative"),
        ({1: 1, 7001: -1}, SCORE_KEYS, 100, "negative"),
        ({1: 1, 7002: 1}, SCORE_KEYS, 100, "more goals in extra time"),
        ({1: 1, 6001: 3, 6002: 3}, (1, 2, *SHOOTOUT_KEYS), 100, "level"),
    ],
)
def test_a_sound_proof_need_not_be_a_final_score(stats, keys, period, cause):
    receipt = verify(*posted(stats, keys, period))
    assert_refused(receipt, Failure.NOT_FINAL, cause)
    assert receipt.recomputed_root == receipt.onchain_root


def test_a_goal_cannot_be_hidden_behind_the_bitmap():
    proof, account = posted({1: 2, 7: 1}, (1, 2, 7))
    proof["statProofs"][0] = proof["statProofs"][1]
    assert_refused(verify(proof, account), Failure.INVALID, "that of a zero")
    proof["statsToProve"][0]["value"] = 0
    assert_refused(verify(proof, account), Failure.INVALID, "does not mark key 1")
    proof["statProofs"][0][1]["hash"][0] |= 1
    assert_refused(verify(proof, account), Failure.INVALID, "not this record's")


def test_goals_cannot_be_drawn_from_two_records_under_one_node():
    first, corrected = record({1: 2, 2: 1}, seq=1), record({1: 1, 2: 3}, seq=2)
    batch = Batch([first, corrected])
    halves = [batch.prove(first, [1]), batch.prove(corrected, [2])]
    stats = [
        replace(each.stats[0], path=each.stats[0].path + each.sub_tree_path) for each in halves
    ]
    above = halves[0].summary.sub_tree_root
    assert all(fold(stat.hash, stat.path) == above for stat in stats)
    forged = replace(halves[0], stats=stats, event_root=above, sub_tree_path=())
    receipt = verify(as_response(forged, TS), account_with(batch.root), score=(2, 3))
    assert_refused(receipt, Failure.INVALID, "several records")


def test_a_repeated_key_must_agree():
    assert verify(*posted({1: 1}, (1, 2, 1))).verified
    proof, account = posted({1: 1}, (1, 2, 2))
    proof["statsToProve"][2]["period"] = 3
    assert_refused(verify(proof, account), Failure.INVALID, "given twice")


def test_the_two_shapes_cannot_be_mixed_or_name_two_records():
    proof, account = posted({1: 1}, (1, 2), listed=False)
    assert_refused(verify(proof | posted({1: 1})[0], account), Failure.INVALID, "two shapes")
    other = proof | {"eventStatRoot2": [0] * 32}
    assert_refused(verify(other, account), Failure.INVALID, "different records")


def test_a_shootout_is_proved_by_a_second_proof_of_the_same_record():
    proof, account = posted(ON_PENALTIES)
    kicks = posted(ON_PENALTIES, SHOOTOUT_KEYS)[0]
    receipt = verify(proof, account, score=(1, 1), shootout_proof=kicks)
    assert (receipt.verified, receipt.at_90, receipt.shootout) == (True, (1, 1), (4, 2))
    assert "shoot-out ended 4-2" in receipt.proved
    for bad, cause in [
        (posted(ON_PENALTIES | {6002: 5}, SHOOTOUT_KEYS)[0], "same record"),
        (edited(kicks, ("statsToProve", 1, "value"), 5), "path of key 6002"),
        (proof, "6001 and 6002"),
        ([], "shoot-out's proof"),
    ]:
        assert_refused(verify(proof, account, shootout_proof=bad), Failure.INVALID, cause)


def test_no_kicks_is_no_shootout():
    receipt = verify(*posted({1: 1}), shootout_proof=posted({1: 1}, SHOOTOUT_KEYS)[0])
    assert (receipt.verified, receipt.shootout) == (True, None)


def test_it_binds_the_fixture_and_the_account():
    proof, account = posted(AFTER_EXTRA_TIME)
    root = verify(proof, account).onchain_root
    assert_refused(verify(proof, account, fixture_id=78), Failure.INVALID, "fixture 77, not 78")
    assert_refused(verify(proof, account, network=MAINNET), Failure.INVALID, "mainnet")
    assert_refused(verify(proof, account_with(EMPTY)), Failure.NOT_POSTED, "slot 287")
    for bad, cause in [
        (account_with(root, DAY + 1), "the account is not"),
        (account_with(root, DAY + 1) | {"pubkey": account["pubkey"]}, "holds day 20701"),
        (edited(account, ("account", "owner"), MAINNET.program_id), "not owned"),
        (edited(account, ("account", "data", 0), "AAAA"), "3 bytes"),
        (edited(account, ("account", "data", 0), "é"), "not base64"),
        (with_byte_flipped(account, 0), "discriminator"),
        (None, "not a JSON object"),
    ]:
        assert_refused(verify(proof, bad), Failure.INVALID, cause)


def test_any_changed_byte_is_refused():
    proof, account = posted(AFTER_EXTRA_TIME)
    for where, *changed in tamperings(proof, account, SLOT, Random(1)):
        assert not verify(*changed).verified, where


JUNK = [None, True, 1.0, float("nan"), "1", "\0\ud800", [], {}, [[]], -(2**70), 10**5000]


@pytest.mark.parametrize("listed", [True, False])
def test_junk_in_any_field_is_invalid(listed):
    both = list(posted({1: 1, 7: 1}, (1, 2), listed=listed))
    for trail, value in places(both):
        within_a_hash = trail and isinstance(trail[-1], int) and trail[-1] > 1
        if not trail or trail == (0, "ts") or within_a_hash:
            continue
        for junk in (each for each in [*JUNK, [0] * 100_000] if each is not value):
            receipt = verify(*edited(both, trail, junk))
            assert receipt.failure is Failure.INVALID, trail
            assert receipt.cause.isprintable()


@pytest.mark.parametrize("name", ["network", "fixture_id", "score", "shootout_proof"])
def test_junk_arguments_are_invalid(name):
    proof, account = posted({1: 1})
    for junk in [*JUNK[1:], (True, False), (1, 0, 0), (10**5000, 0)]:
        assert verify(proof, account, **{name: junk}).failure is Failure.INVALID


@settings(max_examples=50)
@given(st.dictionaries(st.sampled_from(ALL_KEYS[2:48]), st.integers(1, 9)), st.data())
def test_any_real_score_is_proved(stats, data):
    final = data.draw(st.tuples(st.integers(0, 3), st.integers(0, 3)))
    stats = stats | {1: final[0], 2: final[1], 3008: 1}
    keys = keys_to_request({str(key): value for key, value in stats.items()})
    assert verify(*posted(stats, keys), score=final).verified


def test_a_malformed_proof_has_no_address():
    with pytest.raises(Malformed):
        account_address({}, DEVNET)


def test_keys_to_request():
    assert keys_to_request({"2": 1, "7": 5}) == keys_to_request({}) == [1, 2, 7001, 7002]
    stats = {"x": 1, "9": 1, "3": True, "4": "1", "8": 2, "1008": 2}
    assert keys_to_request(stats) == [1, 2, 7001, 7002, 8]
    assert meaning(1002) == "participant 2 goals, first half"


def test_the_latest_finalised_record_is_found_among_junk():
    records = [{"Action": "game_finalised", "Seq": seq} for seq in (5, 8, "9", None, True, 0)]
    assert finalised([*JUNK, *records, {"Action": "disconnected", "Seq": 9}]) is records[1]
    assert all(finalised(junk) is None for junk in JUNK)
