"""The admin's pages, its staff, and a row for each of its lists."""

import re
from datetime import date, timedelta
from decimal import Decimal
from html import unescape

import pytest
from celery import current_app
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Group, Permission, User
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from brier_cup.arena import models as arena
from brier_cup.arena import survey
from brier_cup.audit.models import Timestamp
from brier_cup.audit.sealing import seal_new
from brier_cup.bots import registry
from brier_cup.core.db import database_now
from brier_cup.core.models import JobRun
from brier_cup.fixtures_app.models import Competition, Lock, TeamAlias
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import (
    Forecast,
    InPlayForecast,
    ListedModel,
    ModelCall,
    Moment,
    Prompt,
)
from brier_cup.markets.models import PolyMarket, Resolution, Terms, TxFixture
from brier_cup.settlement import results
from brier_cup.settlement.models import Proof, Result
from tests.support import cup, zero_scene
from tests.support.helpers import in_hours

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def woken(monkeypatch):
    sent = []
    monkeypatch.setattr(current_app, "send_task", lambda job, args, **_: sent.append((job, *args)))
    return sent


def url(target, page):
    """Of a model's page, or of a row's."""
    args = [] if isinstance(target, type) else [target.pk]
    return reverse(f"admin:{target._meta.app_label}_{target._meta.model_name}_{page}", args=args)


def text(response):
    return " ".join(unescape(response.content.decode()).split())


