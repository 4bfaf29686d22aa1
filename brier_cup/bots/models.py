from django.db import models

from brier_cup.forecasts.models import Entrant


class Bot(models.Model):
    """An outside entrant's access. This row changes; its record is the entrant's."""

    entrant = models.OneToOneField(Entrant, models.PROTECT, related_name="bot")
    token_hash = models.CharField(max_length=64, blank=True, editable=False)
    token_issued_at = models.DateTimeField(null=True, editable=False)
    minute_began_at = models.DateTimeField("last seen", null=True, editable=False)
    requests_that_minute = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="token_once", fields=["token_hash"], condition=~models.Q(token_hash="")
            )
        ]

    def __str__(self) -> str:
        return self.entrant.name

    @property
    def slug(self) -> str:
        return self.entrant.slug

    @property
    def status(self) -> str:
        if not self.entrant.active:
            return "retired"
        return "active" if self.token_hash else "revoked"
