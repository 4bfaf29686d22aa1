"""The admin's pages, its staff, and a row for each of its lists."""

import re
from datetime import date, timedelta
from decimal import Decimal
from html import unescape

import pytest
from celery import current_app
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Group, Permission
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from brier_cup.arena import models as arena
from brier_cup.arena import survey
from brier_cup.audit.sealing import seal_new
from brier_cup.bots import registry
from brier_cup.fixtures_app.models import Competition, TeamAlias
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import (
    InPlayForecast,
    Moment,
    Prompt,
)
from brier_cup.markets.models import PolyMarket
from brier_cup.settlement import results
from tests.support import cup, general_scene, zero_scene
from tests.support.factories import (
    AgentFactory,
    ArchiveFactory,
    CohortFactory,
    DecisionFactory,
    ForecastFactory,
    JobRunFactory,
    ListedModelFactory,
    LockFactory,
    ModelCallFactory,
    PolyMarketFactory,
    PositionFactory,
    ProofFactory,
    ResolutionFactory,
    ResultFactory,
    RoundFactory,
    TermsFactory,
    TimestampFactory,
    TradeFactory,
    TxFixtureFactory,
    UserFactory,
)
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
    user = UserFactory(is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
    client = Client()
    client.force_login(user)
    return client


def call(entrant, question=None, **fields):
    usual = {"prompt": Prompt.of(MARKUP), "parameters": {"model": MARKUP}, "cost": 1, "charged": 1}
    return ModelCallFactory(entrant=entrant, question=question, **usual | fields)


def job_run(job, subject="", *, hours_ago=0, problems=""):
    at = in_hours(-hours_ago)
    return JobRunFactory(job=job, subject=subject, started_at=at, problems=problems)


def finished(**kwargs):
    match = cup.see(in_hours(-3), "FULL_TIME", (2, 1), **kwargs)
    results.settle()
    return match


def trade_and_state(n, entrant):
    """A row in each of the Arena's lists, and a stated probability with its line and result."""
    week, worded = date(2026, 1, 4) + timedelta(weeks=n), {"question": f"Will {n}? {MARKUP}"}
    worded |= {"outcomes": [MARKUP, "No"], "ends_at": in_hours(1)}
    market = PolyMarketFactory(external_id=f"70{n}", price=Decimal("0.4"), **worded)
    market.terms = TermsFactory(market=market, rules=MARKUP)
    market.save()
    cohort = CohortFactory(week=week, rules={"starting_cash": "10000"})
    arena.Completion.objects.create(cohort=cohort)
    agent = AgentFactory(cohort=cohort, entrant=entrant)
    round = RoundFactory(week=week, listing=[market], price="0.4", preamble=Prompt.of(MARKUP * 2))
    decision = DecisionFactory(agent=agent, round=round, reasoning=f"{n}{MARKUP}")
    arena.Execution.objects.create(decision=decision, refusals=[{"order": {}, "reason": MARKUP}])
    position = PositionFactory(agent=agent, market=market)
    TradeFactory(position=position, decision=decision, shares=250, cash=-100)
    question = survey.pose(round).questions.get().question
    PolyMarket.objects.filter(pk=market.pk).update(state="resolved")
    ResolutionFactory(market=market)
    ForecastFactory(question=question, entrant=entrant)
    LockFactory(question=question, final=True)
    ResultFactory(question=question)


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
    TxFixtureFactory(txline_id=n, participant1=MARKUP, start_time=match.kickoff)
    ProofFactory(question=match.question, simulation=MARKUP, txline_id=n)
    TeamAlias.objects.create(team=match.home, alias=MARKUP)
    job_run("sync_fixtures", f"test.{n}", problems=MARKUP)
    ListedModelFactory(slug=f"{n}{MARKUP}")
    Group.objects.create(name=f"{n}{MARKUP}")
    Client().post(reverse("admin:login"), {"username": f"{n}{MARKUP}", "password": "wrong"})
    staff()
    registry.add(f"bot{n}")
    setup = f'model = "acme/one"\nknows_until = 2020-01-01\nprompt = "{MARKUP}"'
    archive = ArchiveFactory(slug=f"old{n}", name=MARKUP)
    call(cup.with_setup(f"setup{n}", setup, archive), purpose="replay", outcome="error")
    cup.with_setup(f"setup{n}", setup)
    marked = dict.fromkeys(("title", "criteria", "background", "source", "url", "credit"), MARKUP)
    general_scene.resolve(general_scene.pose(str(n), labels=[MARKUP, "No"], **marked))
    brief = zero_scene.pose(f"{n}{MARKUP}", [MARKUP, "No"], [1], criteria=MARKUP, claimant=MARKUP)
    zero_scene.answer(brief, 0.5, 0.5, by=entrant, text=MARKUP)
    trade_and_state(n, entrant)
    seal_new(match.competition)
    TimestampFactory(seal=match.competition.seals.get(), authority=MARKUP)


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
