"""The sports. A new one is a module with a `Sport`, and an entry here."""

from brier_cup.fixtures_app.feeds import FEEDS
from brier_cup.fixtures_app.sports.american_football import AMERICAN_FOOTBALL
from brier_cup.fixtures_app.sports.base import Sport as Sport
from brier_cup.fixtures_app.sports.baseball import BASEBALL
from brier_cup.fixtures_app.sports.basketball import BASKETBALL
from brier_cup.fixtures_app.sports.hockey import HOCKEY
from brier_cup.fixtures_app.sports.soccer import SOCCER

SPORTS: dict[str, Sport] = {
    each.name: each for each in (SOCCER, BASKETBALL, AMERICAN_FOOTBALL, HOCKEY, BASEBALL)
}


def of_league(slug: str) -> Sport:
    """Soccer's leagues are too many to list, so it takes any that no other sport claims."""
    return next((each for each in SPORTS.values() if slug in each.leagues), SOCCER)


def supported() -> str:
    named = ", ".join([*(league for each in SPORTS.values() for league in each.leagues), *FEEDS])
    return f"{named}, and ESPN's football leagues, whose slugs look like eng.1 and fifa.world"
