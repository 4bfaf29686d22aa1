"""One set of hashes for several leaves, expanded into a path for each.

An index numbers a node: the root is 1, and n has the children 2n and 2n + 1. Nothing rests on
the expansion being right, since each path is then folded like any other.
"""

from collections.abc import Iterator, Sequence

from brier_cup.chain.merkle import Path, Sibling, join


def wanted(indices: Sequence[int]) -> Iterator[int]:
    """The nodes that these leaves do not determine, level by level from the left."""
    level = set(indices)
    while max(level, default=1) > 1:
        yield from (index ^ 1 for index in sorted(level) if index ^ 1 not in level)
        level = {index // 2 for index in level}


def expand(
    leaves: Sequence[str], indices: Sequence[int], hashes: Sequence[str]
) -> list[Path] | None:
    """None unless the leaves are on one level, and the hashes are exactly those wanted."""
    missing = list(wanted(indices))
    depths = {index.bit_length() for index in indices}
    if len(depths) != 1 or 0 in depths or len(leaves) != len(indices):
        return None
    if len(hashes) != len(missing):
        return None
    nodes = dict(zip([*missing, *indices], [*hashes, *leaves], strict=True))
    heights = range(depths.pop() - 1)
    for height in heights:
        for parent in {index >> (height + 1) for index in indices}:
            nodes[parent] = join(nodes[2 * parent], nodes[2 * parent + 1])
    return [
        tuple(Sibling(nodes[(index >> up) ^ 1], on_right=(index >> up) % 2 == 0) for up in heights)
        for index in indices
    ]
