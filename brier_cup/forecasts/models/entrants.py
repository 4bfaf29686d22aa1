from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models

from brier_cup.core import redaction
from brier_cup.core.facts import Guard, TimedFact
from brier_cup.fixtures_app.models import NO_SUPPLIED_TIME_BESIDE_LIVE, Competition
from brier_cup.forecasts.setups import briefings
from brier_cup.maths import field
from brier_cup.maths.record import MARKET

if TYPE_CHECKING:
    from brier_cup.forecasts.models.setups import Setup

_HAS_FORECASTS = "EXISTS (SELECT 1 FROM forecasts_forecast WHERE entrant_id = OLD.id)"


class Lab(models.Model):
    name = models.CharField(max_length=200, unique=True)

    def __str__(self) -> str:
        return self.name


class Entrant(models.Model):
    class Kind(models.TextChoices):
        MODEL = field.MODEL, "Roster model"
        TWIN = field.TWIN, "Price-shown twin"
        BOT = field.BOT, "Outside bot"
        BASELINE = field.BASELINE
        IMPORTED = field.IMPORTED
        REFERENCE = field.REFERENCE, "Reference agent"
        CLAIM = field.CLAIM, "Official claim"
        SETUP = field.SETUP
        REPLAY = field.REPLAY

    guards = (
        Guard(
            "identity",
            "UPDATE",
            "NEW.id <> OLD.id OR ((NEW.slug <> OLD.slug OR NEW.lab_id <> OLD.lab_id "
            f"OR NEW.kind <> OLD.kind) AND {_HAS_FORECASTS})",
            "an entrant with forecasts keeps its slug and its lab",
        ),
        Guard("delete", "DELETE", _HAS_FORECASTS, "an entrant with forecasts cannot be deleted"),
    )

    slug = models.CharField(max_length=200, help_text="OpenRouter's slug, or the imported name.")
    name = models.CharField(max_length=200)
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="entrants")
    kind = models.CharField(max_length=12, choices=Kind, default=Kind.MODEL)
    archive = models.ForeignKey(
        Competition,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="imported_entrants",
        help_text="An imported entrant exists only in its archive, whatever it calls itself.",
    )
    active = models.BooleanField(default=False, help_text="Holds its lab's seat now.")
    twin_of = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="twins", editable=False
    )
    base_url = models.CharField(
        max_length=500, blank=True, help_text="An OpenAI-compatible endpoint. Empty is OpenRouter."
    )
    endpoint_model = models.CharField(
        max_length=200, blank=True, help_text="The model's name at that endpoint."
    )
    key_variable = models.CharField(
        max_length=100, blank=True, help_text="The environment variable that holds its key."
    )
    max_tokens = models.PositiveIntegerField(
        null=True, blank=True, help_text="The most for one reply, reasoning included."
    )
    effort = models.CharField(
        max_length=20, blank=True, default="", help_text="Of reasoning. Empty is the model's own."
    )
    mended_at = models.DateTimeField(
        null=True, editable=False, help_text="Failures from before this use up no tries."
    )
    withdrawn_at = models.DateTimeField(
        null=True, editable=False, help_text="It left without answering, and is asked nothing."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(name="imported_entrant_once", fields=["archive", "slug"]),
            models.UniqueConstraint(
                name="entrant_once", fields=["slug"], condition=models.Q(archive=None)
            ),
            models.UniqueConstraint(
                name="one_seat_per_lab",
                fields=["lab"],
                condition=models.Q(active=True, kind="model"),
            ),
            models.CheckConstraint(name="market_is_reserved", condition=~models.Q(slug=MARKET)),
        ]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def setup(self) -> "Setup | None":
        """The one that stands. For many entrants, prefetch `setups`."""
        if self.kind not in (field.SETUP, field.REPLAY):
            return None
        return max(self.setups.all(), key=lambda each: each.pk, default=None)

    @classmethod
    def answering(cls) -> models.Q:
        """Picks out those that have given a valid answer to anything, or whose twin has."""
        rows, either = cls.objects.all(), models.Q()
        for whose in "pk", "twin_of":
            own = rows.filter(**{whose: models.OuterRef("pk")})
            either |= models.Q(models.Exists(own.filter(calls__outcome="answered")))
            either |= models.Q(models.Exists(own.filter(forecasts__isnull=False)))
        return either

    @cached_property
    def has_answered(self) -> bool:
        """For many entrants, annotate it with `answering`."""
        return Entrant.objects.filter(self.answering(), pk=self.pk).exists()

    @property
    def sees(self) -> str:
        return briefings.sees(self.setup.spec.briefing) if self.setup else field.SEES[self.kind]

    @property
    def called(self) -> "Entrant":
        """Whose slug, endpoint and key a call uses. A twin has none of its own."""
        return self.twin_of or self

    @property
    def model_name(self) -> str:
        """What its model is called where it is asked."""
        return self.called.endpoint_model or self.called.slug

    @property
    def shown_address(self) -> str:
        """`base_url`, less any key in its path."""
        return redaction.shown_address(self.base_url)

    @property
    def place(self) -> str:
        """Where a model is called, in words that may be shown."""
        return self.called.shown_address or "OpenRouter"

    @property
    def on_openrouter(self) -> bool:
        asked = field.MODEL, field.TWIN, field.SETUP, field.REPLAY
        return self.kind in asked and not self.called.base_url


class RosterChange(TimedFact):
    """An entrant took its lab's seat, or left it."""

    class Action(models.TextChoices):
        JOINED = "joined"
        RETIRED = "retired"

    guards = (NO_SUPPLIED_TIME_BESIDE_LIVE,)

    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="roster_changes")
    action = models.CharField(max_length=10, choices=Action)
    replaces = models.ForeignKey(Entrant, models.PROTECT, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"{self.entrant} {self.action}"
