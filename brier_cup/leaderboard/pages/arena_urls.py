from django.urls import path

from brier_cup.leaderboard.pages import arena, arena_markets, arena_portfolio, calls

urlpatterns = [
    path("arena/", arena.home, name="arena"),
    path("arena/models/", arena.model_list, name="arena-models"),
    path("arena/models/<path:slug>/", arena.model, name="arena-model"),
    path("arena/cohorts/", arena.cohort_list, name="arena-cohorts"),
    path("arena/cohorts/<int:pk>/", arena.cohort, name="arena-cohort"),
    path("arena/portfolios/<int:pk>/", arena_portfolio.portfolio, name="arena-portfolio"),
    path("arena/markets/", arena_markets.market_list, name="arena-markets"),
    path("arena/markets/<path:external_id>/", arena_markets.market, name="arena-market"),
    path("arena/decisions/", arena.decision_list, name="arena-decisions"),
    path("arena/calls/", calls.arena_call_list, name="arena-calls"),
]
