"""Competitions that are followed like a league, but whose questions do not come from ESPN."""

from collections.abc import Callable
from dataclasses import dataclass

from brier_cup.core.jobs import Progress, Report
from brier_cup.fixtures_app.models import Competition

JOB = "sync_questions"
"""Each feed logs its sync as this, under its slug."""


@dataclass(frozen=True)
class Feed:
    slug: str
    name: str
    family: str
    sync: Callable[[Progress], Report]
    """It is called whether or not the feed is followed, since old questions must still settle."""


FEEDS: dict[str, Feed] = {}


def register(feed: Feed) -> None:
    FEEDS[feed.slug] = feed


def followed() -> list[str]:
    found = Competition.objects.filter(slug__in=FEEDS, following=True)
    return list(found.order_by("slug").values_list("slug", flat=True))


def sync_all(progress: Progress) -> list[Report]:
    """The reports of those that had something to do."""
    reports = (feed.sync(progress) for feed in FEEDS.values())
    return [each for each in reports if each.summary or each.problems]
