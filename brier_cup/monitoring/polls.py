"""Whether live matches are being read, and how old their scores are."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Min
from django.utils import timezone

from brier_cup.core.changes import changes_at, depend_on
from brier_cup.core.models import JobRun
from brier_cup.fixtures_app import sync
from brier_cup.fixtures_app.models import Fixture, Status
from brier_cup.monitoring.models import Sighting

OLD_AFTER = timedelta(minutes=1)


def note_sighting(*, fixture: Fixture, **_: Any) -> None:
    if fixture.status == Status.IN_PLAY:
        Sighting.objects.bulk_create(
            [Sighting(fixture=fixture, at=timezone.now())],
            update_conflicts=True,
            update_fields=["at"],
            unique_fields=["fixture"],
        )


def old_scores(fixtures: Iterable[Fixture]) -> dict[int, datetime | None]:
    """Those in play that the feed has not shown for a minute, and when it last did, if known.

    A fresh score has no time here, so what shows it need not change with every poll.
    """
    live = [each.pk for each in fixtures if each.status == Status.IN_PLAY]
    if not live:
        return {}
    old, fresh = depend_on(lambda: _ages(live), mark=lambda found: found[0])
    if fresh:
        changes_at(min(fresh) + OLD_AFTER)
    return old


def _ages(live: list[int]) -> tuple[dict[int, datetime | None], list[datetime]]:
    """The old scores, and when the rest were seen."""
    seen = dict(Sighting.objects.filter(fixture__in=live).values_list("fixture", "at"))
    fresh_from = timezone.now() - OLD_AFTER
    old = {pk: seen.get(pk) for pk in live if pk not in seen or seen[pk] <= fresh_from}
    return old, [at for pk, at in seen.items() if pk not in old]


def overdue() -> list[str]:
    """The competitions with a match on, or about to be, whose polls are not ending."""
    limit = timezone.now() - max(OLD_AFTER, timedelta(seconds=3 * settings.POLL_SECONDS))
    busy = sync.watched().values_list("competition__slug").annotate(first=Min("kickoff"))
    late = []
    for slug, kickoff in busy:
        run = JobRun.objects.filter(job="sync_fixtures", subject=slug).order_by("id").last()
        # Until a match is watched, only the sweeps are due.
        just_watched = limit < kickoff - sync.WATCH_BEFORE <= timezone.now()
        if run and run.finished_at < limit and not just_watched:
            late.append(slug)
    return sorted(late)
