"""Match cards, and the lists of matches that pages show."""

from collections.abc import Iterable
from statistics import fmean

from django.db.models import QuerySet

from brier_cup.fixtures_app.models import Fixture, Status
from brier_cup.leaderboard import matches
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.maths.field import BASELINE

AHEAD = (Status.SCHEDULED, Status.POSTPONED)


def live(scope: Scope) -> QuerySet[Fixture]:
    return matches.in_order(scope.fixtures().filter(status=Status.IN_PLAY))


def upcoming(scope: Scope) -> QuerySet[Fixture]:
    # A postponed match keeps its old date, and would otherwise head the list for weeks.
    ahead = matches.in_order(scope.fixtures().filter(status__in=AHEAD))
    return ahead.order_by("-status", "kickoff", "external_id")


def played(scope: Scope) -> QuerySet[Fixture]:
    return matches.in_order(scope.fixtures().exclude(status__in=(*AHEAD, Status.IN_PLAY))).reverse()


def cards(fixtures: Iterable[Fixture]) -> list[Row]:
    fixtures = list(fixtures)
    return [
        {**row, "fixture": fixture, **_consensus(row)}
        for fixture, row in zip(fixtures, matches.match_rows(fixtures), strict=True)
    ]


def _consensus(match: Row) -> Row:
    """The mean of what stands, baselines aside, in the match's own market if anyone priced it."""
    counted = [each for each in match["forecasts"] if each["counted"] and each["kind"] != BASELINE]
    priced = [each for each in counted if each["market"] == match["market"]] or counted
    priced.sort(key=lambda each: each["made_at"])
    standing = {each["entrant"]: each["probabilities"] for each in priced}
    outcomes: Row = next(iter(standing.values()), {})
    mean = {name: fmean(each[name] for each in standing.values()) for name in outcomes}
    return {"consensus": mean, "forecasters": len(standing)}
