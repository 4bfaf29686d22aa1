"""The sports. A new one is a module with a `Sport`, and an entry here."""

from brier_cup.fixtures_app.sports.american_football import AMERICAN_FOOTBALL
from brier_cup.fixtures_app.sports.base import Sport as Sport
from brier_cup.fixtures_app.sports.soccer import SOCCER

SPORTS: dict[str, Sport] = {each.name: each for each in (SOCCER, AMERICAN_FOOTBALL)}


def of_league(slug: str) -> Sport:
    """Soccer's leagues are too many to list, so it takes any that no other sport claims."""
    return next((each for each in SPORTS.values() if slug in each.leagues), SOCCER)
