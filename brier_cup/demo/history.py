"""What happened before the demo opened, put through the real parsers with supplied times."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal

import httpx
from django.db import transaction

from brier_cup.baselines import entrants as baselines
from brier_cup.baselines import live
from brier_cup.core.http import Reply
from brier_cup.core.jobs import Progress
from brier_cup.demo import arena_history, basketball, daily_history, espn, openrouter, zero_history
from brier_cup.demo import tournament as cup
from brier_cup.demo.world import World
from brier_cup.fixtures_app.espn.wire import Event
from brier_cup.fixtures_app.ingest import store_event
from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.fixtures_app.sports.basketball import BASKETBALL
from brier_cup.forecasts import catalogue, roster
from brier_cup.forecasts.attempts import store_attempt
from brier_cup.forecasts.models import Entrant, ModelCall
from brier_cup.forecasts.openrouter import read_reply
from brier_cup.forecasts.predict import errand_for
from brier_cup.forecasts.runner import MALFORMED_ALLOWED
from brier_cup.forecasts.setups import files, seating
from brier_cup.forecasts.setups.asking import Asker
from brier_cup.settlement.results import settle

SUBSTITUTION_BEFORE = 28
LATE_REPLY_IN = 53
ASKED_BEFORE = timedelta(hours=3)
BRIEFED = "magpie-form"
BRIEFED_SETUP = f'model = "{openrouter.ERRATIC.slug}"\nbriefing = ["form"]'


def replay(world: World, progress: Progress, open_site: Callable[[], None]) -> None:
    """Needs the world to be serving. What the home page does not need comes after `open_site`."""
    matches = cup.edition(world.opened_at, 0)[: cup.OPENS_DURING + 1]
    began = arena_history.first_sunday(world.opened_at)
    for persona in openrouter.PERSONAS.values():
        if persona is not openrouter.SUBSTITUTE:
            roster.add(
                persona.slug, lab=persona.lab, name=persona.name, at=began - timedelta(days=1)
            )
    for slug in baselines.NAMES:
        baselines.seat(slug, at=began - timedelta(days=1))
    catalogue.refresh()
    _seat_briefed(began - timedelta(days=1))
    # The substitution happens within the cup, and only later cohorts should have the substitute.
    substituted = matches[SUBSTITUTION_BEFORE].kickoff
    progress("Trading the Arena's first weeks...")
    arena_history.replay(world, began, substituted)
    progress(f"Playing the cup's first {cup.OPENS_DURING} matches...")
    _replay_cup(world, matches)
    open_site()
    progress("The site is open. Filling in the other competitions and the Arena's last weeks...")
    _replay_league(world)
    zero_history.replay(world)
    arena_history.replay(world, substituted, world.opened_at)
    daily_history.replay(world)
    progress("The history is complete. Play resumes.")


def _seat_briefed(at: datetime) -> None:
    """The model that knows least about the teams has the most to gain from their form."""
    entrant = seating.seat(files.parse(BRIEFED_SETUP.encode(), source="demo", name=BRIEFED), at=at)
    entrant.name = f"{openrouter.ERRATIC.name} + form"
    entrant.save(update_fields=["name"])


@transaction.atomic
def _replay_cup(world: World, matches: Sequence[cup.Match]) -> None:
    competition = Competition.objects.create(
        slug=cup.SLUG, name=cup.NAME, kind=Competition.Kind.DEMO, following=True, window_hours=0.15
    )
    listed = catalogue.Catalogue()

    def see(match: cup.Match, at: datetime) -> Fixture:
        return store_event(competition, Event.model_validate(espn.event(match, at)), at=at)

    asked = []
    for number, match in enumerate(matches):
        asked_at = match.kickoff - ASKED_BEFORE
        if number == SUBSTITUTION_BEFORE:
            old, new = openrouter.REPLACED, openrouter.SUBSTITUTE
            roster.substitute(old.slug, new.slug, name=new.name, at=asked_at - timedelta(hours=1))
        fixture = see(match, asked_at)
        asked.append((fixture, asked_at))
        for entrant in roster.active():
            late = number == LATE_REPLY_IN and entrant.slug == openrouter.TIMID.slug
            at = match.kickoff + timedelta(seconds=20) if late else asked_at
            _ask(world, fixture, entrant, listed, at)
        see(match, match.kickoff - espn.TEAM_NEWS)
        see(match, world.opened_at)
    settle()
    _replay_briefed(world, asked, listed)
    live.replay(competition, ASKED_BEFORE)
    Competition.objects.update(synced_at=world.opened_at)


@transaction.atomic
def _replay_league(world: World) -> None:
    league = Competition.objects.create(
        slug=basketball.SLUG,
        name=basketball.NAME,
        family=BASKETBALL.name,
        kind=Competition.Kind.DEMO,
        following=True,
        window_hours=0.15,
        synced_at=world.opened_at,
    )
    listed, asked = catalogue.Catalogue(), []

    def see(game: basketball.Game, at: datetime) -> Fixture:
        return store_event(league, Event.model_validate(basketball.event(game, at)), at=at)

    for number in range(basketball.PLAYED):
        game = basketball.game(world.opened_at, number)
        at = game.tip_off - ASKED_BEFORE
        fixture = see(game, at)
        asked.append((fixture, at))
        for entrant in roster.active():
            _ask(world, fixture, entrant, listed, at)
        see(game, world.opened_at)
    settle()
    _replay_briefed(world, asked, listed)
    live.replay(league, ASKED_BEFORE)


def _replay_briefed(
    world: World, asked: Sequence[tuple[Fixture, datetime]], listed: catalogue.Catalogue
) -> None:
    """Once all is settled, so that results are read once. A briefing stops at its own time."""
    entrant, asker = Entrant.objects.get(slug=BRIEFED), Asker()
    for fixture, at in asked:
        _ask(world, fixture, entrant, listed, at, asker)


def _ask(
    world: World,
    fixture: Fixture,
    entrant: Entrant,
    listed: catalogue.Catalogue,
    at: datetime,
    asker: Asker | None = None,
) -> None:
    assert fixture.question
    errand = errand_for(fixture, fixture.question, entrant, at, asker)
    outcomes: list[str] = []
    while (
        ModelCall.Outcome.ANSWERED not in outcomes
        and outcomes.count(ModelCall.Outcome.MALFORMED) < MALFORMED_ALLOWED
    ):
        body = {"model": entrant.model_name, "messages": [{"content": errand.prompt}]}
        response = world.complete(body)
        completion = read_reply(Reply(response.status, httpx.Headers(), response.encoded()))
        latency_ms = round(response.delay * 1000)
        call = store_attempt(errand, completion, listed, latency_ms=latency_ms, estimate=Decimal(0))
        outcomes.append(call.outcome)
