"""What readers call a family and its questions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from django.utils.text import capfirst

from brier_cup.core.text import counted
from brier_cup.fixtures_app.sports import SPORTS, Sport
from brier_cup.fixtures_app.sports.soccer import SOCCER
from brier_cup.settlement.record import Record


@dataclass(frozen=True)
class Wording:
    label: str
    one: str
    many: str
    sport: Sport | None = None
    """Only a sport has teams, seasons and bets."""

    @property
    def listing(self) -> str:
        """The route that lists them."""
        return "matches" if self.sport else "questions"

    def count(self, number: int) -> str:
        return counted(number, self.one, self.many)

    def say(self, phrase: str) -> str:
        """Put a fixed phrase about matches into these words. Fill in any name afterwards."""
        return re.sub(r"\bmatch(es)?\b", lambda found: self.many if found[1] else self.one, phrase)


def of_family(family: str) -> Wording:
    if sport := SPORTS.get(family):
        return Wording(capfirst(sport.label), sport.words.match, sport.words.matches, sport)
    return Wording(f"{capfirst(family)} questions", "question", "questions")


FOOTBALL = of_family(SOCCER.name)


def of(record: Record) -> Wording:
    return of_family(record.competitions[0].family) if record.competitions else FOOTBALL


def in_order(families: Iterable[str]) -> list[str]:
    """Sports come first, in the order of their list."""
    found = set(families)
    return [name for name in SPORTS if name in found] + sorted(found - SPORTS.keys())
