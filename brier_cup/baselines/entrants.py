"""The baselines as entrants: seated beside the roster, or belonging to one archive."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet

from brier_cup.core.db import in_turn, is_migrated, take_turn
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import Entrant
from brier_cup.forecasts.roster import lab_named, set_active
from brier_cup.maths.field import BASELINE_LABS, BASELINE_NAMES

NAMES = BASELINE_NAMES
COIN_FLIP, ELO, DIXON_COLES, ROSTER_AVERAGE = NAMES


def live() -> QuerySet[Entrant]:
    """Every baseline that has ever been seated."""
    return Entrant.objects.filter(kind=Entrant.Kind.BASELINE, archive=None).order_by("id")


def enter(slug: str, archive: Competition | None = None) -> Entrant:
    """Find or add a baseline's entrant. Call it in a transaction."""
    if slug not in NAMES:
        raise Refused(f"{slug!r} is not a baseline. They are {', '.join(NAMES)}.")
    same = Entrant.objects.filter(slug=slug, archive=archive)
    if not same.exists():
        take_turn("roster")  # labs are shared with the roster and with archives
    entrant = same.first() or Entrant.objects.create(
        slug=slug,
        name=NAMES[slug],
        lab=lab_named(BASELINE_LABS[slug]),
        kind=Entrant.Kind.BASELINE,
        archive=archive,
    )
    if entrant.kind != Entrant.Kind.BASELINE:
        raise Refused(f"{slug!r} is taken by an entrant that is not a baseline.")
    return entrant


@in_turn("roster")
def seat(slug: str, *, at: datetime | None = None) -> Entrant:
    """A retired baseline comes back to its own record. Only the demo passes `at`."""
    entrant = enter(slug)
    if entrant.active:
        raise Refused(f"{slug!r} is already seated.")
    set_active(entrant, True, at=at)
    return entrant


@in_turn("roster")
def retire(slug: str) -> Entrant:
    entrant = live().filter(slug=slug, active=True).first()
    if entrant is None:
        raise Refused(f"{slug!r} is not a seated baseline. See `brier-cup baselines list`.")
    set_active(entrant, False)
    return entrant


def seat_defaults(**_: Any) -> None:
    """Give a live install, new or upgraded, each baseline that it has never had."""
    if settings.SEED_DEFAULTS and is_migrated(connection):
        with in_turn("roster"):
            for slug in NAMES:
                if not Entrant.objects.filter(slug=slug, archive=None).exists():
                    seat(slug)
