"""What happened before the demo opened, put through the real parsers with supplied times."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial

import httpx
from django.db import transaction

from brier_cup.baselines import entrants as baselines
from brier_cup.baselines import live
from brier_cup.core.http import Reply
from brier_cup.core.jobs import Progress
from brier_cup.demo import arena_history, basketball, daily_history, espn, openrouter, zero_history
from brier_cup.demo import tournament as cup
from brier_cup.demo.loopback import Json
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
from brier_cup.markets.espn_lines import store_espn_line
from brier_cup.settlement.models import Result
from brier_cup.settlement.results import Reading, append_result

SUBSTITUTED_AGO = timedelta(weeks=arena_history.PAST_WEEKS)
"""In the cup's break and the Arena's first week, whatever the day."""
LATE_REPLY_IN = "9054"
ASKED_BEFORE = timedelta(hours=3)
BRIEFED = "magpie-form"
BRIEFED_SETUP = f'model = "{openrouter.ERRATIC.slug}"\nbriefing = ["form"]'

Scoreboard = Callable[[datetime], Json]
"""A game's event, as ESPN had it at some time."""
Asked = list[tuple[Fixture, datetime]]


def replay(world: World, progress: Progress, open_site: Callable[[], None]) -> None:
    """Needs the world to be serving. What the home page does not need comes after `open_site`."""
    began = arena_history.first_sunday(world.opened_at)
    seated = world.opened_at - SUBSTITUTED_AGO - timedelta(weeks=1)
    for persona in openrouter.PERSONAS.values():
        if persona is not openrouter.SUBSTITUTE:
            roster.add(persona.slug, lab=persona.lab, name=persona.name, at=seated)
    for slug in baselines.NAMES:
        baselines.seat(slug, at=seated)
    catalogue.refresh()
    _seat_briefed(seated)
    # Only the first round precedes the cup's substitution, and so needs the roster as it is now.
    next_day = began + timedelta(days=1)
    progress("Trading the Arena's first round...")
    arena_history.replay(world, began, next_day)
    progress(f"Playing the cup's first {cup.OPENS_DURING} matches...")
    _replay_cup(world, cup.edition(world.opened_at, 0)[: cup.OPENS_DURING + 1])
    open_site()
    progress("The site is open. Filling in the Arena's later weeks and the other competitions...")
    arena_history.replay(world, next_day, world.opened_at)
    _replay_league(world)
    zero_history.replay(world)
    daily_history.replay(world)
    progress("The history is complete. Play resumes.")


def _seat_briefed(at: datetime) -> None:
    """The model that knows least about the teams has the most to gain from their form."""
    entrant = seating.seat(files.parse(BRIEFED_SETUP.encode(), source="demo", name=BRIEFED), at=at)
    entrant.name = f"{openrouter.ERRATIC.name} + form"
    entrant.save(update_fields=["name"])


def _follow(world: World, **fields: str) -> Competition:
    kind, now = Competition.Kind.DEMO, world.opened_at
    return Competition.objects.create(
        kind=kind, following=True, window_hours=0.15, synced_at=now, **fields
    )


@transaction.atomic
def _replay_cup(world: World, matches: Sequence[cup.Match]) -> None:
    competition = _follow(world, slug=cup.SLUG, name=cup.NAME)
    games = [(match.kickoff, partial(espn.event, match)) for match in matches]
    asked = _play(world, competition, games[: cup.BREAK_AFTER])
    old, new = openrouter.REPLACED, openrouter.SUBSTITUTE
    roster.substitute(old.slug, new.slug, name=new.name, at=world.opened_at - SUBSTITUTED_AGO)
    asked += _play(world, competition, games[cup.BREAK_AFTER :])
    _ask_readers_of_results(world, competition, asked)


@transaction.atomic
def _replay_league(world: World) -> None:
    league = _follow(world, slug=basketball.SLUG, name=basketball.NAME, family=BASKETBALL.name)
    past = (basketball.game(world.opened_at, number) for number in range(basketball.PLAYED))
    games = [(game.tip_off, partial(basketball.event, game)) for game in past]
    _ask_readers_of_results(world, league, _play(world, league, games))


def _play(
    world: World, competition: Competition, games: Sequence[tuple[datetime, Scoreboard]]
) -> Asked:
    """Each game is listed, forecast by the roster, priced again and, if it is over, settled."""
    listed, models, asked, now = catalogue.Catalogue(), roster.active(), [], world.opened_at
    for kickoff, shown in games:
        at, closing = kickoff - ASKED_BEFORE, kickoff - espn.TEAM_NEWS
        fixture = store_event(competition, Event.model_validate(shown(at)), at=at)
        asked.append((fixture, at))
        for model in models:
            late = fixture.external_id == LATE_REPLY_IN and model.slug == openrouter.TIMID.slug
            _ask(world, fixture, model, listed, kickoff + timedelta(seconds=20) if late else at)
        store_espn_line(fixture=fixture, event=Event.model_validate(shown(closing)), at=closing)
        ended = store_event(competition, Event.model_validate(shown(now)), at=now)
        if ended.outcome_90 and fixture.question:  # `settle` would take ten times as long
            append_result(fixture.question, Reading.of_fixture(ended), source=Result.Source.FEED)
    return asked


def _ask_readers_of_results(world: World, competition: Competition, asked: Asked) -> None:
    """Once all is settled, so that results are read once. A briefing stops at its own time."""
    briefed, listed, asker = Entrant.objects.get(slug=BRIEFED), catalogue.Catalogue(), Asker()
    for fixture, at in asked:
        _ask(world, fixture, briefed, listed, at, asker)
    live.replay(competition, ASKED_BEFORE)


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
