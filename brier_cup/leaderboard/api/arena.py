"""The Arena: cohorts, markets, decisions and value over time."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.leaderboard.api import arena_shapes as shapes
from brier_cup.leaderboard.api.base import PublicView
from brier_cup.leaderboard.api.openapi import in_path, operation
from brier_cup.leaderboard.api.paging import paged
from brier_cup.leaderboard.api.parameters import LARGEST_PAGE, Paged, Parameters, choice, text
from brier_cup.leaderboard.arena import cohorts, decisions, history, markets
from brier_cup.markets.models import PolyMarket


def row_id(about: str) -> serializers.IntegerField:
    return serializers.IntegerField(required=False, min_value=1, max_value=10**9, help_text=about)


class CohortQuery(Parameters):
    statements = serializers.BooleanField(default=False, help_text="Give each agent's statement.")


class HistoryQuery(Parameters):
    range = choice(list(history.RANGES), "`all` by default. `1m` is 30 days.")


class MarketQuery(Paged):
    search = text("Words that the question must all contain, or Polymarket's id.")
    state = choice(PolyMarket.State.values)
    held = serializers.BooleanField(required=False, help_text="Some agent has an open position.")
    sort = choice(list(markets.SORTS), "Largest volume first by default.")


class AgentQuery(Parameters):
    cohort = row_id("A cohort's number.")
    entrant = text("A model's slug, or a reference agent's.")


class DecisionQuery(AgentQuery):
    limit = serializers.IntegerField(default=20, min_value=1, max_value=LARGEST_PAGE)
    decision = row_id("Only the decision with this `id`.")
    position = row_id("Only decisions that bought or sold this position.")
    market = text("Only decisions that traded in the market with this Polymarket id.")


class PerformanceQuery(AgentQuery, HistoryQuery):
    times = serializers.IntegerField(
        default=60,
        min_value=2,
        max_value=history.MOST_TIMES,
        help_text="About how many points a series has at most.",
    )


class CohortList(PublicView):
    @operation("list_cohorts", shapes.CohortPage, Paged, errors=[400])
    def get(self, request: Request) -> Response:
        """The Arena's cohorts, newest first."""
        return paged(request, Paged.of(request), cohorts.cohorts(), list)


class CohortDetail(PublicView):
    @operation("cohort", shapes.Cohort, in_path("id", "A row's `cohort`.", int), CohortQuery)
    def get(self, request: Request, id: str) -> Response:
        """One Arena cohort: its agents, their open positions and their statements."""
        asked = CohortQuery.of(request)
        return Response(cohorts.cohort(int(id), with_statements=asked["statements"]))


class MarketList(PublicView):
    @operation("list_markets", shapes.MarketPage, MarketQuery, errors=[400])
    def get(self, request: Request) -> Response:
        """The Polymarket markets that the Arena has seen."""
        asked = MarketQuery.of(request)
        filters = {name: asked[name] for name in ("state", "held", "sort") if name in asked}
        found = markets.search(asked.get("search", ""), **filters)
        return paged(request, asked, found, markets.rows)


class MarketDetail(PublicView):
    @operation("market", shapes.FullMarket, in_path("id", "Polymarket's id."), HistoryQuery)
    def get(self, request: Request, id: str) -> Response:
        """One Arena market: its rules, prices, stated probabilities and positions."""
        return Response(markets.market(id, HistoryQuery.of(request).get("range", "all")))


class RecentDecisions(PublicView):
    @operation("recent_decisions", shapes.Decisions, DecisionQuery)
    def get(self, request: Request) -> Response:
        """The Arena's newest decisions, and the weeks in which a model failed to make one."""
        return Response({"decisions": decisions.recent(**DecisionQuery.of(request))})


class Performance(PublicView):
    @operation("performance", shapes.Performance, PerformanceQuery)
    def get(self, request: Request) -> Response:
        """Each Arena entrant's P/L over time."""
        asked = PerformanceQuery.of(request)
        span, most = asked.pop("range", "all"), asked.pop("times")
        return Response(history.performance(span, most=most, **asked))
