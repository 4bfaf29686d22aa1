"""Does a result agree with a score that was proved on chain?"""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any

from brier_cup.maths.markets import DRAW, outcome_of

Goals = tuple[int, int]
PARTS = "score", "score_90", "shootout"


@dataclass(frozen=True, slots=True)
class Scoreline:
    """Home first. A part that is not known is None."""

    final: Goals | None
    at_90: Goals | None = None
    shootout: Goals | None = None

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Scoreline":
        """From the columns of a result or a proof, stored or exported."""
        pairs: list[Any] = [(row.get(f"home_{part}"), row.get(f"away_{part}")) for part in PARTS]
        return cls(*(None if None in pair else pair for pair in pairs))

    def home_first(self, first_is_home: bool) -> "Scoreline":
        return (
            self if first_is_home else Scoreline(*(each and each[::-1] for each in astuple(self)))
        )


def written(goals: Goals | None) -> str:
    return f"{goals[0]}-{goals[1]}" if goals else "unknown"


def lost(side: str, score: Goals, lead: int = 0) -> bool:
    """`lead` is the home side's, from a first leg."""
    return outcome_of(score[0] + lead, score[1]) not in (side, DRAW)


def disagreement(
    outcome: str, advanced: str, settled: Scoreline, proved: Scoreline, where: str = "on chain"
) -> str:
    """How the settled result contradicts the proved score, or nothing if it does not."""
    if settled.final != proved.final:
        return f"the final score is {written(settled.final)}, but {written(proved.final)} {where}"
    if proved.at_90 and (
        outcome != outcome_of(*proved.at_90) or settled.at_90 not in (None, proved.at_90)
    ):
        ours = written(settled.at_90) if settled.at_90 else outcome
        return f"the result after 90 minutes is {ours}, but {written(proved.at_90)} {where}"
    if advanced and proved.shootout and lost(advanced, proved.shootout):
        return f"{advanced} went through, but the shoot-out is {written(proved.shootout)} {where}"
    return ""
