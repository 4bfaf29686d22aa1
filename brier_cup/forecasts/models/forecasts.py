from datetime import datetime
from decimal import Decimal
from functools import cache

from django.db import models
from django.db.models.functions import Now

from brier_cup.core.facts import MADE_AT, Fact, Guard, TimedFact, decimals
from brier_cup.fixtures_app.models import NO_SUPPLIED_TIME_WHEN_LIVE, Lock, Phase, Question
from brier_cup.forecasts.models.calls import ModelCall
from brier_cup.forecasts.models.entrants import Entrant
from brier_cup.maths.markets import AWAY, DRAW, HOME, MARKET_TYPES, MATCH_MARKETS, OUTCOMES

_SOUND = "min({p}) >= 0 AND abs(sum({p}) - 1) < 0.000001"
PROBABILITIES_ADD_UP = Guard(
    "sum",
    "INSERT",
    f"(SELECT {_SOUND.format(p='value::numeric')} FROM jsonb_each_text(NEW.probabilities)) "
    "IS NOT TRUE",
    "probabilities must be 0 or more and sum to 1",
    when_on_sqlite=(
        f"(SELECT {_SOUND.format(p='CAST(value AS REAL)')} FROM json_each(NEW.probabilities)) "
        "IS NOT TRUE"
    ),
)


def _prices_its_market(name: str) -> models.CheckConstraint:
    """A row that scoring could not read would be there for ever."""
    draw, matches, others = models.Q(probabilities__has_key=DRAW), models.Q(), models.Q()
    for market, outcomes in OUTCOMES.items():
        if market in MATCH_MARKETS:
            matches |= models.Q(market=market) & (draw if DRAW in outcomes else ~draw)
        else:
            others |= models.Q(market=market, probabilities__has_keys=list(outcomes))
    priced = (models.Q(probabilities__has_keys=[HOME, AWAY]) & matches) | others
    return models.CheckConstraint(name=name, condition=priced)


class Answer(models.Model):
    market = models.CharField(
        max_length=12, choices=[(each.name, each.label) for each in MARKET_TYPES.values()]
    )
    probabilities = models.JSONField()
    rationale = models.TextField(blank=True)
    rescaled_from = models.FloatField(
        null=True,
        blank=True,
        editable=False,
        help_text="What the stated probabilities summed to, if not to 1.",
    )

    class Meta:
        abstract = True

    @property
    def chances(self) -> dict[str, Decimal]:
        return decimals(self.probabilities, OUTCOMES[self.market])


def hidden_at(now: datetime | models.Func) -> models.Q:
    """Picks out the forecasts that `Unhidden` leaves out."""
    unlocked = Lock.to_come(now).values("question")
    bots = Entrant.objects.filter(kind=Entrant.Kind.BOT)
    return models.Q(entrant__in=bots, question__in=unlocked)


@cache  # building it takes longer than most queries that use it
def hidden_now() -> models.Q:
    return hidden_at(Now())


class Unhidden(models.Manager["Forecast"]):
    """A bot's forecasts are hidden until play begins. As the default, no reader can forget that."""

    def get_queryset(self) -> models.QuerySet["Forecast"]:
        return super().get_queryset().exclude(hidden_now())


class Forecast(TimedFact, Answer):
    """Kept even when late. Whether it counts follows from its time and the question's locks."""

    guards = (NO_SUPPLIED_TIME_WHEN_LIVE, PROBABILITIES_ADD_UP)

    question = models.ForeignKey(Question, models.PROTECT, related_name="forecasts")
    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="forecasts")
    call = models.ForeignKey(ModelCall, models.PROTECT, null=True, related_name="forecasts")
    asking = models.PositiveSmallIntegerField(
        null=True,
        help_text="For a roster model, the postponements so far: it answers once for each. "
        "Empty for entrants that may revise.",
    )
    salt = models.CharField(
        max_length=32,
        blank=True,
        db_default="",
        default="",
        editable=False,
        help_text="For a bot, so that its receipt can name the hash that will be sealed.",
    )

    objects = Unhidden()
    everything = models.Manager["Forecast"]()

    class Meta:
        indexes = [
            models.Index(MADE_AT, "id", "question", "entrant", name="forecast_by_time"),
            models.Index("entrant", MADE_AT, "id", name="forecast_by_entrant_and_time"),
        ]
        constraints = [
            models.UniqueConstraint(name="answer_once", fields=["question", "entrant", "asking"]),
            _prices_its_market("forecast_prices_its_market"),
        ]

    def __str__(self) -> str:
        return f"Forecast {self.pk}"


class Moment(Fact):
    """A turn in a live match at which the roster is asked again."""

    class Kind(models.TextChoices):
        KICKOFF = "kickoff"
        GOAL = "goal"
        GOAL_TAKEN_BACK = "goal_taken_back", "Goal taken back"
        RED_CARD = "red_card", "Red card"
        HALF_TIME = "half_time", "Half-time"
        EXTRA_TIME = "extra_time", "Extra time"
        SHOOTOUT = "shootout", "Shoot-out"
        QUIET = "quiet", "Quiet spell"

    question = models.ForeignKey(Question, models.PROTECT, related_name="moments")
    kind = models.CharField(max_length=20, choices=Kind)
    phase = models.PositiveSmallIntegerField(choices=Phase)
    minute = models.PositiveSmallIntegerField()
    clock = models.CharField(max_length=20)
    home_score = models.PositiveSmallIntegerField()
    away_score = models.PositiveSmallIntegerField()
    home_red_cards = models.PositiveSmallIntegerField()
    away_red_cards = models.PositiveSmallIntegerField()

    def __str__(self) -> str:
        return f"{self.get_kind_display()} at {self.clock}, {self.home_score}-{self.away_score}"


class InPlayForecast(Fact, Answer):
    """Exhibition only. It has a table of its own, which scoring never reads."""

    guards = (PROBABILITIES_ADD_UP,)

    moment = models.ForeignKey(Moment, models.PROTECT, related_name="forecasts")
    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="in_play_forecasts")
    call = models.OneToOneField(ModelCall, models.PROTECT, related_name="in_play_forecast")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="in_play_once", fields=["moment", "entrant"]),
            _prices_its_market("in_play_prices_its_market"),
        ]

    def __str__(self) -> str:
        return f"In-play forecast {self.pk}"
