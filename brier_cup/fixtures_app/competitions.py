"""Which competitions exist, and which are followed."""

import math
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.db.models import ProtectedError, QuerySet
from django.utils import timezone
from django.utils.text import capfirst

from brier_cup.core.db import database_now, is_migrated
from brier_cup.core.errors import Refused
from brier_cup.core.http import ServiceError
from brier_cup.core.models import JobRun
from brier_cup.fixtures_app import locking, sports
from brier_cup.fixtures_app.espn import client
from brier_cup.fixtures_app.feeds import FEEDS
from brier_cup.fixtures_app.models import Competition, Fixture

DEFAULT_LEAGUES = {
    "eng.1": "English Premier League",
    "uefa.champions": "UEFA Champions League",
    "esp.1": "Spanish La Liga",
}
DROPPED = "it is not followed"
TOLD_FOR = timedelta(hours=1)


def _named(slug: str) -> Competition | None:
    """In any letter case. Older databases can hold both spellings, so an exact one comes first."""
    alike = Competition.objects.filter(slug__iexact=slug).order_by("pk")
    return alike.filter(slug=slug).first() or alike.first()


def followed() -> QuerySet[Competition]:
    """Whatever feeds them. `sync.followed` has ESPN's alone."""
    return Competition.objects.filter(following=True).order_by("slug")


def find(slug: str) -> Competition:
    if competition := _named(slug):
        return competition
    known = ", ".join(Competition.objects.order_by("slug").values_list("slug", flat=True))
    raise Refused(f"There is no competition {slug!r}. Known: {known or 'none'}.")


def find_match(slug: str, match: str) -> Fixture:
    fixture = find(slug).fixtures.filter(external_id=match).first()
    if fixture is None:
        raise Refused(f"{slug} has no match {match!r}. See `brier-cup matches {slug}`.")
    return fixture


def save_checked(competition: Competition) -> Competition:
    try:
        competition.full_clean()
    except ValidationError as error:
        labels = {f.name: f"{capfirst(f.verbose_name)}: " for f in Competition._meta.fields}
        causes = (labels.get(name, "") + " ".join(why) for name, why in error.message_dict.items())
        raise Refused(f"{competition.slug!r} cannot be saved. {' '.join(causes)}") from None
    competition.save()
    return competition


def follow(slug: str, *, window_hours: float | None = None) -> Competition:
    """Follow a feed, or else an ESPN league, which the next sync gives ESPN's name for it."""
    kind = Competition.Kind.DEMO if settings.DEMO_MODE else Competition.Kind.LIVE
    name, sport = slug.lower(), sports.of_league(slug.lower())
    feed = FEEDS.get(name)
    title, family = (feed.name, feed.family) if feed else (name, sport.name)
    competition = _named(slug) or Competition(slug=name, name=title, kind=kind, family=family)
    if competition.kind != kind:
        raise Refused(f"{slug!r} is of kind {competition.kind}, and can never become {kind}.")
    if feed and (competition.slug, competition.family) != (feed.slug, feed.family):
        raise Refused(f"{competition.slug!r} is a league's name here. Delete it in the admin.")
    if feed and window_hours is not None:
        raise Refused(f"{name} has no window: models are asked as soon as a question is posed.")
    if "/" in slug:  # as in ESPN's addresses
        raise Refused(f"{slug!r} cannot be saved as a league. Supported: {sports.supported()}.")
    competition.following = True
    competition.split_season |= name in sport.by_closing_year
    if window_hours is not None:
        if math.isnan(window_hours):
            raise Refused(f"{slug!r} cannot be saved. The window must be a number of hours.")
        competition.window_hours = window_hours
    return save_checked(competition)


def looks_unsupported(competition: Competition) -> bool:
    """Nearly every football slug has a dot, so one without is more likely another sport's."""
    slug = competition.slug
    return competition.kind == Competition.Kind.LIVE and not ("." in slug or _is_named(slug))


def _is_named(slug: str) -> bool:
    return slug in DEFAULT_LEAGUES or slug in sports.of_league(slug).leagues


def drop_if_unknown(competition: Competition) -> None:
    """Undo following a mistyped league. One that is only unreachable for now stays followed."""
    slug = competition.slug
    if competition.synced_at or _is_named(slug) or competition.fixtures.exists():
        return
    has = _espn_has(slug)
    if has or not (looks_unsupported(competition) or (has is False and _serves_others())):
        return
    row = Competition.objects.filter(pk=competition.pk)
    row.update(following=False)
    with suppress(ProtectedError):  # it has been sealed
        row.delete()
    cause = "ESPN has no league" if has is False else "ESPN did not confirm a football league"
    raise Refused(f"{cause} {slug!r}, so {DROPPED}. Supported: {sports.supported()}.")


def _serves_others() -> bool:
    """ESPN also answers 400 to a kind of request that it has retired, but then for every league."""
    synced = Competition.objects.filter(family__in=sports.SPORTS).exclude(synced_at=None)
    served = synced.order_by("synced_at").last()
    return not served or bool(_espn_has(served.slug))


def _espn_has(slug: str) -> bool | None:
    """None when ESPN does not say."""
    try:
        sports.of_league(slug).scoreboard(slug, timezone.now().strftime("%Y%m"))
    except client.UnknownLeague:
        return False
    except ServiceError:
        return None
    return True


def lately_dropped() -> list[str]:
    """Why, for each. A worker finds the mistake after whoever made it has had their answer."""
    runs = JobRun.objects.filter(
        job="sync_fixtures", problems__contains=DROPPED, finished_at__gt=timezone.now() - TOLD_FOR
    )
    gone = runs.exclude(subject__in=Competition.objects.filter(following=True).values("slug"))
    return sorted(set(gone.values_list("problems", flat=True)))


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
