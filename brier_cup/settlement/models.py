from django.db import models

from brier_cup.core.facts import Fact, Guard
from brier_cup.fixtures_app.models import Question
from brier_cup.markets.models import TxFixture
from brier_cup.maths.markets import (
    AWAY,
    DRAW,
    HOME,
    MARKET_TYPES,
    SECONDS,
    TIE,
    outcome_of,
    posed_by,
)
from brier_cup.maths.proved import Scoreline


class Result(Fact):
    """How a question came out. The latest row stands; a later one is a correction."""

    class Source(models.TextChoices):
        FEED = "feed"
        ARCHIVE = "archive"
        OPERATOR = "operator"

    guards = (
        Guard(
            "locked",
            "INSERT",
            "NOT EXISTS (SELECT 1 FROM fixtures_app_lock "
            "WHERE question_id = NEW.question_id AND final)",
            "a question must be locked for good before it has a result",
        ),
        Guard(
            "reason",
            "INSERT",
            "trim(NEW.reason) = '' AND "
            "EXISTS (SELECT 1 FROM settlement_result WHERE question_id = NEW.question_id)",
            "a correction needs a reason",
        ),
    )

    question = models.ForeignKey(Question, models.PROTECT, related_name="results")
    outcome = models.TextField(
        blank=True, help_text="For a match, after 90 minutes. Empty is void."
    )
    advanced = models.CharField(max_length=4, blank=True, help_text="If the match decided a tie.")
    home_score_90 = models.PositiveSmallIntegerField(null=True)
    away_score_90 = models.PositiveSmallIntegerField(null=True)
    home_score = models.PositiveSmallIntegerField(null=True)
    away_score = models.PositiveSmallIntegerField(null=True)
    source = models.CharField(max_length=10, choices=Source)
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="only_a_side_advances",
                condition=models.Q(advanced="")
                | (models.Q(advanced__in=["home", "away"]) & ~models.Q(outcome="")),
            )
        ]

    def __str__(self) -> str:
        if self.void:
            return "tied, so void" if self.winner else "void"
        market = posed_by(self.question.outcomes)
        told = market.phrase.format(self.outcome)
        if self.advanced:
            told += f", {MARKET_TYPES[SECONDS[market.name]].phrase.format(self.advanced)}"
        return told

    @classmethod
    def latest(cls, column: str, question: str = "question") -> models.Subquery:
        """That column of the result that stands for the outer query's `question`."""
        results = cls.objects.filter(question=models.OuterRef(question))
        return models.Subquery(results.order_by("-id").values(column)[:1])

    @property
    def winner(self) -> str | None:
        """By a match's final score. Football's shoot-outs decide only who `advanced`."""
        if self.home_score is None or self.away_score is None:
            return self.outcome if self.outcome in (HOME, AWAY) else None
        leader = outcome_of(self.home_score, self.away_score)
        return TIE if leader == DRAW else leader

    @property
    def void(self) -> bool:
        return not self.outcome

    @property
    def scoreline(self) -> Scoreline:
        return Scoreline.of(vars(self))


class Proof(Fact):
    """A final score that TxODDS committed to on Solana, with the bytes to check it again.

    Its record has reached the on-chain root. It may still disagree with the result.
    """

    question = models.ForeignKey(Question, models.PROTECT, related_name="proofs")
    network = models.CharField(max_length=10)
    txline_id = models.BigIntegerField()
    first_is_home = models.BooleanField(help_text="TxLINE's participant 1 is our home side.")
    response = models.TextField(help_text="TxLINE's proof, as JSON.")
    shootout_response = models.TextField(blank=True)
    account = models.TextField(help_text="The day's account, as JSON.")
    simulation = models.TextField(help_text="What the program said when it was simulated.")
    # Not sealed: it follows from the bytes above, and a verifier works it out again.
    signed_only = models.BooleanField(
        db_default=False, default=False, help_text="Some of the score rests on TxODDS's signature."
    )

    home_score = models.PositiveIntegerField()
    away_score = models.PositiveIntegerField()
    home_score_90 = models.PositiveIntegerField(null=True)
    away_score_90 = models.PositiveIntegerField(null=True)
    home_shootout = models.PositiveIntegerField(null=True)
    away_shootout = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="proof_once", fields=["question", "network", "txline_id", "first_is_home"]
            )
        ]

    def __str__(self) -> str:
        return f"{self.home_score}-{self.away_score} on {self.network}"

    @classmethod
    def standing(cls) -> models.QuerySet["Proof"]:
        """Team names are not hashed, so a proof stands only while its fixture is matched so."""
        return cls.objects.filter(
            question__tx_fixtures__network=models.F("network"),
            question__tx_fixtures__txline_id=models.F("txline_id"),
            question__tx_fixtures__first_is_home=models.F("first_is_home"),
        ).order_by("id")

    @property
    def scoreline(self) -> Scoreline:
        return Scoreline.of(vars(self))


class ProofAttempt(models.Model):
    """Why a TxLINE fixture has no proof so far."""

    fixture = models.OneToOneField(TxFixture, models.CASCADE, related_name="proof_attempt")
    reason = models.TextField()
    given_up = models.BooleanField(default=False)
    gone = models.BooleanField(default=False, help_text="It met an endpoint that is gone.")
    response = models.TextField(blank=True, help_text="TxLINE's last reply, as JSON.")
    shootout_response = models.TextField(blank=True)
    first_tried_at = models.DateTimeField(auto_now_add=True)
    tried_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.reason
