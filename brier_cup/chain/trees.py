"""The trees that TxODDS builds over five minutes of score records, for the demo and the tests."""

import struct
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

from brier_cup.chain import multiproof, v4
from brier_cup.chain.merkle import (
    EMPTY,
    ZERO_MARKER,
    Path,
    Sibling,
    bitmap_of,
    digest,
    join,
    position,
)
from brier_cup.chain.proof import Proof, Stat, Summary, Variant


class Tree:
    def __init__(self, leaves: Sequence[str]) -> None:
        self.levels = []
        level = list(leaves)
        while len(level) > 1:
            if len(level) % 2:
                level.append(level[-1])
            self.levels.append(level)
            level = list(map(join, level[::2], level[1::2]))
        self.root = level[0] if level else EMPTY

    def path(self, index: int) -> Path:
        return tuple(
            Sibling(level[(index >> height) ^ 1], on_right=(index >> height) % 2 == 0)
            for height, level in enumerate(self.levels)
        )


@dataclass(frozen=True)
class Record:
    fixture_id: int
    seq: int
    ts: int
    period: int
    stats: Mapping[int, int]

    @cached_property
    def leaves(self) -> list[Stat]:
        return [Stat(key, value, self.period) for key, value in sorted(self.stats.items()) if value]

    @cached_property
    def tree(self) -> Tree:
        return Tree([leaf.hash for leaf in self.leaves])

    @cached_property
    def bitmap(self) -> bytes:
        return bitmap_of(key for key, value in self.stats.items() if not value)

    def stat(self, key: int) -> Stat:
        for index, leaf in enumerate(self.leaves):
            if leaf.key == key:
                return replace(leaf, path=self.tree.path(index))
        return Stat(key, 0, self.period, (ZERO_MARKER, Sibling(self.bitmap.hex(), on_right=False)))


class _Fixture:
    def __init__(self, records: Iterable[Record]) -> None:
        self.records = sorted(records, key=lambda record: record.seq)
        self.tree = Tree(
            [node for each in self.records for node in (digest(each.bitmap), each.tree.root)]
        )
        times = [each.ts for each in self.records]
        self.summary = Summary(
            self.records[0].fixture_id, len(times), min(times), max(times), self.tree.root
        )


class Batch:
    """All the records of one window, of which there must be at least one."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._ids = sorted({each.fixture_id for each in records})
        self._fixtures = [
            _Fixture(each for each in records if each.fixture_id == wanted) for wanted in self._ids
        ]
        times = [each.ts for each in records]
        self.first_ms = min(times)
        header = struct.pack("<Biiqq", 0, len(records), len(self._ids), min(times), max(times))
        self._tree = Tree([digest(header), *(each.summary.hash for each in self._fixtures)])
        self.root = self._tree.root

    def prove(self, record: Record, keys: Iterable[int]) -> Proof:
        place = self._ids.index(record.fixture_id)
        fixture = self._fixtures[place]
        return Proof(
            stats=tuple(map(record.stat, keys)),
            event_root=record.tree.root,
            sub_tree_path=fixture.tree.path(2 * fixture.records.index(record) + 1),
            summary=fixture.summary,
            main_tree_path=self._tree.path(place + 1),
        )


def as_response(proof: Proof, ts: int, *, listed: bool = True) -> dict[str, Any]:
    """In the old form: `listed` for `statKeys`, otherwise for `statKey` and `statKey2`."""
    summary = proof.summary
    body: dict[str, Any] = {
        "ts": ts,
        "eventStatRoot": _numbers(proof.event_root),
        "summary": {
            "fixtureId": summary.fixture_id,
            "updateStats": {
                "updateCount": summary.updates,
                "minTimestamp": summary.first_ms,
                "maxTimestamp": summary.last_ms,
            },
            "eventStatsSubTreeRoot": _numbers(summary.sub_tree_root),
        },
        "subTreeProof": _nodes(proof.sub_tree_path),
        "mainTreeProof": _nodes(proof.main_tree_path),
    }
    stats = [{"key": each.key, "value": each.value, "period": each.period} for each in proof.stats]
    paths = [_nodes(each.path) for each in proof.stats]
    if listed:
        return body | {"statsToProve": stats, "statProofs": paths}
    for suffix, stat, path in zip(("", "2"), stats, paths, strict=False):
        body |= {f"statToProve{suffix}": stat, f"statProof{suffix}": path}
    return body


def as_v4_response(
    proof: Proof, ts: int, variant: Variant, sign: Callable[[bytes], bytes]
) -> dict[str, Any]:
    """V1 with a path for each leaf, or V2 with a multiproof and a mask.

    How V2 is really hashed is not published. Here it has the old tree, and a mask that is blank.
    """
    payload = as_response(proof, ts)
    stats, paths = payload.pop("statsToProve"), payload.pop("statProofs")
    payload["fixtureProof"] = payload.pop("subTreeProof")
    indices: list[int] = []
    shared: Path = ()
    mask = None
    if variant == Variant.V1:
        about = [{"statProof": path} for path in paths]
    else:
        indices, shared = _multiproof([each.path for each in proof.stats if each.value])
        flagged = tuple(replace(each, masked=not each.value) for each in proof.stats)
        proof, about = replace(proof, stats=flagged), [{"isZero": each.masked} for each in flagged]
        mask = bytes(v4.MASK_SIZE) if len(indices) < len(stats) else None
        payload["rawMask"] = mask and mask.hex()
    payload["leaves"] = [{"stat": stat, **more} for stat, more in zip(stats, about, strict=True)]
    payload |= {"multiproofHashes": _nodes(shared), "leafIndices": indices}
    signed = bytes([variant]) + v4.signed_bytes(proof, variant, ts, shared, indices, mask)
    return {"payload": payload, "signature": b64encode(sign(sha256(signed).digest())).decode()}


def _multiproof(paths: Sequence[Path]) -> tuple[list[int], Path]:
    indices = [(1 << len(path)) + position(path) for path in paths]
    siblings = {
        (index >> height) ^ 1: sibling
        for index, path in zip(indices, paths, strict=True)
        for height, sibling in enumerate(path)
    }
    return indices, tuple(siblings[each] for each in multiproof.wanted(indices))


def _numbers(node: str) -> list[int]:
    return list(bytes.fromhex(node))


def _nodes(path: Path) -> list[dict[str, Any]]:
    return [{"hash": _numbers(each.hash), "isRightSibling": each.on_right} for each in path]
