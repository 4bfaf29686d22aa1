from django.db import models

from brier_cup.core.facts import Fact
from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.models import Forecast


class Brief(Fact):
    """What one of the operator's questions means. Its claim is a forecast like any other."""

    question = models.OneToOneField(Question, models.PROTECT, related_name="brief")
    labels = models.JSONField(help_text="The outcomes in words, in the question's order.")
    criteria = models.TextField(help_text="How it will be resolved.")

    class Meta:
        verbose_name = "Brier Zero question"

    def __str__(self) -> str:
        return self.question.title

    @property
    def named(self) -> dict[str, str]:
        """Each outcome's label, by its place."""
        return dict(zip(self.question.outcomes, self.labels, strict=True))


class Restatement(Fact):
    """What a model took the question to mean, written before its forecast."""

    forecast = models.OneToOneField(Forecast, models.PROTECT, related_name="restatement")
    text = models.TextField()
    assumptions = models.JSONField()

    def __str__(self) -> str:
        return f"Restatement for forecast {self.forecast_id}"
