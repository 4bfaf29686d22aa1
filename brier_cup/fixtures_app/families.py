"""The sources of questions. Each sport is a family, and a competition has one for ever.

Those whose questions `predict` asks are subclasses of `forecasts.families.Asked`.
"""

from dataclasses import dataclass

from brier_cup.maths.record import ARENA


@dataclass(frozen=True)
class Family:
    name: str
    """As `Competition.family` stores it."""
    slug: str = ""
    """Of its one competition, if that is built in. Nobody follows or imports such a one."""
    page: str = ""
    """The name of its route, if it has pages of its own."""
    open_to_bots: bool = True
    trades: bool = False
    """Its record also holds cohorts, trades, and the calls that are about no one question."""


FAMILIES: dict[str, Family] = {}


def register(family: Family) -> None:
    FAMILIES[family.name] = family


def with_trait(trait: str) -> list[str]:
    """The names of the families that have it, to filter by."""
    return [name for name, each in FAMILIES.items() if getattr(each, trait)]


register(Family("arena", slug=ARENA, page="arena", open_to_bots=False, trades=True))
