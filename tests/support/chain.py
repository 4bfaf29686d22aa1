"""Score proofs, the accounts that they lead to, and ways to tamper with both."""

import copy
from base64 import b64decode, b64encode

from brier_cup.chain import accounts
from brier_cup.chain.keys import ALL_KEYS
from brier_cup.chain.merkle import fold
from brier_cup.chain.networks import DEVNET
from brier_cup.chain.proof import DAY_MS, WINDOW_MS, parse
from brier_cup.chain.trees import Batch, Record, as_response

FIXTURE, DAY, SLOT = 77, 20_700, 287
TS = DAY * DAY_MS + SLOT * WINDOW_MS + 5
SCORE_KEYS = (1, 2, 7001, 7002)
AFTER_EXTRA_TIME = {1: 1, 2: 2, 7: 4, 7002: 1}
ON_PENALTIES = {1: 1, 2: 1, 6001: 4, 6002: 2}


def record(stats, period=100, seq=9, fixture=FIXTURE):
    return Record(fixture, seq, TS + seq, period, dict.fromkeys(ALL_KEYS, 0) | stats)


def account_with(root, day=DAY, network=DEVNET):
    data = b64encode(accounts.account_data(day, {SLOT: root}, network)).decode()
    return {
        "pubkey": accounts.address_of(day, network),
        "account": {"data": [data, "base64"], "owner": network.program_id},
    }


def posted(stats, keys=SCORE_KEYS, period=100, listed=True):
    """A proof and its account, from a window that also holds other records and fixtures."""
    ours = record(stats, period)
    others = [record({8: 1}, 4, seq=1), record(stats, 0, seq=10), record({1: 3}, fixture=78)]
    batch = Batch([ours, *others])
    return as_response(batch.prove(ours, keys), ours.ts, listed=listed), account_with(batch.root)


def assert_refused(receipt, failure, cause):
    assert (receipt.verified, receipt.failure) == (False, failure)
    assert cause in receipt.cause
    assert receipt.final is receipt.at_90 is receipt.shootout is None


def places(value, trail=()):
    """The way to every value in some JSON, and the value."""
    yield trail, value
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(inner, (*trail, key))


def edited(value, trail, new):
    if not trail:
        return new
    changed = copy.copy(value)
    changed[trail[0]] = edited(value[trail[0]], trail[1:], new)
    return changed


def with_byte_flipped(account, offset, mask=1):
    data = bytearray(b64decode(account["account"]["data"][0]))
    data[offset] ^= mask
    return edited(account, ("account", "data", 0), b64encode(data).decode())


def self_paired(proof):
    """An odd last node is its own sibling, and either way round the same bytes are hashed."""
    return [
        list(bytes.fromhex(sibling.hash))
        for stat in parse(proof).stats
        for level, sibling in enumerate(stat.path)
        if fold(stat.hash, stat.path[:level]) == sibling.hash
    ]


def tamperings(proof, account, slot, rng):
    """One change to each byte of each hash, number and flag, and to each byte of the root."""
    for trail, value in places(proof):
        if isinstance(value, dict) and "hash" in value and value["hash"] not in self_paired(proof):
            flipped = value | {"isRightSibling": not value["isRightSibling"]}
            yield trail, edited(proof, trail, flipped), account
        elif type(value) is int and trail != ("ts",):
            wide = trail[-1] in ("fixtureId", "minTimestamp", "maxTimestamp")
            for byte in range(1 if isinstance(trail[-1], int) else 8 if wide else 4):
                yield trail, edited(proof, trail, value ^ rng.randint(1, 255) << 8 * byte), account
    for offset in range(accounts.offset_of(slot), accounts.offset_of(slot + 1)):
        yield offset, proof, with_byte_flipped(account, offset, rng.randint(1, 255))
