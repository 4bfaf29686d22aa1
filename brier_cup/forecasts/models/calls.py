from hashlib import sha256

from django.db import models

from brier_cup.core.facts import Fact
from brier_cup.core.models import Claim
from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.models.entrants import Entrant


class Purpose(models.TextChoices):
    FORECAST = "forecast"
    IN_PLAY = "in_play", "In play"
    DECISION = "decision", "Arena decision"
    SURVEY = "survey", "Stated probabilities"
    REPLAY = "replay"


class Prompt(Fact):
    """Stored once, however many models were sent it."""

    sha256 = models.CharField(max_length=64, unique=True)
    preamble = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="A long opening that many share.",
    )
    text = models.TextField()

    def __str__(self) -> str:
        return self.sha256[:12]

    @property
    def full_text(self) -> str:
        return (self.preamble.text if self.preamble else "") + self.text

    @classmethod
    def of(cls, text: str, preamble: "Prompt | None" = None) -> "Prompt":
        parts = {"text": text, "preamble": preamble}
        digest = sha256(cls(**parts).full_text.encode()).hexdigest()
        return cls.objects.get_or_create(sha256=digest, defaults=parts)[0]


class ModelCall(Fact):
    """One attempt at one model, however it ended."""

    class Outcome(models.TextChoices):
        ANSWERED = "answered"
        MALFORMED = "malformed"
        ERROR = "error"

    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="calls")
    question = models.ForeignKey(Question, models.PROTECT, null=True, related_name="calls")
    purpose = models.CharField(max_length=12, choices=Purpose)
    errand = models.CharField(
        max_length=100, db_index=True, help_text="Shared by every attempt at the same answer."
    )
    prompt = models.ForeignKey(Prompt, models.PROTECT, related_name="calls")
    parameters = models.JSONField(help_text="The request as sent, less the prompt.")

    outcome = models.CharField(max_length=10, choices=Outcome)
    error = models.TextField(blank=True)
    http_status = models.PositiveSmallIntegerField(null=True)
    reply = models.TextField(blank=True, help_text="What the model wrote.")
    response = models.TextField(blank=True, help_text="The whole body, less the account's id.")
    served_model = models.TextField(blank=True)
    served_unexpected = models.BooleanField(
        default=False, help_text="The served model is neither the slug nor its canonical form."
    )
    provider = models.TextField(blank=True)
    generation_id = models.TextField(blank=True)
    latency_ms = models.PositiveIntegerField()
    cost = models.DecimalField(
        max_digits=15, decimal_places=9, null=True, help_text="Dollars. Empty means unknown."
    )
    charged = models.DecimalField(
        max_digits=15,
        decimal_places=9,
        help_text="What the budget counts: the cost or, if that is unknown, an estimate.",
    )

    class Meta:
        indexes = [
            models.Index(fields=["recorded_at"]),
            models.Index(fields=["entrant", "-id"]),
            # Costs are summed from this alone, since the rows are large.
            models.Index(fields=["question", "purpose", "entrant", "cost"], name="call_costs"),
        ]
        constraints = [
            models.CheckConstraint(name="call_is_no_refund", condition=models.Q(charged__gte=0))
        ]

    def __str__(self) -> str:
        return f"Call {self.pk}"


class Reservation(models.Model):
    """Budget set aside for a call in flight. It lapses with the claim on that call."""

    claim = models.OneToOneField(Claim, models.CASCADE)
    purpose = models.CharField(max_length=12, choices=Purpose)
    amount = models.DecimalField(max_digits=15, decimal_places=9)

    def __str__(self) -> str:
        return f"${self.amount}"


class ListedModel(models.Model):
    """An entry in OpenRouter's catalogue, as last fetched."""

    slug = models.TextField(unique=True)
    canonical_slug = models.TextField(blank=True)
    takes_temperature = models.BooleanField()
    most_tokens = models.PositiveBigIntegerField(null=True)
    token_price = models.FloatField(null=True, help_text="Dollars for a token of the reply.")
    fetched_at = models.DateTimeField()
    name = models.TextField(blank=True, default="")
    listed_on = models.DateField(null=True)
    knows_until = models.DateField(null=True, help_text="The cutoff that OpenRouter states.")
    expires_on = models.DateField(null=True, help_text="When OpenRouter means to drop it.")
    prompt_price = models.FloatField(null=True, help_text="Dollars for a token of the prompt.")
    efforts = models.JSONField(default=list, help_text="The reasoning efforts that it takes.")
    default_effort = models.TextField(blank=True, default="")
    text_only = models.BooleanField(default=True, help_text="It writes text, and nothing else.")

    def __str__(self) -> str:
        return self.slug
