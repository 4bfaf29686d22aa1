"""Where a competition's general questions came from, and whom to credit for its data."""

from collections.abc import Iterable
from functools import lru_cache

from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.fixtures_app.sports import SPORTS
from brier_cup.fixtures_app.sports.american_football import AMERICAN_FOOTBALL
from brier_cup.general.models import Origin
from brier_cup.markets.models import Line
from brier_cup.settlement.archive.games import NFLVERSE_CREDIT


@lru_cache(maxsize=256)
def _read(competition: int, newest: object) -> list[tuple[str, str]]:
    """This reads every question, so it is kept until there is a newer one."""
    origins = Origin.objects.filter(question__competition=competition)
    return list(origins.values_list("source", "credit").distinct())


def _is_from_nflverse(competition: Competition) -> bool:
    """Its games have no origin, so the credit is stored as its lines' source."""
    if (competition.kind, competition.family) != (Competition.Kind.ARCHIVE, AMERICAN_FOOTBALL.name):
        return False
    return Line.objects.filter(question__competition=competition, source=NFLVERSE_CREDIT).exists()


def _sources(competitions: Iterable[Competition]) -> list[tuple[str, str]]:
    found = []
    for each in competitions:
        if each.family not in SPORTS:
            asked = Question.objects.filter(competition=each).order_by("-pk")
            found += _read(each.pk, asked.values_list("pk", "recorded_at").first())
        elif _is_from_nflverse(each):
            found.append(("", f"Games and lines: {NFLVERSE_CREDIT}."))
    return found


def names(competitions: Iterable[Competition]) -> list[str]:
    return sorted({source for source, _ in _sources(competitions) if source})


def credit(competitions: Iterable[Competition]) -> str:
    return " ".join(sorted({credit for _, credit in _sources(competitions) if credit}))
