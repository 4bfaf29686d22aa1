"""Finding the matches that need the operator's ruling, or have had one."""

from django.db.models import Q, QuerySet

from brier_cup.fixtures_app.models import Fixture
from brier_cup.settlement.models import Result

RULED = Q(result_source=Result.Source.OPERATOR)


def matches() -> QuerySet[Fixture]:
    """With their standing result as `result_…`, which is None where there is none."""
    names = ("source", "outcome", "advanced", "home_score_90", "away_score_90")
    return Fixture.objects.annotate(**{f"result_{name}": Result.latest(name) for name in names})


def held(among: QuerySet[Fixture]) -> QuerySet[Fixture]:
    """A ruling ends the hold, although the feed goes on giving its reason for one."""
    return among.exclude(held_because="").filter(Q(result_source=None) | ~RULED)
