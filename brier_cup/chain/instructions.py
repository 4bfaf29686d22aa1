"""Calls to the program's retired checks, and the unsigned transaction that simulates one.

Brier Cup makes none of them. They remain for programs that run an older build of TxLINE's.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from brier_cup.chain.accounts import address_of
from brier_cup.chain.merkle import packed_path, vector
from brier_cup.chain.networks import Network
from brier_cup.chain.proof import Proof, Stat

VALIDATE_STAT = bytes.fromhex("6bc5e85abf8869b9")
VALIDATE_STAT_V2 = bytes.fromhex("d0d7c2d6f147f6b2")
COMPUTE_LIMIT = 1_400_000  # the default of 200,000 is too little
LARGEST_TRANSACTION = 1232

PREDICATE_LAYOUT = struct.Struct("<iB")
NO_GEOMETRY = bytes(5)
"""An empty list of geometric targets, and no distance predicate."""


class Comparison(IntEnum):
    GREATER = 0
    LESS = 1
    EQUAL = 2


class Operator(IntEnum):
    ADD = 0
    SUBTRACT = 1


class ProgramError(IntEnum):
    WRONG_ACCOUNT = 2006
    BAD_MAIN_PATH = 6004
    ROOT_NOT_POSTED = 6007
    WRONG_TIMESTAMP = 6010
    BAD_STAT_PATH = 6023
    TOO_MANY_STATS = 6069
    ZERO_NOT_MARKED = 6074


class TooLarge(ValueError):
    """The paths are too long for one transaction."""


@dataclass(frozen=True)
class Predicate:
    threshold: int
    comparison: Comparison = Comparison.EQUAL

    @property
    def packed(self) -> bytes:
        return PREDICATE_LAYOUT.pack(self.threshold, self.comparison)


def validate_stat(
    proof: Proof, predicate: Predicate, first: Stat, second: tuple[Operator, Stat] | None = None
) -> bytes:
    """Compare one stat, or the sum or difference of two, with a threshold."""
    data = VALIDATE_STAT + _batch(proof) + predicate.packed + _term(first, proof)
    if second is None:
        return data + b"\0\0"
    operator, stat = second
    return data + b"\1" + _term(stat, proof) + bytes([1, operator])


def validate_stat_v2(proof: Proof, stats: Sequence[Stat]) -> bytes:
    """Assert that each of these stats equals its own value."""
    leaves = vector([stat.packed + packed_path(stat.path) for stat in stats])
    tests = vector([bytes([0, n]) + Predicate(stat.value).packed for n, stat in enumerate(stats)])
    event_root = bytes.fromhex(proof.event_root)
    return VALIDATE_STAT_V2 + _batch(proof) + event_root + leaves + NO_GEOMETRY + tests


def unsigned_transaction(data: bytes, day: int, network: Network, fee_payer: str) -> bytes:
    """Its signature and block hash are blank, so a node can simulate it but never accept it."""
    # Imported here, as it is large and only proofs need it.
    from solders.compute_budget import set_compute_unit_limit
    from solders.instruction import AccountMeta, Instruction
    from solders.message import Message
    from solders.pubkey import Pubkey
    from solders.transaction import Transaction

    roots = AccountMeta(
        Pubkey.from_string(address_of(day, network)), is_signer=False, is_writable=False
    )
    call = Instruction(Pubkey.from_string(network.program_id), data, [roots])
    message = Message([set_compute_unit_limit(COMPUTE_LIMIT), call], Pubkey.from_string(fee_payer))
    wire = bytes(Transaction.new_unsigned(message))
    if len(wire) > LARGEST_TRANSACTION:
        raise TooLarge(f"it takes {len(wire):,} bytes, and {LARGEST_TRANSACTION:,} are allowed")
    return wire


def _batch(proof: Proof) -> bytes:
    paths = packed_path(proof.sub_tree_path) + packed_path(proof.main_tree_path)
    return proof.summary.first_ms.to_bytes(8, "little") + proof.summary.packed + paths


def _term(stat: Stat, proof: Proof) -> bytes:
    return stat.packed + bytes.fromhex(proof.event_root) + packed_path(stat.path)
