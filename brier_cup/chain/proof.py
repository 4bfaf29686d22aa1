"""A proof, the bytes that its parts are hashed as, and a strict reader of its old form."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from brier_cup.chain.keys import ALL_KEYS
from brier_cup.chain.merkle import ZERO_MARKER, Path, Sibling, digest

DAY_MS, WINDOW_MS = 86_400_000, 300_000
LONGEST_PATH = 32

U32 = range(2**32)
I32 = range(-(2**31), 2**31)
I64 = range(-(2**63), 2**63)
_TIMES = range(2**16 * DAY_MS)  # an account's day is a u16

STAT_LAYOUT = struct.Struct("<Iii")
SUMMARY_LAYOUT = struct.Struct("<qiqq32s")


class Malformed(ValueError):
    """Input is not what it should be. The message names the field, and never quotes it."""


class Variant(IntEnum):
    """Of a v4 reply. V1 has the old tree, and how V2's is hashed is not published."""

    V1 = 0
    V2 = 1


@dataclass(frozen=True)
class Signed:
    """What a v4 reply says that TxODDS signed."""

    variant: Variant
    payload: bytes
    signature: bytes


@dataclass(frozen=True)
class Stat:
    key: int
    value: int
    period: int
    path: Path = ()
    masked: bool = False
    """A zero of a V2 tree, which has no path that can be checked."""
    signed: Signed | None = None
    """Each stat has its own, since a shoot-out's come in another reply."""

    @property
    def packed(self) -> bytes:
        return STAT_LAYOUT.pack(self.key, self.value, self.period)

    @property
    def hash(self) -> str:
        return digest(self.packed)

    @property
    def bitmap(self) -> bytes | None:
        """The record's bitmap of zeros, if that is what this stat offers in place of a path."""
        if len(self.path) == 2 and self.path[0] == ZERO_MARKER:
            return bytes.fromhex(self.path[1].hash)
        return None


@dataclass(frozen=True)
class Summary:
    """One fixture's updates in one five-minute window."""

    fixture_id: int
    updates: int
    first_ms: int
    last_ms: int
    sub_tree_root: str

    @property
    def packed(self) -> bytes:
        root = bytes.fromhex(self.sub_tree_root)
        return SUMMARY_LAYOUT.pack(self.fixture_id, self.updates, self.first_ms, self.last_ms, root)

    @property
    def hash(self) -> str:
        return digest(b"\x01" + self.packed)

    @property
    def day(self) -> int:
        return self.first_ms // DAY_MS

    @property
    def slot(self) -> int:
        return self.first_ms % DAY_MS // WINDOW_MS


@dataclass(frozen=True)
class Proof:
    stats: tuple[Stat, ...]
    event_root: str
    sub_tree_path: Path
    summary: Summary
    main_tree_path: Path

    def stat(self, key: int) -> Stat | None:
        return next((each for each in self.stats if each.key == key), None)


def parse(data: object) -> Proof:
    """Read either shape of `stat-validation` response: `statKey` with `statKey2`, or `statKeys`."""
    body = as_object(data, "the proof")
    event_root = read_hash(body.get("eventStatRoot"), "eventStatRoot")
    second_root = body.get("eventStatRoot2")
    if second_root is not None and read_hash(second_root, "eventStatRoot2") != event_root:
        raise Malformed("the two stats are from different records")
    return Proof(
        stats=_stats(body),
        event_root=event_root,
        sub_tree_path=read_path(body.get("subTreeProof"), "subTreeProof"),
        summary=read_summary(as_object(body.get("summary"), "summary")),
        main_tree_path=read_path(body.get("mainTreeProof"), "mainTreeProof"),
    )


def as_object(value: object, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Malformed(f"{name} is not a JSON object")
    return value


def as_integer(value: object, name: str, allowed: range) -> int:
    if type(value) is not int or value not in allowed:  # to isinstance, True is an integer
        raise Malformed(f"{name} is not an integer from {allowed[0]} to {allowed[-1]}")
    return value


def as_list(value: object, name: str, longest: int) -> list[Any]:
    if not isinstance(value, list) or len(value) > longest:
        raise Malformed(f"{name} is not a list of at most {longest} items")
    return value


def read_hash(value: object, name: str) -> str:
    if not isinstance(value, list) or len(value) != 32:
        raise Malformed(f"{name} is not a list of 32 bytes")
    return bytes(as_integer(each, f"a byte of {name}", range(256)) for each in value).hex()


HashReader = Callable[[object, str], str]


def read_path(
    value: object, name: str, read: HashReader = read_hash, longest: int = LONGEST_PATH
) -> Path:
    siblings = []
    for each in as_list(value, name, longest):
        node = as_object(each, f"a node of {name}")
        if not isinstance(on_right := node.get("isRightSibling"), bool):
            raise Malformed(f"isRightSibling in {name} is not true or false")
        siblings.append(Sibling(read(node.get("hash"), f"a hash in {name}"), on_right))
    return tuple(siblings)


def _stats(body: dict[str, Any]) -> tuple[Stat, ...]:
    pairs = [(body.get(f"statToProve{n}"), body.get(f"statProof{n}")) for n in ("", "2")]
    pairs = [pair for pair in pairs if pair != (None, None)]
    if body.get("statsToProve") is not None or body.get("statProofs") is not None:
        if pairs:
            raise Malformed("the proof mixes the two shapes of response")
        stats = as_list(body.get("statsToProve"), "statsToProve", len(ALL_KEYS))
        paths = as_list(body.get("statProofs"), "statProofs", len(ALL_KEYS))
        if len(stats) != len(paths):
            raise Malformed("statsToProve and statProofs differ in length")
        pairs = list(zip(stats, paths, strict=True))
    if not pairs:
        raise Malformed("the proof holds no stat")
    return tuple(read_stat(as_object(stat, "a stat"), path) for stat, path in pairs)


def read_stat(stat: dict[str, Any], path: object, read: HashReader = read_hash) -> Stat:
    key = as_integer(stat.get("key"), "a stat's key", U32)
    return Stat(
        key,
        as_integer(stat.get("value"), f"the value of key {key}", I32),
        as_integer(stat.get("period"), f"the period of key {key}", I32),
        read_path(path, f"the path of key {key}", read),
    )


def read_summary(summary: dict[str, Any], read: HashReader = read_hash) -> Summary:
    updates = as_object(summary.get("updateStats"), "updateStats")
    return Summary(
        as_integer(summary.get("fixtureId"), "fixtureId", I64),
        as_integer(updates.get("updateCount"), "updateCount", I32),
        as_integer(updates.get("minTimestamp"), "minTimestamp", _TIMES),
        as_integer(updates.get("maxTimestamp"), "maxTimestamp", _TIMES),
        read(summary.get("eventStatsSubTreeRoot"), "eventStatsSubTreeRoot"),
    )
