from decimal import Decimal

from django.db import models

from brier_cup.core.facts import TimedFact, decimals
from brier_cup.fixtures_app.models import NO_SUPPLIED_TIME_WHEN_LIVE, Question
from brier_cup.maths.probabilities import EVERY_OUTCOME
from brier_cup.maths.record import Quote


class Line(TimedFact):
    """Decimal odds on a question's outcomes, as quoted. For a match they are its 90-minute 1X2."""

    class Feed(models.TextChoices):
        ESPN = "espn", "ESPN"
        TXLINE = "txline", "TxLINE"
        POLYMARKET = "polymarket"
        ARCHIVE = "archive"

    guards = (NO_SUPPLIED_TIME_WHEN_LIVE,)

    question = models.ForeignKey(Question, models.PROTECT, related_name="lines")
    feed = models.CharField(max_length=12, choices=Feed)
    source = models.CharField(max_length=200, help_text="Who quoted it.")
    odds = models.JSONField()
    in_play = models.BooleanField(default=False, help_text="For show only: it never scores.")
    minute = models.PositiveSmallIntegerField(null=True, help_text="Of the match, when in play.")
    prices_advance = models.BooleanField(
        default=True, help_text="Not in a second leg, unless the first is known to have been level."
    )

    def __str__(self) -> str:
        return f"{self.source}: {' / '.join(f'{price:.2f}' for price in self.prices.values())}"

    @property
    def prices(self) -> dict[str, Decimal]:
        return decimals(self.odds, EVERY_OUTCOME)

    @property
    def quote(self) -> Quote:
        about = self.source, self.made_at, self.prices_advance
        return Quote(self.pk, self.prices, *about, preferred=self.feed == self.Feed.TXLINE)
