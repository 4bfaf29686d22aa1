"""Competitions: live, archived and demo."""

from django.db.models import Count
from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.fixtures_app.sports import SPORTS
from brier_cup.leaderboard import notices, sources
from brier_cup.leaderboard.api import scoping, shapes
from brier_cup.leaderboard.api.base import PublicView
from brier_cup.leaderboard.api.openapi import in_path, operation
from brier_cup.leaderboard.api.paging import paged
from brier_cup.leaderboard.api.parameters import (
    Paged,
    choice,
    matching,
)
from brier_cup.leaderboard.rows import Row


class CompetitionQuery(Paged):
    kind = choice(Competition.Kind.values)
    following = serializers.BooleanField(required=False)


def competition_rows(competitions: list[Competition]) -> list[Row]:
    fixtures = Fixture.objects.filter(competition__in=competitions)
    sizes: dict[int, dict[int | None, int]] = {each.pk: {} for each in competitions}
    for pk, season, size in fixtures.values_list("competition", "season").annotate(n=Count("id")):
        sizes[pk][season] = size
    return [
        {
            "slug": each.slug,
            "name": each.name,
            "kind": each.kind,
            "family": each.family,
            "following": each.following,
            "stale": each.stale,
            "window_hours": each.window_hours,
            "seasons": sorted(season for season in sizes[each.pk] if season is not None),
            "matches": sum(sizes[each.pk].values()),
            "questions": 0 if each.family in SPORTS else each.questions.count(),
            "credit": sources.credit([each]),
            "supplied_times": scoping.supplies_times(each),
            "provenance": notices.provenance(each),
        }
        for each in competitions
    ]


class CompetitionList(PublicView):
    @operation("list_competitions", shapes.CompetitionPage, CompetitionQuery, errors=[400])
    def get(self, request: Request) -> Response:
        """Competitions, by slug."""
        asked = CompetitionQuery.of(request)
        found = Competition.objects.filter(matching(asked, kind="kind", following="following"))
        return paged(request, asked, found.order_by("slug"), competition_rows)


class CompetitionDetail(PublicView):
    @operation("competition", shapes.Competition, in_path("slug", "Such as eng.1."), errors=[404])
    def get(self, request: Request, slug: str) -> Response:
        """One competition."""
        competition = Competition.everything.filter(slug=slug).first()
        if competition is None:
            raise Http404("There is no such competition.")
        return Response(competition_rows([competition])[0])
