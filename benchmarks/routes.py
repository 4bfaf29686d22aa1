"""An address for every route outside the admin, read from the URLconf so that none is missed."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count
from django.urls import URLResolver, get_resolver, reverse

from benchmarks.bench import Bench
from benchmarks.data import question_sets
from brier_cup.arena.models import Agent, Cohort
from brier_cup.core.db import database_now
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Forecast
from brier_cup.markets.models import PolyMarket
from brier_cup.maths.record import MARKET
from brier_cup.zero import questions as zero
from brier_cup.zero.models import Brief

LAB, MODEL, _ = roster.DEFAULT_ROSTER[0]
QUERIES = {name: {"a": MODEL, "b": MARKET} for name in ("compare", "api-head-to-head")}
UNSCOPED = "/arena/", "/zero/", "/api/cohorts", "/api/markets", "/api/decisions", "/api/performance"
DOWNLOADS = ("record-download", "report-download")
SETS = {"competition": question_sets.SLUG}
ABOUT_THE_SETS = "question", "question-picture", "api-question", "api-competition-questions"


def _brief() -> Brief:
    defaults = {"name": "Brier Zero", "kind": Competition.Kind.DEMO}
    Competition.everything.get_or_create(slug=Competition.ZERO, defaults=defaults)
    closes_at = database_now() + timedelta(seconds=3)  # or a later measure would ask the models
    posed = Brief.objects.filter(question__competition__slug=Competition.ZERO).first()
    return posed or zero.pose("Will it?", ["Yes", "No"], "If it does.", closes_at)


def _arguments(bench: Bench) -> dict[str, tuple[object, ...]]:
    """For each route that takes some: the longest-lived or busiest thing of its kind."""
    slug, cohort = bench.competition.slug, Cohort.objects.earliest("week").pk
    forecast = Forecast.objects.filter(question=bench.match.question, entrant__slug=MODEL).get()
    market = PolyMarket.objects.alias(held=Count("positions")).order_by("-held", "pk")[0]
    examples: dict[str, tuple[object, ...]] = {
        "match receipt match-picture api-match": (slug, bench.match.external_id),
        "model model-picture arena-model api-model": (MODEL,),
        "lab lab-picture": (LAB,),
        "arena-cohort api-cohort": (cohort,),
        "arena-market api-market": (market.external_id,),
        "arena-portfolio": (Agent.objects.filter(cohort=cohort).earliest("pk").pk,),
        "team": (bench.match.home_id,),
        "zero-question": (_brief().question_id,),
        "question question-picture api-question": (bench.question.pk,),
        "api-competition-questions": (question_sets.SLUG,),
        "call api-call": (forecast.call_id,),
        "api-forecast": (forecast.pk,),
        "record-download report-download api-competition": (slug,),
    }
    return {name: values for names, values in examples.items() for name in names.split()}


def _named(resolver: URLResolver) -> Iterator[Any]:
    for each in resolver.url_patterns:
        if isinstance(each, URLResolver):
            yield from () if each.app_name == "admin" else _named(each)
        elif each.name:
            yield each


def _address(path: str, query: dict[str, str]) -> str:
    return f"{path}?{urlencode(query, safe='/')}" if query else path


def _among_the_sets() -> Iterator[tuple[str, str]]:
    """What a reader of the imported question sets asks for, beside the questions' own routes."""
    model, pair = (question_sets.MODEL,), {"a": question_sets.MODEL, "b": MARKET}
    wanted: list[tuple[str, tuple[str, ...], dict[str, str]]] = [
        *((name, (), {}) for name in ("home", "questions", "api-leaderboard", "api-state")),
        *((name, model, {}) for name in ("model", "model-picture", "api-model")),
        *((name, (), pair) for name in QUERIES),
        ("questions", (), {"q": "committee deadline"}),
        ("questions", (), {"source": "polymarket", "show": "resolved", "priced": "true"}),
    ]
    for name, arguments, query in wanted:
        yield name, _address(reverse(name, args=arguments), SETS | query)


def addresses(bench: Bench) -> Iterator[tuple[str, str]]:
    """Each route's name and address, in the default scope and then in one competition."""
    arguments = _arguments(bench)
    for route in _named(get_resolver("brier_cup.config.urls")):
        if route.pattern.regex.groups and route.name not in arguments:
            raise Refused(f"Give the route {route.name} an example in {__name__}.")
        path = reverse(route.name, args=arguments.get(route.name))
        unscoped = bench.competition.slug in path or path.startswith(UNSCOPED)
        unscoped |= route.name in ABOUT_THE_SETS
        for scope in [{}] if unscoped else [{}, {"competition": bench.competition.slug}]:
            yield route.name, _address(path, QUERIES.get(route.name, {}) | scope)
    yield from _among_the_sets()


def busiest(bench: Bench) -> list[str]:
    one = f"/api/state?competition={bench.competition.slug}"
    return [
        "/",
        "/api/state",
        one,
        "/api/leaderboard",
        "/api/performance-data",
        f"/models/{MODEL}/",
    ]
