"""SHA-256 paths, and the bitmap that stands in for the stats that are zero."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256

from brier_cup.chain.keys import ALL_KEYS

EMPTY = "00" * 32


@dataclass(frozen=True)
class Sibling:
    hash: str
    on_right: bool


Path = tuple[Sibling, ...]

ZERO_MARKER = Sibling("01" + "ff" * 31, on_right=False)


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def join(left: str, right: str) -> str:
    return digest(bytes.fromhex(left + right))


def fold(node: str, path: Path) -> str:
    for sibling in path:
        node = join(node, sibling.hash) if sibling.on_right else join(sibling.hash, node)
    return node


def position(path: Path) -> int:
    """Which leaf a path starts from, counting from 0 on the left."""
    return sum(1 << level for level, sibling in enumerate(path) if not sibling.on_right)


def vector(items: Sequence[bytes]) -> bytes:
    """A list, as Borsh writes it."""
    return len(items).to_bytes(4, "little") + b"".join(items)


def packed_path(path: Path) -> bytes:
    return vector([bytes.fromhex(each.hash) + bytes([each.on_right]) for each in path])


def _bit(key: int) -> int:
    part, base = divmod(key, 1000)
    return 1 << (8 * part + base - 1)


def bitmap_of(zero_keys: Iterable[int]) -> bytes:
    return sum(map(_bit, set(zero_keys))).to_bytes(32, "little")


def marks_zero(bitmap: bytes, key: int) -> bool:
    return key in ALL_KEYS and bool(int.from_bytes(bitmap, "little") & _bit(key))
