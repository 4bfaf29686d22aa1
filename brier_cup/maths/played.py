"""What the statistical baselines learn from, and how they price a tie."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from math import fsum

from brier_cup.maths.probabilities import AWAY, HOME


@dataclass(frozen=True, slots=True)
class Played:
    """A finished match after 90 minutes. Teams are any distinct numbers."""

    kickoff: datetime
    home: int
    away: int
    outcome: str
    goals: tuple[int, int] | None = None
    """A feed can know that a match went to extra time, and not at what score."""
    neutral: bool = False


def advancing(margins: Mapping[int, float], lead: int, if_level: float) -> dict[str, float]:
    """P(home goes through) = P(margin + lead > 0) + P(margin + lead = 0) × `if_level`.

    `margins` is the chance of each home minus away score after 90 minutes, and `lead` is the
    home side's from a first leg. Away goals do not count double.
    """
    ahead = fsum(chance for margin, chance in margins.items() if margin + lead > 0)
    home = min(ahead + margins.get(-lead, 0) * if_level, 1)
    return {HOME: home, AWAY: 1 - home}
