"""A node with a stand-in for the retired checks of TxLINE's program, which `simulate` calls."""

import operator
import struct
from base64 import b64decode
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from typing import Any

from solders.pubkey import Pubkey
from solders.transaction import Transaction

from brier_cup.chain import accounts, instructions, paths
from brier_cup.chain.instructions import Comparison, Operator, ProgramError
from brier_cup.chain.keys import MOST_KEYS
from brier_cup.chain.merkle import EMPTY, Path, Sibling, fold
from brier_cup.chain.networks import DEVNET
from brier_cup.chain.proof import STAT_LAYOUT, SUMMARY_LAYOUT, Proof, Stat, Summary
from brier_cup.demo import solana
from brier_cup.demo.loopback import Json, Response
from brier_cup.demo.solana import Ledger, _encoded

LEADER = str(Pubkey(b"the demo's only validator".ljust(32)))
UNKNOWN_INSTRUCTION, UNREADABLE_INSTRUCTION, NO_SUCH_ACCOUNT = 101, 102, 3012

_COMPARE = {
    Comparison.GREATER: operator.gt,
    Comparison.LESS: operator.lt,
    Comparison.EQUAL: operator.eq,
}


class _Failed(Exception):
    def __init__(self, code: int) -> None:
        self.code = int(code)


class _Arguments(BytesIO):
    """An instruction's data, read from the front."""

    def take(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.read(struct.calcsize(layout)))

    def number(self, layout: str = "B") -> int:
        return int(self.take(f"<{layout}")[0])

    def node(self) -> str:
        return bytes(self.take("32s")[0]).hex()

    def path(self) -> Path:
        return tuple(Sibling(self.node(), bool(self.number())) for _ in range(self.number("I")))

    def leaf(self) -> Stat:
        return Stat(*self.take(STAT_LAYOUT.format))

    def predicate(self) -> Callable[[int], bool]:
        threshold, comparison = self.take(instructions.PREDICATE_LAYOUT.format)
        return lambda value: bool(_COMPARE[comparison](value, threshold))

    def batch(self) -> Proof:
        """What both instructions start with: a proof that has no stats yet."""
        timestamp = self.number("q")
        fixture_id, updates, first, last, root = self.take(SUMMARY_LAYOUT.format)
        if timestamp != first:
            raise _Failed(ProgramError.WRONG_TIMESTAMP)
        summary = Summary(fixture_id, updates, first, last, root.hex())
        return Proof((), EMPTY, self.path(), summary, self.path())


def _validate_stat(arguments: _Arguments, batch: Proof) -> tuple[list[Proof], bool]:
    def term() -> Proof:
        leaf, root = arguments.leaf(), arguments.node()
        return replace(batch, stats=(replace(leaf, path=arguments.path()),), event_root=root)

    holds, terms = arguments.predicate(), [term()]
    if arguments.number():
        terms.append(term())
    subtracts = arguments.number() and arguments.number() == Operator.SUBTRACT
    first, *second = (each.stats[0].value for each in terms)
    return terms, holds(first - sum(second) if subtracts else first + sum(second))


def _validate_stat_v2(arguments: _Arguments, batch: Proof) -> tuple[list[Proof], bool]:
    root, count = arguments.node(), arguments.number("I")
    if count > MOST_KEYS:
        raise _Failed(ProgramError.TOO_MANY_STATS)
    stats = tuple(replace(arguments.leaf(), path=arguments.path()) for _ in range(count))
    arguments.read(len(instructions.NO_GEOMETRY))
    results = []
    for _ in range(arguments.number("I")):
        _, index = arguments.take("BB")
        results.append(arguments.predicate()(stats[index].value))
    return [replace(batch, stats=stats, event_root=root)], all(results)


_HANDLERS = {
    instructions.VALIDATE_STAT: _validate_stat,
    instructions.VALIDATE_STAT_V2: _validate_stat_v2,
}


def _run_program(data: bytes, address: str, ledger: Ledger) -> bool:
    """Like the real one, it checks hashes and predicates, and cares nothing for what is final."""
    arguments = _Arguments(data)
    if (handler := _HANDLERS.get(arguments.read(8))) is None:
        raise _Failed(UNKNOWN_INSTRUCTION)
    try:
        batch = arguments.batch()
        proofs, answer = handler(arguments, batch)
        expected = accounts.address_of(batch.summary.day, DEVNET)
    except (struct.error, LookupError, OverflowError):
        raise _Failed(UNREADABLE_INSTRUCTION) from None
    if (held := ledger(address)) is None:
        raise _Failed(NO_SUCH_ACCOUNT)
    if address != expected:
        raise _Failed(ProgramError.WRONG_ACCOUNT)
    if (root := held[accounts.offset_of(batch.summary.slot) :][:32].hex()) == EMPTY:
        raise _Failed(ProgramError.ROOT_NOT_POSTED)
    if fold(batch.summary.hash, batch.main_tree_path) != root:
        raise _Failed(ProgramError.BAD_MAIN_PATH)
    for proof in proofs:
        _check_stats(proof)
    return answer


def _check_stats(proof: Proof) -> None:
    for stat in proof.stats:
        try:
            paths.check_stat(stat, proof)
            paths.check_sub_tree(proof)
        except paths.Broken:
            error = ProgramError.ZERO_NOT_MARKED if stat.bitmap else ProgramError.BAD_STAT_PATH
            raise _Failed(error) from None


def _simulated(wire: bytes, ledger: Ledger) -> Json:
    if len(wire) > instructions.LARGEST_TRANSACTION:
        raise ValueError("too large")
    message = Transaction.from_bytes(wire).message
    keys, call = [str(key) for key in message.account_keys], message.instructions[-1]
    outcome: Json = {"err": None, "logs": [], "returnData": None}
    if keys[0] != LEADER:
        return outcome | {"err": "AccountNotFound"}
    if keys[call.program_id_index] != DEVNET.program_id:
        return outcome | {"err": "ProgramAccountNotFound"}
    try:
        answer = _run_program(call.data, keys[call.accounts[0]], ledger)
    except _Failed as failure:
        where = len(message.instructions) - 1
        return outcome | {"err": {"InstructionError": [where, {"Custom": failure.code}]}}
    returned = {"programId": DEVNET.program_id, "data": _encoded(bytes([answer]))}
    return outcome | {"returnData": returned}


def serve_rpc(request, ledger):
    match request.json:
        case {"method": "getSlotLeader"}:
            return Response({"result": LEADER})
        case {"method": "simulateTransaction", "params": [wire, *_]}:
            return Response({"result": {"value": _simulated(b64decode(wire), ledger)}})
    return solana.serve_rpc(request, ledger)
