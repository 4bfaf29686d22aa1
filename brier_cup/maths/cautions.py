"""Reasons to doubt a record that was made after the results were known."""

from collections.abc import Iterable

from brier_cup.maths.verdict import AHEAD, Comparison

LEAK, SEEN, ANONYMOUS = "likely_leak", "may_have_seen_results", "anonymous"
CAUTIONS = {
    LEAK: "likely leak",
    SEEN: "may have seen results",
    ANONYMOUS: "anonymous: weaker than a cutoff",
}
"""The gravest first."""

UNHEARD_OF_GAP = -0.02


def too_good_to_be_true(versus: Comparison) -> bool:
    """Is it ahead of closing lines by more than luck can explain, and by 0.02 of Brier or more?

    Luck is ruled out by the verdict, so a few lucky matches never count, and an entrant that is
    only as good as the line is flagged no more often than it gets a false `ahead`. Skill is ruled
    out by the size: Pinnacle's closing line gains about 0.001 on its own earlier price. The size
    is held to the gap, not to the end of its range, or a gap of −0.13 would pass for skill from
    its first verdict until its range had narrowed.
    """
    return versus.verdict == AHEAD and versus.gap is not None and versus.gap <= UNHEARD_OF_GAP


def in_doubt(cautions: Iterable[str]) -> bool:
    """Such a record answers nothing. An anonymous one still does, with its caution beside it."""
    return not {LEAK, SEEN}.isdisjoint(cautions)
