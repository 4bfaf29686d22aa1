"""What a verification found, with everything needed to redo it by hand."""

from dataclasses import dataclass
from enum import StrEnum

from brier_cup.chain.merkle import Path

Score = tuple[int, int]
"""Participant 1, then participant 2. Either may be the home side."""


class Failure(StrEnum):
    INVALID = "invalid"
    """Malformed, a hash does not match, or it is another fixture's proof or another account."""
    UNVERIFIED = "unverified"
    """A v4 reply does not lead to the root. It need not be forged: our reading may be wrong."""
    NOT_POSTED = "not_posted"
    """The slot is still all zeros."""
    NOT_FINAL = "not_final"
    """The record is on chain, but it is not shown to be a final score."""
    OTHER_SCORE = "other_score"
    """A final score is proved, and it is not the one being settled."""


@dataclass(frozen=True)
class Leaf:
    key: int
    meaning: str
    value: int
    period: int
    hash: str
    """Of the leaf's 12 bytes. A zero by bitmap has no leaf, so there it is the bitmap's hash."""
    by_bitmap: bool
    path: Path
    signed_only: bool = False
    """Its value rests on TxODDS's signature, and its hash and path show nothing."""


@dataclass(frozen=True)
class Receipt:
    """Fields that the verifier did not reach are left empty."""

    verified: bool = False
    """Proved against the chain: every stat leads to the root."""
    failure: Failure | None = None
    cause: str = ""
    proved: str = "Nothing was proved."
    steps: tuple[str, ...] = ()
    final: Score | None = None
    at_90: Score | None = None
    shootout: Score | None = None
    address: str = ""
    day: int | None = None
    slot: int | None = None
    recomputed_root: str = ""
    onchain_root: str = ""
    leaves: tuple[Leaf, ...] = ()
    sub_tree_path: Path = ()
    main_tree_path: Path = ()
    event_root: str = ""
    sub_tree_root: str = ""
    summary_hash: str = ""
    signed_only: bool = False
    """The record is on chain and every binding holds, but some value rests on the signature."""
    signer: str = ""
    """The key whose signature holds."""

    @property
    def holds(self) -> bool:
        return self.verified or self.signed_only
