from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone

from brier_cup.core.facts import Guard
from brier_cup.fixtures_app.families import FAMILIES, Family, with_trait
from brier_cup.maths import record

if TYPE_CHECKING:
    from brier_cup.fixtures_app.sports.base import Sport

STALE_AFTER = timedelta(minutes=15)


class CupManager(models.Manager["Competition"]):
    """Those that are followed or imported, and not the built-in ones."""

    def get_queryset(self) -> models.QuerySet["Competition"]:
        return super().get_queryset().exclude(family__in=with_trait("slug"))


class Competition(models.Model):
    ARENA, ZERO = record.ARENA, record.ZERO

    class Kind(models.TextChoices):
        LIVE = "live"
        ARCHIVE = "archive"
        DEMO = "demo"

    guards = (
        Guard(
            "identity",
            "UPDATE",
            "NEW.id <> OLD.id OR NEW.slug <> OLD.slug OR NEW.kind <> OLD.kind",
            "a competition keeps its slug and its kind for ever",
        ),
        Guard(
            "family",
            "UPDATE",
            "NEW.family <> OLD.family",
            "a competition keeps its family for ever",
        ),
        Guard(
            "delete",
            "DELETE",
            "EXISTS (SELECT 1 FROM fixtures_app_question WHERE competition_id = OLD.id)",
            "a competition with questions cannot be deleted",
        ),
    )

    slug = models.CharField(
        max_length=64,
        unique=True,
        help_text="For a live competition, ESPN's name for the league, such as eng.1.",
        validators=[
            RegexValidator(
                r"\A(?!(all|arena|brier-zero)\Z)[A-Za-z0-9][A-Za-z0-9._-]*\Z",
                "Use letters, digits, dots, hyphens and underscores, and not 'all' or 'arena' "
                "or 'brier-zero'.",
            )
        ],
    )
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=10, choices=Kind)
    family = models.CharField(
        max_length=32, db_default="soccer", default="soccer", help_text="What it asks about."
    )
    following = models.BooleanField(default=False)
    window_hours = models.FloatField(
        default=24,
        validators=[MinValueValidator(0.01), MaxValueValidator(100_000)],
        help_text="Models are asked when a match is this close.",
    )
    split_season = models.BooleanField(default=False, help_text="Seasons span the new year.")
    swept_at = models.DateTimeField(null=True, blank=True, help_text="Last full sync tried.")
    synced_at = models.DateTimeField(null=True, blank=True, help_text="Last clean full sync.")
    feed_error = models.TextField(blank=True)

    everything = models.Manager()  # the first is the default
    objects = CupManager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="competition_kind", condition=models.Q(kind__in=["live", "archive", "demo"])
            ),
            models.CheckConstraint(
                name="archive_has_no_feed", condition=~models.Q(kind="archive", following=True)
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        owners = (name for name in with_trait("slug") if FAMILIES[name].slug == self.slug)
        self.family = next(owners, self.family)
        super().save(*args, **kwargs)

    @classmethod
    def built_in(cls, slug: str, name: str) -> "Competition":
        """The Arena's or Brier Zero's, made on first use."""
        kind = cls.Kind.DEMO if settings.DEMO_MODE else cls.Kind.LIVE
        return cls.everything.get_or_create(slug=slug, defaults={"name": name, "kind": kind})[0]

    @property
    def traits(self) -> Family:
        return FAMILIES[self.family]

    @property
    def sport(self) -> "Sport":
        from brier_cup.fixtures_app.sports import SPORTS  # which imports the models

        return SPORTS[self.family]

    @property
    def window(self) -> timedelta:
        return timedelta(hours=self.window_hours)

    @property
    def stale(self) -> bool:
        if not self.following:
            return False
        overdue = self.synced_at is None or timezone.now() - self.synced_at > STALE_AFTER
        return overdue or bool(self.feed_error)

    def season_name(self, year: int) -> str:
        return f"{year}-{(year + 1) % 100:02}" if self.split_season else str(year)


class Team(models.Model):
    """Teams belong to a competition: a name means one club in one, and another elsewhere."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=200)
    espn_id = models.CharField(max_length=40, blank=True)
    placeholder = models.BooleanField(default=False, help_text='Such as "Group A Winner".')

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="team_once",
                fields=["competition", "espn_id"],
                condition=~models.Q(espn_id=""),
            )
        ]

    def __str__(self) -> str:
        return self.name


class TeamAlias(models.Model):
    """Another spelling of a team's name, as some file or feed has it."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="aliases")
    alias = models.CharField(max_length=200)

    class Meta:
        verbose_name_plural = "team aliases"
        constraints = [models.UniqueConstraint(name="alias_once", fields=["team", "alias"])]

    def __str__(self) -> str:
        return self.alias
