"""Which competitions exist, and which are followed."""

import math
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.utils import timezone

from brier_cup.core.db import database_now, is_migrated
from brier_cup.core.errors import Refused
from brier_cup.core.http import ServiceError
from brier_cup.fixtures_app import locking
from brier_cup.fixtures_app.espn import client
from brier_cup.fixtures_app.models import Competition, Fixture

DEFAULT_LEAGUES = {
    "eng.1": "English Premier League",
    "uefa.champions": "UEFA Champions League",
    "esp.1": "Spanish La Liga",
}


def find(slug: str) -> Competition:
    try:
        return Competition.objects.get(slug=slug)
    except Competition.DoesNotExist:
        known = ", ".join(Competition.objects.order_by("slug").values_list("slug", flat=True))
        raise Refused(f"There is no competition {slug!r}. Known: {known or 'none'}.") from None


def find_match(slug: str, match: str) -> Fixture:
    fixture = find(slug).fixtures.filter(external_id=match).first()
    if fixture is None:
        raise Refused(f"{slug} has no match {match!r}. See `brier-cup matches {slug}`.")
    return fixture


def save_checked(competition: Competition) -> Competition:
    try:
        competition.full_clean()
    except ValidationError as error:
        causes = (f"{field}: {' '.join(texts)}" for field, texts in error.message_dict.items())
        raise Refused(f"{competition.slug!r} cannot be saved. {' '.join(causes)}") from None
    competition.save()
    return competition


def follow(slug: str, *, window_hours: float | None = None) -> Competition:
    """Follow an ESPN league. The next sync gives it ESPN's name for it."""
    kind = Competition.Kind.DEMO if settings.DEMO_MODE else Competition.Kind.LIVE
    competition = Competition.objects.filter(slug=slug).first()
    competition = competition or Competition(slug=slug, name=slug, kind=kind)
    if competition.kind != kind:
        raise Refused(f"{slug!r} is of kind {competition.kind}, and can never become {kind}.")
    competition.following = True
    if window_hours is not None:
        if math.isnan(window_hours):
            raise Refused(f"{slug!r} cannot be saved. The window must be a number of hours.")
        competition.window_hours = window_hours
    return save_checked(competition)


def drop_if_unknown(competition: Competition) -> None:
    """Undo following a mistyped league. One that is only unreachable for now stays followed."""
    try:
        client.scoreboard(competition.slug, timezone.now().strftime("%Y%m"))
    except client.UnknownLeague:
        competition.delete()
        raise Refused(
            f"ESPN has no league {competition.slug!r}. Its slugs look like eng.1 and fifa.world."
        ) from None
    except ServiceError:
        pass


@transaction.atomic
def unfollow(slug: str) -> None:
    """Stop syncing and forecasting. The record stays."""
    competition = find(slug)
    Competition.objects.filter(pk=competition.pk).update(following=False)
    for fixture in competition.fixtures.select_for_update().filter(started=False):
        if fixture.question:
            locking.withdraw(fixture.question, database_now(), locking.NOT_FOLLOWED)


def follow_defaults(**_: Any) -> None:
    """Give a new live install something to watch."""
    if settings.SEED_DEFAULTS and is_migrated(connection) and not Competition.objects.exists():
        Competition.objects.bulk_create(
            Competition(slug=slug, name=name, kind=Competition.Kind.LIVE, following=True)
            for slug, name in DEFAULT_LEAGUES.items()
        )
