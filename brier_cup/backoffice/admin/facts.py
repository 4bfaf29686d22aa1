"""The record. The database would refuse an edit, so none is offered."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from brier_cup.backoffice.admin.base import ReadOnlyAdmin
from brier_cup.backoffice.wording import who
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.forecasts.models import Forecast, InPlayForecast, Moment, Prompt, RosterChange, Setup
from brier_cup.markets.models import Line
from brier_cup.settlement.models import Proof, Result


class FactAdmin(ReadOnlyAdmin):
    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        """Django would leave out the stamps, as they are not editable."""
        # Given its salt, a hidden forecast could be guessed from its hash.
        return [field.name for field in self.opts.fields if field.name != "salt"]

    def get_list_select_related(self, request: HttpRequest) -> list[str]:
        """Django would leave out the relations that can be empty."""
        shown = (field for field in self.opts.fields if field.name in self.list_display)
        further = self.list_select_related
        named = further if isinstance(further, tuple) else ()
        return [*(field.name for field in shown if field.is_relation), *named]


class CompetitionFilter(admin.RelatedFieldListFilter):
    among = Competition.everything

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        return list(self.among.order_by("name").values_list("pk", "name"))


class LeagueFilter(CompetitionFilter):
    among = Competition.objects


BY_COMPETITION = ("question__competition", CompetitionFilter)


def _chances(answer: Forecast | InPlayForecast) -> str:
    return ", ".join(f"{name} {chance:.1%}" for name, chance in answer.chances.items())


@admin.register(Question)
class QuestionAdmin(FactAdmin):
    list_display = ("title", "competition", "recorded_at")
    list_filter = (("competition", CompetitionFilter),)
    search_fields = ("title",)


@admin.register(Lock)
class LockAdmin(FactAdmin):
    list_display = ("question", "locks_at", "final", "reason", "recorded_at")
    list_filter = ("final", BY_COMPETITION)
    search_fields = ("question__title", "reason")


@admin.register(Line)
class LineAdmin(FactAdmin):
    list_display = ("question", "__str__", "in_play", "made_at")
    list_filter = ("in_play", "feed", BY_COMPETITION)
    search_fields = ("question__title", "source")


@admin.register(Forecast)
class ForecastAdmin(FactAdmin):
    list_display = ("question", "by", "chances", "made_at")
    list_select_related = ("entrant",)
    list_filter = ("market", BY_COMPETITION)
    search_fields = ("question__title", "entrant__slug", "entrant__name", "rationale")

    @admin.display(description="Entrant", ordering="entrant")
    def by(self, forecast: Forecast) -> str:
        return who(forecast.entrant)

    def chances(self, forecast: Forecast) -> str:
        return _chances(forecast)


@admin.register(Moment)
class MomentAdmin(FactAdmin):
    list_display = ("question", "__str__", "recorded_at")
    list_filter = ("kind",)
    search_fields = ("question__title",)


@admin.register(InPlayForecast)
class InPlayForecastAdmin(FactAdmin):
    list_display = ("moment__question__title", "moment", "entrant", "chances", "recorded_at")
    list_select_related = ("moment__question",)
    search_fields = ("moment__question__title", "entrant__slug", "entrant__name", "rationale")

    def chances(self, forecast: InPlayForecast) -> str:
        return _chances(forecast)


@admin.register(Result)
class ResultAdmin(FactAdmin):
    list_display = ("question", "__str__", "source", "reason", "recorded_at")
    list_filter = ("source", BY_COMPETITION)
    search_fields = ("question__title", "reason")


@admin.register(Proof)
class ProofAdmin(FactAdmin):
    list_display = ("question", "__str__", "txline_id", "recorded_at")
    list_filter = ("network", BY_COMPETITION)
    search_fields = ("question__title",)


@admin.register(RosterChange)
class RosterChangeAdmin(FactAdmin):
    list_display = ("entrant", "action", "replaces", "made_at")
    list_filter = ("action",)
    search_fields = ("entrant__slug", "entrant__name")


@admin.register(Setup)
class SetupAdmin(FactAdmin):
    list_display = ("__str__", "entrant", "entrant__archive", "knows_until", "recorded_at")
    list_select_related = ("entrant__archive",)
    search_fields = ("entrant__slug", "entrant__name", "content")


@admin.register(Prompt)
class PromptAdmin(FactAdmin):
    list_display = ("__str__", "recorded_at")
    search_fields = ("sha256", "text")
