"""The operator's own questions. Each step appends facts, and nothing is edited."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html_join

from brier_cup.backoffice.admin.facts import FactAdmin
from brier_cup.backoffice.admin.operations import RulingsAdmin
from brier_cup.backoffice.forms import zero as forms
from brier_cup.backoffice.wording import utc
from brier_cup.fixtures_app.models import Lock, Question
from brier_cup.forecasts.models import Entrant
from brier_cup.monitoring import unanswered
from brier_cup.settlement.models import Result
from brier_cup.zero.models import Brief, Restatement
from brier_cup.zero.questions import briefs


def rulings_on(brief: Brief) -> str:
    rows = (
        (utc(each.recorded_at), brief.named.get(each.outcome, "Void"), each.reason)
        for each in brief.question.results.order_by("-id")
    )
    return format_html_join("", "<div>{}: <b>{}</b>. {}</div>", rows) or "None yet"


@admin.register(Brief)
class BriefAdmin(RulingsAdmin):
    add_operation = forms.Pose
    operations = (forms.Close, forms.Resolve, forms.Void)
    nobody_may = ("change", "delete")

    list_display = ("question__title", "state", "closing_time")
    search_fields = ("question__title", "criteria")
    ordering = ("-id",)
    fields = ("question", "outcomes", "criteria", "claim", "closing_time", "state", "rulings")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Brief]:
        locks = Lock.objects.filter(question=OuterRef("question"))
        return briefs().annotate(
            is_open=Exists(Question.still_open().filter(pk=OuterRef("question"))),
            locks_at=Subquery(locks.order_by("-id").values("locks_at")[:1]),
            outcome=Result.latest("outcome"),
        )

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self._warn(request)
        return super().changelist_view(request, extra_context)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        self._warn(request, context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    def _warn(self, request: HttpRequest, only: Brief | None = None) -> None:
        if self.has_view_permission(request):
            for brief, warning in unanswered.questions():
                if only in (None, brief):
                    messages.warning(request, warning)

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        return reverse("zero-question", args=[obj.question_id]) if obj else None

    def outcomes(self, brief: Brief) -> str:
        return "\n".join(brief.labels)

    def claim(self, brief: Brief) -> str:
        claim = brief.question.forecasts.filter(entrant__kind=Entrant.Kind.CLAIM).first()
        if claim is None:
            return "None"
        chances = (f"{brief.named[place]} {p:.1%}" for place, p in claim.chances.items())
        return f"{claim.entrant}: {', '.join(chances)}"

    @admin.display(ordering="locks_at")
    def closing_time(self, brief: Any) -> str:
        return utc(brief.locks_at)

    def state(self, brief: Any) -> str:
        if brief.outcome is None:
            return "Open" if brief.is_open else "Closed, awaiting your ruling"
        return f"Resolved: {brief.named[brief.outcome]}" if brief.outcome else "Void"

    def rulings(self, brief: Brief) -> str:
        return rulings_on(brief)


@admin.register(Restatement)
class RestatementAdmin(FactAdmin):
    list_display = ("forecast__question__title", "forecast__entrant__name", "recorded_at")
    list_select_related = ("forecast__question", "forecast__entrant")
    search_fields = ("forecast__question__title", "forecast__entrant__slug", "text")
