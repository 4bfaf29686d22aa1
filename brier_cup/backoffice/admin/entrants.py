from functools import partial
from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse

from brier_cup.backoffice.admin.operations import OperationsAdmin
from brier_cup.backoffice.forms import entrants as forms
from brier_cup.backoffice.waking import wake_or_warn
from brier_cup.backoffice.wording import utc
from brier_cup.core.db import take_turn
from brier_cup.forecasts.models import Entrant, ListedModel
from brier_cup.maths.field import SIGHTS


@admin.register(Entrant)
class EntrantAdmin(OperationsAdmin):
    add_operation = forms.AddEntrant
    operations = (forms.Substitute, forms.SeatTwin, forms.Move, forms.Retire)
    form = forms.EntrantForm

    list_display = ("name", "slug", "lab", "sees", "seat", "catalogue")
    list_filter = ("active", "kind")
    search_fields = ("name", "slug", "lab__name")
    ordering = ("-active", "lab__name", "-id")
    fields = ("name", "slug", "lab", "kind", "sees", "seat", "catalogue", "endpoint")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entrant]:
        listed = ListedModel.objects
        entrants = Entrant.objects.select_related("lab", "archive", "twin_of")
        return entrants.prefetch_related("twins").annotate(
            listed=Exists(listed.filter(slug=OuterRef("slug"))),
            checked_at=Subquery(listed.order_by("-fetched_at").values("fetched_at")[:1]),
        )

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        fixed = ("slug",) if obj and forms.slug_is_fixed(obj) else ()
        return ("lab", "kind", "sees", "seat", "catalogue", "endpoint", *fixed)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if request.method != "POST":
            return super().change_view(request, object_id, form_url, extra_context)
        with transaction.atomic():
            # Holds back a first forecast, or a rival for the slug, until the edit is saved.
            take_turn("roster")
            Entrant.objects.select_for_update().get(pk=self.get_object(request, object_id).pk)
            return super().change_view(request, object_id, form_url, extra_context)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if "slug" in form.changed_data:
            transaction.on_commit(partial(wake_or_warn, request, "check_roster"))

    @admin.display(ordering="active")
    def seat(self, entrant: Entrant) -> str:
        if entrant.archive:
            return f"Imported into {entrant.archive.slug}"
        if entrant.kind == Entrant.Kind.REFERENCE:
            return "Reference agent, with no seat"
        if entrant.kind in (Entrant.Kind.BASELINE, Entrant.Kind.CLAIM):
            return f"{entrant.get_kind_display()}, with no seat"
        return "Active" if entrant.active else "Retired"

    @admin.display
    def sees(self, entrant: Entrant) -> str:
        return SIGHTS[entrant.sees].capitalize()

    @admin.display
    def endpoint(self, entrant: Entrant) -> str:
        model = entrant.called
        if not model.base_url:
            return "OpenRouter" if entrant.on_openrouter else "Does not apply"
        key = f"the key in {model.key_variable}" if model.key_variable else "no key"
        return f"{model.endpoint_model} at {model.base_url}, with {key}"

    @admin.display(description="On OpenRouter")
    def catalogue(self, entrant: Any) -> str:
        if entrant.kind != Entrant.Kind.MODEL or entrant.base_url:
            return "Does not apply"
        if entrant.checked_at is None:
            return "Not checked yet"
        return f"{'Listed' if entrant.listed else 'NOT LISTED'}, as of {utc(entrant.checked_at)}"
