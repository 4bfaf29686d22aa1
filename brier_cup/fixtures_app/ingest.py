"""Storing one ESPN event."""

from datetime import datetime, timedelta

from django.db import transaction
from django.dispatch import Signal

from brier_cup.core.db import database_now
from brier_cup.fixtures_app import locking
from brier_cup.fixtures_app.espn import wire
from brier_cup.fixtures_app.models import Competition, Fixture, Phase, Status, Team
from brier_cup.fixtures_app.questions import pose

event_stored = Signal()
"""Sent with `fixture`, `event` and `at`, inside the event's transaction."""


@transaction.atomic
def store_event(
    competition: Competition,
    event: wire.Event,
    *,
    at: datetime | None = None,
    seen_at: datetime | None = None,
) -> Fixture:
    """Update the fixture, its question and its lock. Only the demo's history passes `at`.

    `seen_at` is when the feed was asked. Play may have begun while its answer was on the way.
    """
    key = {"competition": competition, "external_id": event.id}
    fixture = Fixture.objects.select_for_update().filter(**key).first()
    if fixture is None:
        fixture = Fixture(**key, kickoff=event.date)
    fixture.competition = competition
    sport, match, before = competition.sport, event.match, fixture.situation
    now = at or database_now()
    seen_at = seen_at or now

    _note_postponement(fixture, sport.status(match), event.date)
    fixture.kickoff, fixture.time_known = event.date, match.time_valid
    fixture.season, fixture.stage = sport.season(event, competition.slug), sport.stage(event)
    fixture.neutral = sport.is_neutral(match)
    fixture.venue, fixture.leg = match.venue.full_name, match.leg.value if match.leg else None
    fixture.market = sport.market(event, competition.slug)
    fixture.home = _team(competition, match.home.team)
    fixture.away = _team(competition, match.away.team)
    _weigh_evidence(fixture, match, seen_at)
    _describe_play(fixture, match)
    fixture.steady = fixture.situation == before

    finish = sport.finish(event, competition.slug)
    fixture.outcome_90, fixture.advanced = finish.outcome_90, finish.advanced
    fixture.home_score_90, fixture.away_score_90 = finish.score_90 or (None, None)
    fixture.held_because = finish.held_because
    fixture.save()

    start = None
    if sport.has_started(match):
        start = locking.by_the_clock(fixture, seen_at, now, halted=match.delayed)
    pose(fixture, now=now, start=start)
    event_stored.send(Fixture, fixture=fixture, event=event, at=at)
    return fixture


def _weigh_evidence(fixture: Fixture, match: wire.Match, seen_at: datetime) -> None:
    """Has it started, or surely not? Call it while the fixture still has the last poll's play."""
    if fixture.started:
        return
    sport = fixture.competition.sport
    if sport.is_unstarted(match):
        fixture.unstarted_at = seen_at
    elif sport.is_over(match):
        fixture.started = True
    elif sport.shows_play(match):
        # One poll can be false. It takes the schedule to agree, or a clock seen to move.
        due = fixture.time_known and fixture.kickoff <= seen_at
        reached = sport.phase(match), sport.minute(match)
        moved = fixture.phase != Phase.NOT_STARTED and reached > (fixture.phase, fixture.minute)
        fixture.started = due or moved


def _describe_play(fixture: Fixture, match: wire.Match) -> None:
    sport = fixture.competition.sport
    fixture.status, fixture.phase = sport.status(match), sport.phase(match)
    under_way = sport.has_started(match)
    # ESPN shows 0-0 for matches that were never played.
    fixture.home_score = match.home.score if under_way else None
    fixture.away_score = match.away.score if under_way else None
    fixture.home_shootout = match.home.shootout_score
    fixture.away_shootout = match.away.shootout_score
    fixture.clock = sport.clock(match)[:20] if under_way else ""
    fixture.minute = sport.minute(match)
    fixture.incidents = sport.incidents(match)


def _note_postponement(fixture: Fixture, status: Status, kickoff: datetime) -> None:
    """Count a postponement once the match is on again with another kickoff."""
    if status == Status.POSTPONED:
        fixture.postponed_from = fixture.postponed_from or fixture.kickoff
    elif status == Status.SCHEDULED:
        called_off = fixture.postponed_from not in (None, kickoff)
        # The feed can also put a match off by days without ever using the word.
        put_off = kickoff - fixture.kickoff > max(fixture.competition.window, timedelta(days=1))
        fixture.postponements += called_off or put_off
        fixture.postponed_from = None


def _team(competition: Competition, side: wire.Team) -> Team:
    name, placeholder = side.display_name, competition.sport.is_placeholder(side)
    details = {"name": name, "placeholder": placeholder}
    team, _ = Team.objects.get_or_create(competition=competition, espn_id=side.id, defaults=details)
    if (team.name, team.placeholder) != (name, placeholder):
        team.name, team.placeholder = name, placeholder
        team.save()
    return team
