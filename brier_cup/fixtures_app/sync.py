"""Keeping a competition in step with ESPN: a full sweep by month, and a quick poll by day."""

import re
from calendar import monthrange
from collections.abc import Iterable
from datetime import datetime, timedelta
from math import ceil
from typing import Any

from django.conf import settings
from django.db import OperationalError
from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import ValidationError

from brier_cup.core.claims import Claimant
from brier_cup.core.db import database_now
from brier_cup.core.errors import Refused
from brier_cup.core.http import ServiceError
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted, storable
from brier_cup.fixtures_app import competitions
from brier_cup.fixtures_app.espn import client
from brier_cup.fixtures_app.espn.wire import Event, League
from brier_cup.fixtures_app.ingest import store_event
from brier_cup.fixtures_app.models import Competition, Fixture, Status
from brier_cup.fixtures_app.sports import SPORTS

LOOK_BACK = timedelta(days=28)  # for corrections, and for the first leg of a tie
UNFINISHED_FOR = timedelta(days=90)
LEAST_AHEAD, MOST_AHEAD = timedelta(days=31), timedelta(days=366)
MOST_BY_DAY = timedelta(days=7)
WATCH_BEFORE, WATCH_AFTER = timedelta(minutes=15), timedelta(hours=6)


def followed() -> QuerySet[Competition]:
    """Those that ESPN feeds. Other families have jobs of their own."""
    return Competition.objects.filter(following=True, family__in=SPORTS).order_by("slug")


def watched() -> QuerySet[Fixture]:
    """Matches in play or about to be. One that the feed has forgotten drops out after a while."""
    now = timezone.now()
    due = Q(status=Status.SCHEDULED, kickoff__lte=now + WATCH_BEFORE)
    on = Q(status__in=(Status.DELAYED, Status.IN_PLAY))
    return Fixture.objects.filter(
        due | on, competition__following=True, kickoff__gte=now - WATCH_AFTER
    )


def sweep_is_due(competition: Competition) -> bool:
    last = competition.swept_at
    return last is None or (timezone.now() - last).total_seconds() >= settings.SWEEP_SECONDS


def due() -> list[Competition]:
    """Those with a match on first, and then the longest unswept."""
    busy, now = set(watched().values_list("competition", flat=True)), timezone.now()
    return sorted(
        (each for each in followed() if each.pk in busy or sweep_is_due(each)),
        key=lambda each: (each.pk not in busy, bool(each.swept_at), each.swept_at or now),
    )


def patience(progress: Progress) -> float:
    """Seconds to wait for another sync to end.

    A worker will be woken again soon. Someone at a terminal wants this very run.
    """
    return 0 if progress is quietly else 120


def _filed_under(times: Iterable[datetime], form: str) -> set[str]:
    return {client.filing_day(time).strftime(form) for time in times}


def sweep(
    competition: Competition, months: Iterable[str] = (), progress: Progress = quietly
) -> Report:
    """Read the weeks around today, every month with a match still open, and `months` (YYYYMM)."""
    now = timezone.now()
    ahead = min(max(competition.window, LEAST_AHEAD), MOST_AHEAD)
    days = [now + timedelta(days=day) for day in range(-LOOK_BACK.days, ahead.days + 2)]
    unfinished = Q(outcome_90="", kickoff__gte=now - UNFINISHED_FOR)
    open_matches = competition.fixtures.filter(unfinished | Q(kickoff__gte=now - LOOK_BACK))
    wanted = _filed_under([*days, *open_matches.values_list("kickoff", flat=True)], "%Y%m")
    return _sync(competition, wanted | set(months), progress, full=True)


def refresh(competition: Competition) -> Report:
    """The scheduler's sweep. A heavy sport's months are read hourly, and in between its days."""
    now, last = timezone.now(), competition.synced_at
    fresh = last and last == competition.swept_at and f"{last:%F %H}" == f"{now:%F %H}"
    if not (competition.sport.heavy and fresh and competition.window <= MOST_BY_DAY):
        return sweep(competition)
    days = [now + timedelta(days=day) for day in range(-1, ceil(competition.window_hours / 24) + 1)]
    return _sync(competition, _filed_under(days, "%Y%m%d"), quietly, full=True)


