"""A `stat-validation-v4` reply, and the bytes that TxODDS signs.

This follows TxODDS's documentation and IDL. No real reply has been seen.
"""

from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import Any

from brier_cup.chain import multiproof
from brier_cup.chain.keys import ALL_KEYS
from brier_cup.chain.merkle import Path, packed_path, vector
from brier_cup.chain.networks import Network
from brier_cup.chain.proof import (
    I64,
    LONGEST_PATH,
    U32,
    Malformed,
    Proof,
    Signed,
    Stat,
    Variant,
    as_integer,
    as_list,
    as_object,
    read_hash,
    read_path,
    read_stat,
    read_summary,
)

MASK_SIZE, SIGNATURE_SIZE = 512, 64


def is_v4(data: object) -> bool:
    return isinstance(data, dict) and "payload" in data


def parse(data: object) -> Proof:
    reply = as_object(data, "the proof")
    payload = as_object(reply.get("payload"), "payload")
    leaves = as_list(payload.get("leaves"), "leaves", len(ALL_KEYS))
    if not (leaves := [as_object(each, "a leaf") for each in leaves]):
        raise Malformed("the proof holds no stat")
    with_paths = all(each.get("statProof") is not None for each in leaves)
    variant = Variant.V1 if with_paths else Variant.V2
    proof = Proof(
        stats=tuple(_leaf(each, variant) for each in leaves),
        event_root=_hash(payload.get("eventStatRoot"), "eventStatRoot"),
        sub_tree_path=read_path(payload.get("fixtureProof"), "fixtureProof", _hash),
        summary=read_summary(as_object(payload.get("summary"), "summary"), _hash),
        main_tree_path=read_path(payload.get("mainTreeProof"), "mainTreeProof", _hash),
    )
    most = LONGEST_PATH * len(leaves)
    shared = read_path(payload.get("multiproofHashes") or [], "multiproofHashes", _hash, most)
    indices = [
        as_integer(each, "a leaf's index", U32)
        for each in as_list(payload.get("leafIndices") or [], "leafIndices", len(leaves))
    ]
    given = payload.get("rawMask") if variant == Variant.V2 else None
    mask = _bytes(given, "rawMask", MASK_SIZE) if given else None
    ts = as_integer(payload.get("ts"), "ts", I64)

    signed = Signed(variant, signed_bytes(proof, variant, ts, shared, indices, mask), b"")
    with suppress(Malformed):  # paths that reach the root need no signature
        signature = _bytes(reply.get("signature"), "signature", SIGNATURE_SIZE)
        signed = replace(signed, signature=signature)
    stats = _expanded(proof.stats, indices, shared)
    return replace(proof, stats=tuple(replace(each, signed=signed) for each in stats))


def signed_bytes(
    proof: Proof,
    variant: Variant,
    ts: int,
    shared: Path,
    indices: Sequence[int],
    mask: bytes | None,
) -> bytes:
    """The payload in Borsh, after its variant's byte. The summary is no part of it."""
    leaves = [
        stat.packed + (packed_path(stat.path) if variant == Variant.V1 else bytes([stat.masked]))
        for stat in proof.stats
    ]
    optional_mask = b"\0" if mask is None else b"\1" + mask
    return (
        ts.to_bytes(8, "little", signed=True)
        + bytes.fromhex(proof.event_root)
        + packed_path(proof.sub_tree_path)
        + vector(leaves)
        + packed_path(shared)
        + vector([index.to_bytes(4, "little") for index in indices])
        + (optional_mask if variant == Variant.V2 else b"")
    )


def signer_of(signed: Signed, network: Network) -> str:
    """Which of the network's keys signed it, if any did."""
    # Imported here, as it is large and only proofs need it.
    from solders.pubkey import Pubkey
    from solders.signature import Signature

    if signed.signature:
        signature = Signature.from_bytes(signed.signature)
        for tag in (bytes([signed.variant]), b""):  # servers on IDL 1.5.14 leave the byte out
            for key in network.signers:
                if signature.verify(Pubkey.from_string(key), sha256(tag + signed.payload).digest()):
                    return key
    return ""


def _bytes(value: object, name: str, size: int) -> bytes:
    """Hex and base64 of the same bytes never have the same length."""
    if isinstance(value, str):
        for decode, text in ((bytes.fromhex, value.removeprefix("0x")), (_base64, value)):
            with suppress(ValueError):
                if len(found := decode(text)) == size:
                    return found
    raise Malformed(f"{name} is not {size} bytes in hex or base64")


def _base64(text: str) -> bytes:
    return b64decode(text, validate=True)


def _hash(value: object, name: str) -> str:
    return _bytes(value, name, 32).hex() if isinstance(value, str) else read_hash(value, name)


def _leaf(leaf: dict[str, Any], variant: Variant) -> Stat:
    stat = as_object(leaf.get("stat"), "a stat")
    if variant == Variant.V1:
        return read_stat(stat, leaf["statProof"], _hash)
    if not isinstance(masked := leaf.get("isZero"), bool):
        raise Malformed("the leaves have neither a statProof each nor an isZero each")
    read = read_stat(stat, [])
    if masked and read.value:
        raise Malformed(f"key {read.key} is {read.value}, but is marked as zero")
    return replace(read, masked=masked)


def _expanded(stats: Sequence[Stat], indices: Sequence[int], shared: Path) -> list[Stat]:
    """With the multiproof's paths, where it has any. Zeros may or may not have an index."""
    indexed = stats if len(stats) == len(indices) else [each for each in stats if each.value]
    hashes = [each.hash for each in shared]
    paths = multiproof.expand([each.hash for each in indexed], indices, hashes) or []
    found = dict(zip(indexed, paths, strict=False))
    return [replace(each, path=each.path or found.get(each, ())) for each in stats]
