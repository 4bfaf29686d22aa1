from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

from brier_cup.backoffice.admin.base import ReadOnlyAdmin
from brier_cup.core.models import JobRun
from brier_cup.forecasts.models import Entrant, ListedModel, ModelCall


@admin.register(JobRun)
class JobRunAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "finished_at", "ok", "repeats", "report")
    list_filter = ("ok", "job", "finished_at")
    search_fields = ("job", "subject", "summary", "problems")
    ordering = ("-finished_at",)

    def report(self, run: JobRun) -> str:
        return Truncator(run.problems or run.summary).chars(200)


class CalledFilter(admin.RelatedFieldListFilter):
    """One setup can play live and in several archives, under the same name."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        called = Entrant.objects.filter(Exists(ModelCall.objects.filter(entrant=OuterRef("pk"))))
        return [
            (each.pk, f"{each} (replay of {each.archive.slug})" if each.archive else str(each))
            for each in called.select_related("archive").order_by("name", "id")
        ]


@admin.register(ModelCall)
class ModelCallAdmin(ReadOnlyAdmin):
    list_display = (
        *("__str__", "recorded_at", "entrant", "question"),
        *("purpose", "outcome", "dollars", "problem"),
    )
    list_select_related = ("entrant", "question")
    list_filter = (
        *("outcome", "purpose", "recorded_at", "served_unexpected"),
        ("entrant", CalledFilter),
    )
    search_fields = (
        *("entrant__slug", "entrant__name", "question__title"),
        *("error", "reply", "served_model", "generation_id"),
    )
    search_help_text = "Searches models, matches, errors, replies and generation ids."
    readonly_fields = ("recorded_at", "prompt_text")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer("reply", "response")

    @admin.display(description="Cost", ordering="cost")
    def dollars(self, call: ModelCall) -> str:
        return "Unknown" if call.cost is None else f"${call.cost:.4f}"

    def problem(self, call: ModelCall) -> str:
        return Truncator(call.error).chars(100)

    def prompt_text(self, call: ModelCall) -> str:
        return call.prompt.full_text


@admin.register(ListedModel)
class ListedModelAdmin(ReadOnlyAdmin):
    list_display = (
        *("slug", "canonical_slug", "listed_on", "expires_on"),
        *("takes_temperature", "most_tokens", "default_effort", "fetched_at"),
    )
    search_fields = ("slug", "canonical_slug")
    ordering = ("slug",)
