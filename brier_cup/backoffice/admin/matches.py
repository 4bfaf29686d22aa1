from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from brier_cup.backoffice import rulings
from brier_cup.backoffice.admin.facts import LeagueFilter
from brier_cup.backoffice.admin.operations import RulingsAdmin
from brier_cup.backoffice.forms.locks import MoveLock
from brier_cup.backoffice.forms.results import Correct, Void
from brier_cup.fixtures_app.models import Fixture, Question
from brier_cup.settlement.models import Result

SOON, NEXT_SHOWN = timedelta(days=2), 10


class WhenFilter(admin.SimpleListFilter):
    """Unless something is being looked for, the list starts at the next few matches."""

    title = parameter_name = "when"

    def __init__(self, request: HttpRequest, *args: Any) -> None:
        super().__init__(request, *args)
        asked = {name for name, value in request.GET.items() if value}
        browsing = asked <= {"p", "o", "competition__id__exact"}
        self.chosen = self.value() or ("now" if browsing else "all")

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("now", "Now and earlier"), ("ahead", "To come"), ("all", "All")]

    def choices(self, changelist: Any) -> Iterator[Any]:
        for value, label in self.lookup_choices:
            link = changelist.get_query_string({"when": value})
            yield {"selected": value == self.chosen, "query_string": link, "display": label}

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        now = timezone.now()
        if self.chosen == "all":
            return queryset
        if self.chosen == "ahead":
            return queryset.filter(kickoff__gt=now)
        if self.chosen != "now":
            raise IncorrectLookupParameters
        kickoffs = queryset.order_by("kickoff").values_list("kickoff", flat=True)
        soon = kickoffs.filter(kickoff__range=(now, now + SOON))[:NEXT_SHOWN]
        # The very first is there for a season that has yet to begin.
        return queryset.filter(kickoff__lte=max([now, *soon, *kickoffs[:1]]))


class ResultFilter(admin.SimpleListFilter):
    title = parameter_name = "result"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            ("held", "Held for a ruling"),
            ("missing", "Past kickoff, no result"),
            ("settled", "Settled"),
            ("void", "Void"),
            ("ruled", "Ruled on"),
        ]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        conditions = {
            None: Q(),
            "missing": Q(result_source=None, kickoff__lt=timezone.now()),
            "settled": Q(result_outcome__gt=""),
            "void": Q(result_outcome=""),
            "ruled": rulings.RULED,
        }
        if self.value() == "held":
            return rulings.held(queryset)
        if self.value() not in conditions:
            raise IncorrectLookupParameters
        return queryset.filter(conditions[self.value()])


@admin.register(Fixture)
class MatchAdmin(RulingsAdmin):
    """The row belongs to its feed. The operator's word is a result or a lock appended beside it."""

    operations = (Correct, Void, MoveLock)

    list_display = ("__str__", "competition", "kickoff", "status", "result")
    list_filter = (ResultFilter, ("competition", LeagueFilter), WhenFilter, "status", "kickoff")
    search_fields = ("home__name", "away__name", "external_id", "stage")
    fields = (
        *("competition", "external_id", "stage", "kickoff", "market", "status"),
        *("score_in_source", "result", "question"),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Fixture]:
        return rulings.matches().select_related("competition", "home", "away")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        found = super().get_changelist_instance(request)
        if not found.query:  # hides "N total", a link to the opening view, which is not all
            found.full_result_count = found.result_count
        return found

    def get_ordering(self, request: HttpRequest) -> tuple[str, ...]:
        return ("kickoff",) if request.GET.get("when") == "ahead" else ("-kickoff",)

    def subject_context(self, request: HttpRequest, subject: Any) -> dict[str, Any]:
        history = Result.objects.filter(question__fixture=subject).select_related("question")
        return {
            **super().subject_context(request, subject),
            "match": subject,
            "results": history.order_by("-id"),
        }

    def score_in_source(self, match: Fixture) -> str:
        if not match.started or match.home_score is None:
            return "None yet"
        return f"{match.home_score}-{match.away_score}"

    def result(self, match: Any) -> str:
        ruled = match.result_source == Result.Source.OPERATOR
        if match.held_because and not ruled:
            return f"Held: {match.held_because}"
        if match.result_source is None:
            return "None yet"
        asked = Question(outcomes=match.market_type.posed.outcomes)
        text = str(
            Result(question=asked, outcome=match.result_outcome, advanced=match.result_advanced)
        )
        if match.result_home_score_90 is not None:
            text = f"{match.result_home_score_90}-{match.result_away_score_90}, {text}"
        return f"{text} (ruled)" if ruled else text
