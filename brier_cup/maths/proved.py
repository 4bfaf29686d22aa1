"""Does a result agree with a score that was proved on chain?"""

from dataclasses import dataclass

from brier_cup.maths.probabilities import DRAW, outcome_of

Goals = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Scoreline:
    """Home first. A part that is not known is None."""

    final: Goals | None
    at_90: Goals | None = None
    shootout: Goals | None = None


def disagreement(
    outcome: str, advanced: str, settled: Scoreline, proved: Scoreline, where: str = "on chain"
) -> str:
    """How the settled result contradicts the proved score, or nothing if it does not."""

    def written(goals: Goals | None) -> str:
        return f"{goals[0]}-{goals[1]}" if goals else "unknown"

    if settled.final != proved.final:
        return f"the final score is {written(settled.final)}, but {written(proved.final)} {where}"
    if proved.at_90 and (
        outcome != outcome_of(*proved.at_90) or settled.at_90 not in (None, proved.at_90)
    ):
        ours = written(settled.at_90) if settled.at_90 else outcome
        return f"the result after 90 minutes is {ours}, but {written(proved.at_90)} {where}"
    if advanced and proved.shootout and outcome_of(*proved.shootout) not in (advanced, DRAW):
        return f"{advanced} went through, but the shoot-out is {written(proved.shootout)} {where}"
    return ""