def poll(competition: Competition, progress: Progress = quietly) -> Report:
    """Read only the days that have a match in play or about to be."""
    kickoffs = watched().filter(competition=competition).values_list("kickoff", flat=True)
    return _sync(competition, _filed_under(kickoffs, "%Y%m%d"), progress, full=False)


def _sync(competition: Competition, periods: set[str], progress: Progress, *, full: bool) -> Report:
    if not periods:
        return Report()
    # Two syncs at once could store an older scoreboard over a newer one.
    wait = patience(progress)
    with Claimant() as claimant, claimant.claim(f"sync:{competition.pk}", wait=wait) as claim:
        if claim is None:
            return Report(problems=[f"{competition.slug}: another sync is still running."])
        with logged("sync_fixtures", competition.slug, progress) as report:
            seen: set[str] = set()
            unknown = False
            for dates in sorted(periods, reverse=competition.sport.relists):
                try:
                    _read(competition, dates, seen, report)
                except ServiceError as error:
                    report.fail(f"{competition.slug}: ESPN failed for {dates}: {error}.")
                    unknown |= isinstance(error, client.UnknownLeague)
            try:
                if unknown or (report.problems and competitions.looks_unsupported(competition)):
                    competitions.drop_if_unknown(competition)
            except Refused as refusal:
                report.problems = [str(refusal)]
                return report
            words = competition.sport.words
            read = counted(len(seen), words.match, words.matches)
            report.summary = f"{competition.slug}: read {read}."
            note_freshness(competition, report, full=full)
    return report


def note_freshness(competition: Competition, report: Report, *, full: bool) -> None:
    now = timezone.now()
    state: dict[str, Any] = {"swept_at": now} if full else {}
    # A good poll of one day says nothing about what the last sweep could not read.
    if full or report.problems or competition.synced_at == competition.swept_at:
        state["feed_error"] = storable(report.problems[0]) if report.problems else ""
    if full and not report.problems:
        state["synced_at"] = now
    Competition.objects.filter(pk=competition.pk).update(**state)


def _read(competition: Competition, dates: str, seen: set[str], report: Report) -> None:
    sport, seen_at = competition.sport, database_now()
    board = sport.scoreboard(competition.slug, dates, known=bool(competition.synced_at))
    _take_name(competition, board.league)
    report.progress(f"{competition.slug} {dates}: {counted(len(board.events), 'event')}")
    for raw in board.events:
        try:
            event = Event.model_validate(raw)
            # Storing a match twice in one sync would pass for two polls that agree.
            if event.id not in seen and sport.counts(event):
                store_event(competition, event, seen_at=seen_at)
                seen.add(event.id)
        except OperationalError:
            raise  # the database is at fault, not the event
        except Exception as error:
            name = str(raw.get("id"))[:40] if isinstance(raw, dict) else "?"
            report.fail(f"{competition.slug}: skipped ESPN's event {name}: {_cause(error)}.")
    if len(board.events) < client.LIMIT:
        return
    # The list was probably cut, and there is no paging.
    if len(dates) > len("YYYYMM"):
        raise ServiceError(f"it cut {dates} off at {client.LIMIT} events, so some may be missing")
    for day in range(1, monthrange(int(dates[:4]), int(dates[4:]))[1] + 1):
        _read(competition, f"{dates}{day:02}", seen, report)


def _take_name(competition: Competition, league: League) -> None:
    """A name that the operator gave, or ESPN gave earlier, is kept."""
    before = competition.name, competition.split_season
    if competition.name == competition.slug:
        competition.name = league.name or competition.slug
    competition.split_season |= bool(re.match(r"\d{4}-\d{2}", league.season.display_name))
    if (competition.name, competition.split_season) != before:
        competition.save(update_fields=["name", "split_season"])


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return f"{type(error).__name__}: {error}"
