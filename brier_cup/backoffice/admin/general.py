"""General questions. They are imported or posed by a job, so only their results are set here."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from brier_cup.backoffice.admin.operations import RulingsAdmin
from brier_cup.backoffice.admin.zero import rulings_on
from brier_cup.backoffice.forms import general as forms
from brier_cup.general.models import Origin
from brier_cup.general.resolving import told
from brier_cup.settlement.models import Result


@admin.register(Origin)
class OriginAdmin(RulingsAdmin):
    operations = (forms.Correct, forms.Void)

    list_display = ("question__title", "state", "source", "resolution_date", "closes_at")
    list_filter = (("question__competition", admin.RelatedOnlyFieldListFilter),)
    search_fields = ("question__title", "source_id")
    ordering = ("-id",)
    fields = (
        *("question", "outcomes", "state", "rulings", "closes_at", "resolution_date", "criteria"),
        *("background", "source", "source_id", "question_set", "url", "credit"),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Origin]:
        origins = Origin.objects.select_related("question__brief", "question__held")
        return origins.annotate(outcome=Result.latest("outcome"))

    def outcomes(self, origin: Origin) -> str:
        return "\n".join(origin.question.brief.labels)

    def criteria(self, origin: Origin) -> str:
        return origin.question.brief.criteria

    def state(self, origin: Any) -> str:
        labels = origin.question.brief.labels
        if held := getattr(origin.question, "held", None):
            return f"Held for its scheduled close: {told(held.outcome, labels)}"
        if origin.outcome is None:
            return "No result yet"
        return f"Resolved: {told(origin.outcome, labels)}" if origin.outcome else "Void"

    def rulings(self, origin: Origin) -> str:
        return rulings_on(origin.question.brief)
