from django.db import models

from brier_cup.fixtures_app.models.competition import Competition, Team
from brier_cup.maths.markets import ADVANCE, MARKET_TYPES, REGULATION, WINNER, MarketType


class Market(models.TextChoices):
    REGULATION = REGULATION, MARKET_TYPES[REGULATION].label
    ADVANCE = ADVANCE, MARKET_TYPES[ADVANCE].label
    WINNER = WINNER, MARKET_TYPES[WINNER].label


class Status(models.TextChoices):
    SCHEDULED = "scheduled"
    DELAYED = "delayed"
    IN_PLAY = "in_play", "In play"
    FINISHED = "finished"
    POSTPONED = "postponed"
    CANCELLED = "cancelled"
    SUSPENDED = "suspended"
    ABANDONED = "abandoned"
    AWARDED = "awarded"
    UNKNOWN = "unknown"


class Phase(models.IntegerChoices):
    NOT_STARTED = 0, "Not started"
    FIRST_HALF = 1, "First half"
    HALF_TIME = 2, "Half-time"
    SECOND_HALF = 3, "Second half"
    END_OF_REGULATION = 4, "End of 90 minutes"
    EXTRA_TIME = 5, "Extra time"
    SHOOTOUT = 6, "Shoot-out"


class Fixture(models.Model):
    """A match as its source last described it. This row changes; the facts beside it do not."""

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="fixtures")
    external_id = models.CharField(max_length=120)
    season = models.PositiveSmallIntegerField(null=True, blank=True)
    stage = models.CharField(max_length=200, blank=True)
    venue = models.CharField(max_length=200, blank=True)
    neutral = models.BooleanField(
        db_default=False, default=False, help_text="Neither side is at home. Football does not say."
    )
    kickoff = models.DateTimeField()
    time_known = models.BooleanField(default=True)
    home = models.ForeignKey(Team, models.PROTECT, related_name="+")
    away = models.ForeignKey(Team, models.PROTECT, related_name="+")
    leg = models.PositiveSmallIntegerField(null=True, blank=True)
    market = models.CharField(max_length=12, choices=Market, default=Market.REGULATION)
    question = models.OneToOneField(
        "Question",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="current_for",
        help_text="About the sides as they stand. There is none while one is a placeholder.",
    )

    status = models.CharField(max_length=12, choices=Status, default=Status.SCHEDULED)
    started = models.BooleanField(default=False, help_text="There has been evidence of play.")
    unstarted_at = models.DateTimeField(
        null=True, blank=True, help_text="When the feed last showed that it had not begun."
    )
    postponed_from = models.DateTimeField(null=True, blank=True)
    postponements = models.PositiveSmallIntegerField(default=0)

    phase = models.PositiveSmallIntegerField(choices=Phase, default=Phase.NOT_STARTED)
    clock = models.CharField(max_length=20, blank=True)
    minute = models.PositiveSmallIntegerField(default=0)
    home_score = models.PositiveSmallIntegerField(null=True, blank=True)
    away_score = models.PositiveSmallIntegerField(null=True, blank=True)
    home_shootout = models.PositiveSmallIntegerField(null=True, blank=True)
    away_shootout = models.PositiveSmallIntegerField(null=True, blank=True)
    incidents = models.JSONField(default=list, blank=True, help_text="Goals and cards.")
    steady = models.BooleanField(default=False, help_text="Two polls in a row agreed on the play.")

    # The source's reading of a finished match, which `settle` turns into a result.
    outcome_90 = models.CharField(max_length=4, blank=True)
    home_score_90 = models.PositiveSmallIntegerField(null=True, blank=True)
    away_score_90 = models.PositiveSmallIntegerField(null=True, blank=True)
    advanced = models.CharField(max_length=4, blank=True)
    held_because = models.CharField(max_length=200, blank=True)

    class Meta:
        verbose_name = "match"
        verbose_name_plural = "matches"
        constraints = [
            models.UniqueConstraint(name="fixture_once", fields=["competition", "external_id"])
        ]
        indexes = [
            models.Index(fields=["status"]),
            models.Index(fields=["competition", "season"]),
            # Lists of matches are counted and sorted from one of these alone, as rows are large.
            models.Index(
                fields=["competition", "kickoff", "external_id", "status", "market", "id"],
                name="match_lists",
            ),
            models.Index(
                fields=["kickoff", "external_id", "competition", "status", "id"], name="match_order"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.home} v {self.away}"

    def first_leg(self) -> "Fixture | None":
        """For a second leg, the first, if its result has been read."""
        if self.leg != 2:
            return None
        reverse = Fixture.objects.filter(home=self.away, away=self.home, season=self.season, leg=1)
        return reverse.filter(stage=self.stage).exclude(outcome_90="").order_by("kickoff").last()

    def red_cards(self, side: str) -> int:
        return sum(each["kind"] == "red_card" and each["side"] == side for each in self.incidents)

    @property
    def stage_of_play(self) -> str:
        """The clock or, while it stands still, the name of the break."""
        stopped = self.phase in self.competition.sport.breaks
        return Phase(self.phase).label if stopped else self.clock

    @property
    def market_type(self) -> MarketType:
        return MARKET_TYPES[self.market]

    @property
    def situation(self) -> tuple[object, ...]:
        """What a re-forecast would respond to."""
        score = self.home_score, self.away_score
        return self.status, self.phase, score, self.red_cards("home"), self.red_cards("away")
