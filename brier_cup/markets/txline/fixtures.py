"""Listing TxLINE's fixtures, and matching them to ours. Nothing is guessed."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from brier_cup.core.db import in_turn
from brier_cup.core.http import ServiceError
from brier_cup.core.jobs import Report
from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.fixtures_app.names import TeamNames
from brier_cup.fixtures_app.sports import SPORTS
from brier_cup.markets.models import TxFixture
from brier_cup.markets.txline import client, wire

LOOK_BACK = timedelta(days=28)  # so that a finished match can still be proved
TOLERANCE = timedelta(hours=3)  # one feed can move a delayed kickoff while the other does not
DEMO_TOLERANCE = timedelta(minutes=1)  # its whole cup is played in about two hours

Why = TxFixture.Unmatched


def recent() -> QuerySet[TxFixture]:
    since = timezone.now() - LOOK_BACK
    return TxFixture.objects.filter(network=settings.TXODDS_ENV, start_time__gte=since)


def refresh(report: Report) -> None:
    """Store what TxLINE lists. One request covers 30 days, so the past takes a second."""
    now, listings = timezone.now(), {}
    for start in (now - LOOK_BACK, now):
        try:
            records = client.get_list(
                "/fixtures/snapshot", {"startEpochDay": wire.epoch_day(start)}
            )
        except ServiceError as error:
            report.fail(f"TxLINE failed to list its fixtures: {error}.")
            continue
        for raw in records:
            try:
                listing = wire.Listing.model_validate(raw)
                listings[listing.fixture_id] = listing
            except ValueError as error:
                name = str(raw.get("FixtureId"))[:40] if isinstance(raw, dict) else "?"
                report.fail(f"Skipped TxLINE's fixture {name}: {wire.cause(error)}.")
    # One transaction, so that nobody reads new names beside an old match.
    with in_turn("txline:fixtures"):
        TxFixture.objects.bulk_create(
            [_row(each, now) for each in listings.values()],
            update_conflicts=True,
            unique_fields=["network", "txline_id"],
            update_fields=[
                *("participant1", "participant2", "start_time"),
                *("competition_name", "cancelled", "listed_at"),
            ],
        )
        _rematch(now)


def _row(listing: wire.Listing, now: datetime) -> TxFixture:
    return TxFixture(
        network=settings.TXODDS_ENV,
        txline_id=listing.fixture_id,
        participant1=listing.participant1,
        participant2=listing.participant2,
        start_time=listing.start_time,
        competition_name=listing.competition or "",
        cancelled=listing.game_state == wire.CANCELLED,
        listed_at=now,
    )


@dataclass(frozen=True)
class _Verdict:
    question_id: int | None = None
    first_is_home: bool = True
    why: str = ""
    unknown_names: tuple[str, ...] = ()


class _Matcher:
    def __init__(self, since: datetime) -> None:
        covered = [name for name, sport in SPORTS.items() if sport.txline]
        live = Competition.objects.exclude(kind=Competition.Kind.ARCHIVE)
        competitions = live.filter(family__in=covered)
        self._names = {each: TeamNames(each) for each in competitions}
        self._meetings: dict[frozenset[int], list[Fixture]] = defaultdict(list)
        for fixture in Fixture.objects.filter(
            competition__in=competitions, question__isnull=False, kickoff__gte=since - TOLERANCE
        ):
            self._meetings[frozenset((fixture.home_id, fixture.away_id))].append(fixture)

    def judge(self, row: TxFixture) -> _Verdict:
        if row.cancelled:
            return _Verdict(why=Why.CANCELLED)
        fits: list[_Verdict] = []
        unknown: tuple[str, ...] = (row.participant1, row.participant2)
        for competition, names in self._names.items():
            first, second = names.find(row.participant1), names.find(row.participant2)
            if first and second:
                unknown = ()
                demo = competition.kind == Competition.Kind.DEMO
                fits += [
                    _Verdict(each.question_id, each.home_id == first.pk)
                    for each in self._meetings[frozenset((first.pk, second.pk))]
                    if abs(each.kickoff - row.start_time) <= (DEMO_TOLERANCE if demo else TOLERANCE)
                ]
            elif (first or second) and len(unknown) == 2:
                unknown = (row.participant2 if first else row.participant1,)
        if fits:
            return fits[0] if len(fits) == 1 else _Verdict(why=Why.AMBIGUOUS)
        return _Verdict(
            why=(Why.KICKOFF, Why.ONE_NAME, Why.NAMES)[len(unknown)], unknown_names=unknown
        )


def _rematch(now: datetime) -> None:
    """Judge every recent fixture afresh, since aliases, sides and kickoffs all change."""
    ours = TxFixture.objects.filter(network=settings.TXODDS_ENV)
    since = now - LOOK_BACK - timedelta(days=1)  # TxLINE lists whole days
    matcher = _Matcher(since)
    verdicts = {row: matcher.judge(row) for row in ours.filter(start_time__gte=since)}

    rivals: dict[int, list[TxFixture]] = defaultdict(list)
    for row, verdict in verdicts.items():
        if verdict.question_id:
            rivals[verdict.question_id].append(row)
    for rows in rivals.values():
        # A fixture that TxLINE has stopped listing gives way to the one that replaced it.
        last = max(row.listed_at for row in rows)
        listed = [row for row in rows if row.listed_at == last]
        verdicts |= {row: _Verdict(why=Why.DUPLICATE) for row in rows if listed != [row]}
    # A match put off for over four weeks may still be held by the fixture of its first date.
    for row in ours.filter(start_time__lt=since, question__in=rivals):
        verdicts[row] = _Verdict(why=Why.DUPLICATE)

    changed = {row: new for row, new in verdicts.items() if new != _standing(row)}
    for row in changed:
        ours.filter(pk=row.pk).update(question=None)
    for row, verdict in changed.items():
        ours.filter(pk=row.pk).update(
            question=verdict.question_id,
            first_is_home=verdict.first_is_home,
            unmatched_because=verdict.why,
            unknown_names=list(verdict.unknown_names),
            quoted_at=None,
            quoted_in_play_at=None,
        )


def _standing(row: TxFixture) -> _Verdict:
    names = tuple(row.unknown_names)
    return _Verdict(row.question_id, row.first_is_home, row.unmatched_because, names)
