from functools import partial
from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import (
    BooleanField,
    Exists,
    ExpressionWrapper,
    OuterRef,
    QuerySet,
    Subquery,
    Value,
)
from django.db.models.functions import Coalesce, NullIf
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from brier_cup.backoffice.admin.operations import OperationsAdmin
from brier_cup.backoffice.forms import entrants as forms
from brier_cup.backoffice.forms import mending
from brier_cup.backoffice.forms.setups import SeatSetup
from brier_cup.backoffice.forms.successors import ApproveSuccessors
from brier_cup.backoffice.waking import wake_or_warn
from brier_cup.backoffice.wording import utc
from brier_cup.core.db import in_turn
from brier_cup.forecasts import tuning
from brier_cup.forecasts.models import Entrant, ListedModel
from brier_cup.maths.field import SIGHTS


def _shown(entrant: Entrant | None) -> tuple[str, ...]:
    usual = ("lab", "kind", "sees", "seat", "catalogue", "endpoint")
    if entrant and entrant.setup:
        return (*usual, "cutoff", "content")
    if entrant and entrant.kind in (Entrant.Kind.MODEL, Entrant.Kind.TWIN):
        return (*usual, "tuned")
    return usual


@admin.register(Entrant)
class EntrantAdmin(OperationsAdmin):
    add_operation = forms.AddEntrant
    operations = (
        *(forms.Substitute, forms.SeatTwin, forms.Tune, forms.Move, forms.Retire),
        *(mending.Retry, mending.Correct, mending.Withdraw),
    )
    list_operations = (ApproveSuccessors, SeatSetup)
    form = forms.EntrantForm
    nobody_may = ("delete",)

    list_display = ("name", "slug", "lab", "sees", "seat", "catalogue")
    list_filter = ("active", "kind")
    search_fields = ("name", "slug", "lab__name")
    ordering = ("-active", "lab__name", "-id")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entrant]:
        listed = ListedModel.objects
        entrants = Entrant.objects.select_related("lab", "archive", "twin_of")
        entrants = entrants.prefetch_related("twins", "setups")
        model = Coalesce(NullIf(OuterRef("endpoint_model"), Value("")), OuterRef("slug"))
        # `has_answered` fills the cached property, which would cost a query for each row.
        return entrants.annotate(  # type: ignore[no-redef]
            has_answered=ExpressionWrapper(Entrant.answering(), BooleanField()),
            listed=Exists(listed.filter(slug=model)),
            checked_at=Subquery(listed.order_by("-fetched_at").values("fetched_at")[:1]),
        )

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["name", "slug", *_shown(obj)]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        fixed = ("slug",) if obj and forms.slug_is_fixed(obj) else ()
        return (*_shown(obj), *fixed)

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        if obj and obj.setup:
            kwargs["help_texts"] = {"slug": "The setup's name."}
        return super().get_form(request, obj, change, **kwargs)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if request.method != "POST":
            return super().change_view(request, object_id, form_url, extra_context)
        # Holds back a first forecast, or a rival for the slug, until the edit is saved.
        with in_turn("roster"):
            Entrant.objects.select_for_update().get(pk=self.get_object(request, object_id).pk)
            return super().change_view(request, object_id, form_url, extra_context)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if "slug" in form.changed_data:
            transaction.on_commit(partial(wake_or_warn, request, "check_roster"))

    @admin.display(ordering="active")
    def seat(self, entrant: Entrant) -> str:
        if entrant.archive:
            how = "Replayed in" if entrant.kind == Entrant.Kind.REPLAY else "Imported into"
            return f"{how} {entrant.archive.slug}"
        if entrant.kind == Entrant.Kind.REFERENCE:
            return "Reference agent, with no seat"
        if entrant.kind in (Entrant.Kind.BASELINE, Entrant.Kind.CLAIM):
            return f"{entrant.get_kind_display()}, with no seat"
        if entrant.withdrawn_at:
            return "Withdrawn"
        return "Active" if entrant.active else "Retired"

    def sees(self, entrant: Entrant) -> str:
        return SIGHTS[entrant.sees].capitalize()

    def endpoint(self, entrant: Entrant) -> str:
        model = entrant.called
        if entrant.setup and not model.base_url:
            return f"{entrant.model_name} on OpenRouter"
        if not model.base_url:
            return "OpenRouter" if entrant.on_openrouter else "Does not apply"
        key = f"the key in {model.key_variable}" if model.key_variable else "no key"
        return f"{model.endpoint_model} at {model.shown_address}, with {key}"

    @admin.display(description="Tuning")
    def tuned(self, entrant: Entrant) -> str:
        return tuning.described(entrant)

    @admin.display(description="Knows until")
    def cutoff(self, entrant: Any) -> str:
        setup = entrant.setup
        if setup.knows_until is None:
            return "Not known. Only a replay needs it."
        source = "its file" if setup.spec.knows_until else "OpenRouter's catalogue"
        return f"{setup.knows_until:%d %b %Y}, from {source}"

    @admin.display(description="Setup")
    def content(self, entrant: Any) -> str:
        return format_html(
            '<pre class="code">{}</pre>Its model, token limit and effort are set in its file.',
            entrant.setup.content,
        )

    @admin.display(description="On OpenRouter")
    def catalogue(self, entrant: Any) -> str:
        if entrant.twin_of or not entrant.on_openrouter:
            return "Does not apply"
        if entrant.checked_at is None:
            return "Not checked yet"
        return f"{'Listed' if entrant.listed else 'NOT LISTED'}, as of {utc(entrant.checked_at)}"
