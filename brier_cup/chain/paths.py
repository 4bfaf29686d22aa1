"""From a proof's stats up to its fixture's sub-tree root."""

from brier_cup.chain.merkle import Sibling, digest, fold, marks_zero, position
from brier_cup.chain.proof import Proof, Stat, Variant


class Broken(ValueError):
    """A path does not lead where the proof says."""


def check_stat(stat: Stat, proof: Proof) -> None:
    """The stat is in the proof's record, as a leaf or as a zero in the bitmap beside it.

    An inner node cannot pass for a leaf, because leaves (12 bytes), bitmaps (32), summaries (61)
    and pairs of nodes (64) are all hashed here, from inputs of different lengths.
    """
    if (bitmap := stat.bitmap) is None:
        if fold(stat.hash, stat.path) != proof.event_root:
            raise Broken(f"the path of key {stat.key} does not lead to the record's root")
    elif stat.value != 0:
        raise Broken(f"key {stat.key} is {stat.value}, but its path is that of a zero")
    elif stat.path[1].on_right or not marks_zero(bitmap, stat.key):
        raise Broken(f"the record's bitmap does not mark key {stat.key} as zero")
    elif proof.sub_tree_path[:1] != (Sibling(digest(bitmap), on_right=False),):
        raise Broken(f"the bitmap given for key {stat.key} is not this record's")


def check_one_record(proof: Proof) -> None:
    """The stats all come from one record, and say one thing about each key.

    Nothing hashed says where a record's tree ends and the sub-tree begins, so a forger could name
    a node above two records as `eventStatRoot` and take a goal count from each. Leaves are in key
    order, which puts the goals at a record's far left, and a record is to the right of its bitmap.
    Seen from any higher node, the goals are out of place. A v4 stat's place is left to `weigh`.
    """
    seen: dict[int, Stat] = {}
    for stat in proof.stats:
        first = seen.setdefault(stat.key, stat)
        if first.packed != stat.packed:
            raise Broken(f"key {stat.key} is given twice, and the two disagree")
        if stat.signed is None:
            _check_place(stat)


def _check_place(stat: Stat) -> None:
    if stat.bitmap is None and position(stat.path) >= stat.key:
        raise Broken(f"key {stat.key} is out of place, so the stats may span several records")


def weigh(stat: Stat, proof: Proof, *, signed: bool) -> bool:
    """True if the stat reaches the record's root, and False if only the signature vouches for it.

    `signed` says whether its reply's signature holds. With neither, this raises `Broken`.
    """
    if stat.signed is None:
        check_stat(stat, proof)
        return True
    if stat.signed.variant == Variant.V2 and not signed:
        # The order of a V2 tree is unknown, so only the signature shows that it is one record's.
        raise Broken(f"key {stat.key} needs TxODDS's signature, which does not hold")
    try:
        check_stat(stat, proof)
        if stat.signed.variant == Variant.V1:
            _check_place(stat)
    except Broken as broken:
        if not signed:
            raise Broken(f"{broken}, and TxODDS's signature does not hold") from None
        return False
    return not stat.masked


def check_sub_tree(proof: Proof) -> None:
    if fold(proof.event_root, proof.sub_tree_path) != proof.summary.sub_tree_root:
        raise Broken("the record's path does not lead to the fixture's sub-tree root")
