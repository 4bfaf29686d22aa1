"""What `competition` and `season` select."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings

from brier_cup.fixtures_app.models import Competition
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope


def listed(asked: Mapping[str, Any]) -> list[Competition]:
    """A list of facts may span archives and live play, which a record folded from them may not."""
    scope = Scope.from_query(asked)
    return scope.competitions if "competition" in asked else scope.known


def supplies_times(competition: Competition) -> bool:
    return competition.kind != Competition.Kind.LIVE


def about(scope: Scope) -> Row:
    return {
        "demo": settings.DEMO_MODE,
        "competition": scope.competition and scope.competition.slug,
        "family": scope.family or None,
        "credit": scope.credit,
        "season": scope.season,
        "since": scope.period.since,
        "until": scope.period.until,
        "supplied_times": scope.record.supplied_times,
    }
