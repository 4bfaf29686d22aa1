from datetime import UTC, datetime, time, timedelta
from functools import cached_property

from django.db import models

from brier_cup.core.facts import Fact, Guard
from brier_cup.forecasts.models.entrants import Entrant
from brier_cup.forecasts.setups.spec import Spec


class Setup(Fact):
    """How an entrant is asked. The last one stands, and none can follow an answer."""

    guards = (
        Guard(
            "answered",
            "INSERT",
            "EXISTS (SELECT 1 FROM forecasts_modelcall "
            "WHERE entrant_id = NEW.entrant_id AND outcome = 'answered')",
            "a setup that has answered keeps its content",
        ),
    )

    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="setups")
    content = models.TextField(help_text="The file as TOML, less its name, address and key.")
    knows_until = models.DateField(
        null=True, help_text="The last day that the model can have seen, wherever that was stated."
    )

    def __str__(self) -> str:
        return f"Setup {self.pk}"

    @cached_property
    def spec(self) -> Spec:
        return Spec.stored(self.content)

    @property
    def unseen_from(self) -> datetime | None:
        """The model may remember how any question that locked before this came out."""
        if self.knows_until is None:
            return None
        return datetime.combine(self.knows_until + timedelta(days=1), time(), UTC)
