"""Finding matches by team and by day."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import Any, Self

from django.db.models import Q

from brier_cup.core.db import id_list
from brier_cup.fixtures_app.models import Team, TeamAlias
from brier_cup.fixtures_app.names import name_key
from brier_cup.leaderboard.scope import BadParameter, Scope


def played_by(teams: Iterable[Team]) -> Q:
    ids = [each.pk for each in teams]
    return Q(home__in=id_list(ids)) | Q(away__in=id_list(ids))


def _plain(name: str) -> str:
    """So that "atletico" finds Atlético."""
    letters = unicodedata.normalize("NFKD", name_key(name))
    return "".join(each for each in letters if not unicodedata.combining(each))


@dataclass
class Search:
    scope: Scope
    team: str
    day: date | None

    @classmethod
    def from_query(cls, scope: Scope, query: Mapping[str, Any]) -> Self:
        try:
            day = date.fromisoformat(query["date"]) if query.get("date") else None
        except ValueError:
            raise BadParameter("date", "must be a day such as 2026-08-21") from None
        return cls(scope, query.get("team", "").strip(), day)

    def __bool__(self) -> bool:
        return bool(self.team or self.day)

    @cached_property
    def every_team(self) -> list[Team]:
        teams = Team.objects.filter(competition__in=self.scope.competitions, placeholder=False)
        return list(teams.prefetch_related("competition").order_by("name", "pk"))

    @cached_property
    def teams(self) -> list[Team]:
        """Those with every word that was typed in their name, or in another spelling of it."""
        if not self.team:
            return self.every_team
        aliases = TeamAlias.objects.filter(team__competition__in=self.scope.competitions)
        names = [(each.pk, each.name) for each in self.every_team]
        names += aliases.values_list("team", "alias")
        words = set(_plain(self.team).split())
        found = {pk for pk, name in names if all(word in _plain(name) for word in words)}
        return [each for each in self.every_team if each.pk in found]

    @property
    def wanted(self) -> Q:
        wanted = played_by(self.teams) if self.team else Q()
        if self.day:
            ends = [datetime.combine(self.day, each, UTC) for each in (time.min, time.max)]
            wanted &= Q(kickoff__range=ends)
        return wanted
