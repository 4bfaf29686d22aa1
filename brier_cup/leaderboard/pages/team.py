"""One team: its matches, and who has read them best."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from brier_cup.fixtures_app.models import Fixture, Team
from brier_cup.leaderboard import marks, rows
from brier_cup.leaderboard.finding import played_by
from brier_cup.leaderboard.pages import match_list
from brier_cup.leaderboard.pages.page import Table, is_download, later, page, reads, respond
from brier_cup.leaderboard.scope import Scope
from brier_cup.maths.cautions import in_doubt


@page
@reads("show", "page")
def team(request: HttpRequest, team_id: int) -> HttpResponse:
    teams = Team.objects.filter(placeholder=False).select_related("competition")
    team = get_object_or_404(teams, pk=team_id)
    scope = Scope.dated({**request.GET.dict(), "competition": team.competition.slug})
    its = played_by([team])
    fixtures = Fixture.objects.filter(its)
    asked = fixtures.exclude(question=None).values_list("question", flat=True)
    record = replace(scope.record, only=list(asked))
    if is_download(request):
        tables: dict[str, Table] = {
            "matches": match_list.table(request, scope, its),
            "standings": (
                later(rows.STANDINGS_COLUMNS),
                lambda: map(rows.flat_standing, rows.standings(record, by_lab=False)),
            ),
        }
        return respond(request, "team", scope, {}, tables, team.name)

    standings = [row for row in rows.brief_standings(record, by_lab=False) if row["n"]]
    trusted = [row for row in standings if not in_doubt(row["cautions"])]
    years = fixtures.order_by("-season").values_list("season", flat=True).distinct()
    context = {
        "team": team,
        "elsewhere": teams.filter(name__iexact=team.name).exclude(pk=team.pk).order_by("pk"),
        "seasons": [(year, scope.season_name(year)) for year in years if year],
        "standings": standings,
        "cautions": marks.notes(standings, "name"),
        "best": trusted[0] if trusted else None,
        "rivals": len(trusted) - 1,
        **match_list.listing(request, scope, its),
    }
    return respond(request, "team", scope, context)
