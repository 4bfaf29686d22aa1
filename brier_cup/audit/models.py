from django.db import models

from brier_cup.core.facts import Fact
from brier_cup.fixtures_app.models import Competition


class Seal(Fact):
    """A link in a competition's hash chain."""

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="seals")
    number = models.PositiveIntegerField()
    format = models.PositiveSmallIntegerField()
    previous = models.CharField(max_length=64, blank=True, help_text="Empty for the first.")
    sealed_at = models.DateTimeField()
    hash = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(name="seal_once", fields=["competition", "number"])]
        indexes = [models.Index(name="seal_by_time", fields=["competition", "sealed_at"])]

    def __str__(self) -> str:
        return f"Seal {self.number}: {self.hash[:12]}"


class SealedFact(Fact):
    """A fact's place in a chain. Its body is not copied: an export rebuilds it from the fact."""

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="+")
    seal = models.ForeignKey(Seal, models.PROTECT, related_name="facts")
    kind = models.CharField(max_length=20)
    fact_id = models.BigIntegerField()
    salt = models.CharField(max_length=32, help_text="Keeps a hidden fact from being guessed.")
    hash = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="sealed_fact_once", fields=["kind", "fact_id", "competition"]
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.fact_id}"


class Note(Fact):
    """Something that can change, such as an entrant's name, as it stood when it was sealed."""

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=20)
    body = models.JSONField()

    def __str__(self) -> str:
        return f"Note {self.pk}: {self.kind}"


class Timestamp(Fact):
    """An authority's word that a seal, and so every seal before it, existed by `time`."""

    seal = models.OneToOneField(Seal, models.PROTECT, related_name="timestamp")
    authority = models.CharField(max_length=255, help_text="Its host.")
    time = models.DateTimeField()
    response = models.TextField(help_text="Its whole RFC 3161 reply, in base64.")

    def __str__(self) -> str:
        return f"{self.time:%Y-%m-%d %H:%M:%S} UTC by {self.authority}"
