from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from brier_cup.backoffice.admin.operations import OperationsAdmin
from brier_cup.backoffice.forms.competitions import FollowAgain, FollowLeague, StopFollowing
from brier_cup.backoffice.wording import feed_state
from brier_cup.fixtures_app import competitions
from brier_cup.fixtures_app.models import Competition


@admin.register(Competition)
class CompetitionAdmin(OperationsAdmin):
    add_operation = FollowLeague
    operations = (FollowAgain, StopFollowing)

    list_display = ("name", "slug", "kind", "following", "window_hours", "feed")
    list_filter = ("following", "kind")
    search_fields = ("name", "slug")
    ordering = ("-following", "name")
    fields = ("name", "window_hours", "slug", "kind", "following", "feed")
    readonly_fields = ("slug", "kind", "following", "feed")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Competition]:
        return Competition.objects.all()

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        page = super().changelist_view(request, extra_context)
        for why in competitions.lately_dropped() if page.status_code == 200 else ():
            messages.warning(request, why)
        return page

    def has_add_permission(self, request: HttpRequest) -> bool:
        # Following a slug that is already known changes its row.
        return super().has_add_permission(request) and self.has_change_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Only for one that holds nothing, such as a mistyped league."""
        if obj is None or obj.following or not super().has_delete_permission(request, obj):
            return False
        held = (obj.fixtures, obj.questions, obj.imported_entrants, obj.seals)
        return not any(each.exists() for each in held)

    def feed(self, competition: Competition) -> str:
        return feed_state(competition)
