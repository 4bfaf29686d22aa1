from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from brier_cup.backoffice.admin.base import ReadOnlyAdmin, StrictAdmin
from brier_cup.backoffice.admin.facts import LeagueFilter
from brier_cup.backoffice.forms.aliases import AliasForm
from brier_cup.fixtures_app.models import Team, TeamAlias


@admin.register(Team)
class TeamAdmin(ReadOnlyAdmin):
    list_display = ("name", "competition", "also_known_as")
    list_filter = (("competition", LeagueFilter), "placeholder")
    search_fields = ("name", "aliases__alias")
    ordering = ("name",)
    readonly_fields = ("also_known_as",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        return super().get_queryset(request).prefetch_related("aliases")

    def also_known_as(self, team: Team) -> str:
        return ", ".join(sorted(each.alias for each in team.aliases.all()))


@admin.register(TeamAlias)
class TeamAliasAdmin(StrictAdmin):
    # An alias is only its mapping, so a wrong one is deleted and added again.
    nobody_may = ("change",)
    form = AliasForm
    fields = ("alias", "team")
    list_display = ("alias", "team", "competition")
    list_select_related = ("team__competition",)
    list_filter = (("team__competition", LeagueFilter),)
    search_fields = ("alias", "team__name")
    ordering = ("alias",)

    @admin.display(ordering="team__competition__name")
    def competition(self, alias: TeamAlias) -> str:
        return alias.team.competition.name
