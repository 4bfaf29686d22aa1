from django.db import models

from brier_cup.core.facts import Fact
from brier_cup.fixtures_app.models import Question


class Origin(Fact):
    """Where a general question came from. Its labels and criteria are in its `Brief`."""

    question = models.OneToOneField(Question, models.PROTECT, related_name="origin")
    source = models.CharField(max_length=200, blank=True)
    source_id = models.TextField("id at the source")
    resolution_date = models.DateField(null=True, help_text="If it is asked for several dates.")
    question_set = models.CharField(max_length=200, blank=True)
    background = models.TextField(blank=True)
    url = models.TextField("address", blank=True)
    closes_at = models.DateTimeField(
        "scheduled close", null=True, help_text="No outcome counts before this."
    )
    credit = models.TextField(blank=True, help_text="Shown wherever the question is.")

    class Meta:
        verbose_name = "general question"

    def __str__(self) -> str:
        return self.question.title


class HeldResult(models.Model):
    """An outcome that came before its question's scheduled close, and waits for it."""

    question = models.OneToOneField(Question, models.PROTECT, related_name="held")
    outcome = models.TextField()
    source = models.CharField(max_length=10)
    reason = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.outcome
