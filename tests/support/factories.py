"""Rows for tests. A test names the fields that it is about, and the factory fills in the rest.

A match comes from `cup.see` instead, since only the feed's path gives it a question and a lock.
"""

from datetime import date, timedelta

from django.contrib.auth.models import User
from django.utils import timezone
from factory import LazyAttribute, LazyFunction, SelfAttribute, Sequence, SubFactory, Trait
from factory.django import DjangoModelFactory, Password

from brier_cup.arena import models as arena
from brier_cup.audit.models import Timestamp
from brier_cup.core.db import database_now
from brier_cup.core.models import JobRun
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Entrant, Forecast, Lab, ListedModel, ModelCall, Prompt
from brier_cup.markets.models import PolyMarket, Price, Resolution, Terms, TxFixture
from brier_cup.maths.trading import Rules
from brier_cup.settlement.models import Proof, Result

PASSWORD = "correct horse battery"


class UserFactory(DjangoModelFactory):
    class Meta:
        model = User

    class Params:
        operator = Trait(username="operator", is_staff=True, is_superuser=True)

    username = Sequence("user{}".format)
    password = Password(PASSWORD)


class JobRunFactory(DjangoModelFactory):
    class Meta:
        model = JobRun

    started_at = LazyFunction(timezone.now)
    finished_at = SelfAttribute("started_at")
    problems = ""
    ok = LazyAttribute(lambda run: not run.problems)


# Questions, and what is said of them


class CompetitionFactory(DjangoModelFactory):
    class Meta:
        model = Competition

    slug = Sequence("league.{}".format)
    name = LazyAttribute(lambda competition: competition.slug.partition(".")[0].title())
    kind = "live"


class ArchiveFactory(CompetitionFactory):
    slug = "old"
    kind = "archive"


class QuestionFactory(DjangoModelFactory):
    class Meta:
        model = Question

    competition = SubFactory(CompetitionFactory)
    outcomes = ["first", "second"]


class LockFactory(DjangoModelFactory):
    class Meta:
        model = Lock

    question = SubFactory(QuestionFactory)
    locks_at = LazyFunction(database_now)
    scheduled_at = SelfAttribute("locks_at")


class LabFactory(DjangoModelFactory):
    class Meta:
        model = Lab

    name = Sequence("Lab {}".format)


class EntrantFactory(DjangoModelFactory):
    """Not seated: `cup.model` goes through the roster."""

    class Meta:
        model = Entrant

    slug = Sequence("acme/model-{}".format)
    name = LazyAttribute(lambda entrant: entrant.slug.rpartition("/")[2].title())
    lab = LazyAttribute(lambda entrant: roster.lab_named(entrant.slug.partition("/")[0].title()))


class ListedModelFactory(DjangoModelFactory):
    class Meta:
        model = ListedModel

    takes_temperature = True
    fetched_at = LazyFunction(timezone.now)


class ModelCallFactory(DjangoModelFactory):
    class Meta:
        model = ModelCall

    entrant = SubFactory(EntrantFactory)
    purpose = "forecast"
    prompt = LazyFunction(lambda: Prompt.of("Who wins?"))
    parameters = LazyFunction(dict)
    outcome = "answered"
    latency_ms = 1
    cost = 0
    charged = SelfAttribute("cost")


class ForecastFactory(DjangoModelFactory):
    class Meta:
        model = Forecast

    question = SubFactory(QuestionFactory)
    entrant = SubFactory(EntrantFactory)
    market = "binary"
    probabilities = {"first": "0.7", "second": "0.3"}


class ResultFactory(DjangoModelFactory):
    class Meta:
        model = Result

    outcome = "first"
    source = "feed"


class TimestampFactory(DjangoModelFactory):
    class Meta:
        model = Timestamp

    time = LazyFunction(database_now)


# TxLINE


class TxFixtureFactory(DjangoModelFactory):
    class Meta:
        model = TxFixture

    network = "devnet"
    txline_id = Sequence(lambda n: n + 1)
    start_time = LazyFunction(timezone.now)


class ProofFactory(DjangoModelFactory):
    class Meta:
        model = Proof

    txline_id = 1
    first_is_home = True
    home_score = 1
    away_score = 0


# Polymarket and the Arena


class PolyMarketFactory(DjangoModelFactory):
    class Meta:
        model = PolyMarket

    external_id = Sequence(lambda n: str(900_000 + n))
    question = "Will it rain?"
    outcomes = ["Yes", "No"]
    tokens = LazyAttribute(lambda market: [f"{market.external_id}{side}" for side in (0, 1)])
    state = "open"
    synced_at = LazyFunction(timezone.now)


class TermsFactory(DjangoModelFactory):
    class Meta:
        model = Terms

    market = SubFactory(PolyMarketFactory)
    question = SelfAttribute("market.question")
    outcomes = SelfAttribute("market.outcomes")
    ends_at = SelfAttribute("market.ends_at")


class PriceFactory(DjangoModelFactory):
    class Meta:
        model = Price

    market = SubFactory(PolyMarketFactory)
    at = LazyFunction(timezone.now)


class ResolutionFactory(DjangoModelFactory):
    class Meta:
        model = Resolution

    market = SubFactory(PolyMarketFactory, state="resolved")
    payout = 1


class CohortFactory(DjangoModelFactory):
    class Meta:
        model = arena.Cohort

    week = Sequence(lambda n: date(2026, 1, 4) - timedelta(weeks=n))
    rules = LazyFunction(lambda: Rules().as_text())


class AgentFactory(DjangoModelFactory):
    class Meta:
        model = arena.Agent

    cohort = SubFactory(CohortFactory)
    entrant = SubFactory(EntrantFactory)


class RoundFactory(DjangoModelFactory):
    """`listing` is its markets, each at `price`."""

    class Meta:
        model = arena.Round

    class Params:
        listing = ()
        price = "0.5"

    markets = LazyAttribute(
        lambda round: [
            {"market": each.pk, "terms": each.terms_id, "price": round.price}
            for each in round.listing
        ]
    )


class DecisionFactory(DjangoModelFactory):
    class Meta:
        model = arena.Decision

    agent = SubFactory(AgentFactory)
    action = "BET"
    orders = LazyFunction(list)


class PositionFactory(DjangoModelFactory):
    class Meta:
        model = arena.Position

    agent = SubFactory(AgentFactory)
    market = SubFactory(PolyMarketFactory)
    side = 0


class TradeFactory(DjangoModelFactory):
    class Meta:
        model = arena.Trade

    position = SubFactory(PositionFactory)
    kind = "buy"
    fee = 0


class ValuationFactory(DjangoModelFactory):
    class Meta:
        model = arena.Valuation

    agent = SubFactory(AgentFactory)
    at = LazyFunction(timezone.now)
    value = 10_000
