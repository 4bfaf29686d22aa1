from django.urls import URLPattern, re_path
from rest_framework.views import APIView

from brier_cup.leaderboard.api import (
    arena,
    bets,
    bots,
    calls,
    competitions,
    cron,
    docs,
    entrants,
    forecasts,
    health,
    login,
    matches,
    operations,
    predict,
    questions,
    record,
    standings,
)
from brier_cup.leaderboard.api.base import NoSuchRoute

# What a database could not be asked for, a NUL or a number past 64 bits, matches no route.
NUMBER, SEGMENT, REST = r"[0-9]{1,18}", r"[^/\x00]+", r"[^\x00]+?"


def route(pattern: str, view: type[APIView], name: str) -> URLPattern:
    """With or without a trailing slash. `reverse` gives it without."""
    return re_path(f"^{pattern}/?$", view.as_view(), name=f"api-{name}")


urlpatterns = [
    route("state", standings.State, "state"),
    route("leaderboard", standings.Leaderboard, "leaderboard"),
    route("head-to-head", standings.HeadToHead, "head-to-head"),
    route("record", record.Heads, "record"),
    route("health", health.Health, "health"),
    route("ready", health.Ready, "ready"),
    route(f"models/(?P<slug>{REST})", entrants.ModelDetail, "model"),
    route("competitions", competitions.CompetitionList, "competitions"),
    route(f"competitions/(?P<slug>{SEGMENT})", competitions.CompetitionDetail, "competition"),
    route("matches", matches.MatchList, "matches"),
    route(f"matches/(?P<competition>{SEGMENT})/(?P<id>{REST})", matches.MatchDetail, "match"),
    route("questions", bots.QuestionList, "questions"),
    route(f"questions/(?P<id>{NUMBER})", questions.QuestionDetail, "question"),
    route(
        f"competitions/(?P<slug>{SEGMENT})/questions",
        questions.QuestionList,
        "competition-questions",
    ),
    route("forecasts", bots.Forecasts, "forecasts"),
    route(f"forecasts/(?P<id>{NUMBER})", forecasts.ForecastDetail, "forecast"),
    route("bets", bets.BetList, "bets"),
    route(f"calls/(?P<id>{NUMBER})", calls.CallDetail, "call"),
    route("cohorts", arena.CohortList, "cohorts"),
    route(f"cohorts/(?P<id>{NUMBER})", arena.CohortDetail, "cohort"),
    route("markets", arena.MarketList, "markets"),
    route(f"markets/(?P<id>{SEGMENT})", arena.MarketDetail, "market"),
    route("decisions/recent", arena.RecentDecisions, "decisions"),
    route("performance-data", arena.Performance, "performance"),
    route("predict", predict.Predict, "predict"),
    route("admin/login", login.Login, "login"),
    route("admin/stats", operations.Stats, "stats"),
    route("admin/logs", operations.Logs, "logs"),
    route("admin/costs", operations.Costs, "costs"),
    *(
        route(f"cron/{job.replace('_', '-')}", cron.view_for(job), f"cron-{job}")
        for job in cron.JOBS
    ),
    route("schema", docs.Schema, "schema"),
    route("docs", docs.Page, "docs"),
    route("docs/script", docs.Script, "docs-script"),
    re_path("", NoSuchRoute.as_view()),
]