def staff(*codenames):
    user = User.objects.create(username=f"staff{User.objects.count()}", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
    client = Client()
    client.force_login(user)
    return client


def call(entrant, question=None, **fields):
    prompt = Prompt.of(MARKUP)
    usual = {"purpose": "forecast", "outcome": "answered", "cost": 1, "charged": 1}
    return ModelCall.objects.create(
        entrant=entrant,
        question=question,
        prompt=prompt,
        parameters={"model": MARKUP},
        latency_ms=1,
        **usual | fields,
    )


def job_run(job, subject="", *, hours_ago=0, problems=""):
    at = in_hours(-hours_ago)
    return JobRun.objects.create(
        job=job, subject=subject, started_at=at, finished_at=at, ok=not problems, problems=problems
    )


def listing(slug):
    return ListedModel.objects.create(slug=slug, takes_temperature=True, fetched_at=timezone.now())


def finished(**kwargs):
    match = cup.see(in_hours(-3), "FULL_TIME", (2, 1), **kwargs)
    results.settle()
    return match


def trade_and_state(n, entrant):
    """A row in each of the Arena's lists, and a stated probability with its line and result."""
    week, worded = date(2026, 1, 4) + timedelta(weeks=n), {"question": f"Will {n}? {MARKUP}"}
    worded |= {"outcomes": [MARKUP, "No"], "ends_at": in_hours(1)}
    market = PolyMarket.objects.create(
        external_id=f"70{n}", tokens=["1", "2"], state="open", synced_at=in_hours(0), **worded
    )
    terms = Terms.objects.create(market=market, rules=MARKUP, **worded)
    PolyMarket.objects.filter(pk=market.pk).update(terms=terms, price=Decimal("0.4"))
    cohort = arena.Cohort.objects.create(week=week, rules={"starting_cash": "10000"})
    arena.Completion.objects.create(cohort=cohort)
    agent = arena.Agent.objects.create(cohort=cohort, entrant=entrant)
    listed = [{"market": market.pk, "terms": terms.pk, "price": "0.4"}]
    round = arena.Round.objects.create(week=week, markets=listed, preamble=Prompt.of(MARKUP * 2))
    decision = arena.Decision.objects.create(
        agent=agent, round=round, action="BET", orders=[], reasoning=f"{n}{MARKUP}"
    )
    arena.Execution.objects.create(decision=decision, refusals=[{"order": {}, "reason": MARKUP}])
    position = arena.Position.objects.create(agent=agent, market=market, side=0)
    arena.Trade.objects.create(
        position=position, decision=decision, kind="buy", shares=250, cash=-100, fee=0
    )
    question = survey.pose(round).questions.get().question
    PolyMarket.objects.filter(pk=market.pk).update(state="resolved")
    Resolution.objects.create(market=market, payout=1)
    chances = {"first": "0.7", "second": "0.3"}
    Forecast.objects.create(
        question=question, entrant=entrant, market="binary", probabilities=chances
    )
    now = database_now()
    Lock.objects.create(question=question, scheduled_at=now, locks_at=now, final=True)
    Result.objects.create(question=question, outcome="first", source="feed")


def populate(n):
    """Adds a row to every list, with markup wherever outside text can go."""
    names = {"id": str(n), "home": f"{n}{MARKUP}", "league": f"test.{n}"}
    cup.see(in_hours(2), **names)
    match = cup.see(in_hours(-1), "FIRST_HALF", **names)
    Competition.objects.update(name=MARKUP, feed_error=MARKUP)
    roster.add(f"lab{n}/old", lab=f"{n}{MARKUP}")
    entrant = roster.substitute(f"lab{n}/old", f"lab{n}/new", name=MARKUP)
    cup.forecast(match, 0.5, 0.3, 0.2, by=entrant.slug, rationale=MARKUP)
    failed = call(entrant, match.question, outcome="error", error=MARKUP, reply=MARKUP)
    counts = ("phase", "minute", "home_score", "away_score", "home_red_cards", "away_red_cards")
    moment = Moment.objects.create(question=match.question, kind="goal", **dict.fromkeys(counts, 1))
    InPlayForecast.objects.create(
        moment=moment,
        entrant=entrant,
        call=failed,
        market="advance",
        probabilities={"home": "1", "away": "0"},
    )
    results.correct(match, score_90=(1, 0), reason=MARKUP)
    TxFixture.objects.create(txline_id=n, participant1=MARKUP, start_time=match.kickoff)
    proved = {"txline_id": n, "first_is_home": True, "home_score": 1, "away_score": 0}
    Proof.objects.create(question=match.question, simulation=MARKUP, **proved)
    TeamAlias.objects.create(team=match.home, alias=MARKUP)
    job_run("sync_fixtures", f"test.{n}", problems=MARKUP)
    listing(f"{n}{MARKUP}")
    Group.objects.create(name=f"{n}{MARKUP}")
    Client().post(reverse("admin:login"), {"username": f"{n}{MARKUP}", "password": "wrong"})
    staff()
    registry.add(f"bot{n}")
    setup = f'model = "acme/one"\nknows_until = 2020-01-01\nprompt = "{MARKUP}"'
    archive = Competition.objects.create(slug=f"old{n}", name=MARKUP, kind="archive")
    call(cup.with_setup(f"setup{n}", setup, archive), purpose="replay", outcome="error")
    cup.with_setup(f"setup{n}", setup)
    brief = zero_scene.pose(f"{n}{MARKUP}", [MARKUP, "No"], [1], criteria=MARKUP, claimant=MARKUP)
    zero_scene.answer(brief, 0.5, 0.5, by=entrant, text=MARKUP)
    trade_and_state(n, entrant)
    seal_new(match.competition)
    Timestamp.objects.create(seal=match.competition.seals.get(), authority=MARKUP, time=in_hours(0))


ANY_STAFF = {"index", "login", "logout", "password_change", "password_change_done", "jsi18n"}


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern), each


def admin_pages():
    """Each with a real row's id, so that a 404 cannot pass for a refusal."""
    latest = {
        f"admin/{model._meta.app_label}/{model._meta.model_name}/": model.objects.latest("pk").pk
        for model in admin.site._registry
    }
    for path, route in routes():
        if not path.startswith("admin/") or not route.name or route.name in ANY_STAFF:
            continue
        if route.name in ("app_list", "autocomplete", "view_on_site"):
            continue  # Django's own, which show only what their lists would
        pk = next((pk for start, pk in latest.items() if path.startswith(start)), None)
        yield route.name, "/" + re.sub("<.*?>", str(pk), path)


def everything():
    ours = (each for each in apps.get_models() if each._meta.app_label not in ("sessions", "axes"))
    return {model: list(model._base_manager.order_by("pk").values_list()) for model in ours}
