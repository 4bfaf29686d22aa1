"""Short ways to set a scene, through the product's own doors."""

import time
from decimal import Decimal

from django.test import override_settings

from brier_cup.core.db import database_now
from brier_cup.core.facts import exact
from brier_cup.fixtures_app import competitions
from brier_cup.fixtures_app.espn.wire import Event
from brier_cup.fixtures_app.ingest import store_event
from brier_cup.fixtures_app.models import Fixture, Status
from brier_cup.forecasts import roster
from brier_cup.forecasts.in_play import note_moments, predict_in_play
from brier_cup.forecasts.models import Entrant
from brier_cup.forecasts.predict import predict
from brier_cup.forecasts.setups import files, seating
from brier_cup.maths.probabilities import OUTCOMES
from tests.support.factories import ForecastFactory
from tests.support.fakes import event
from tests.support.helpers import in_hours, rows, run

LEAGUE = "test.1"
MATCH = f"/matches/{LEAGUE}/1/"
KICKOFF = in_hours(5)


def see(*args, league=LEAGUE, after_outage=False, **kwargs):
    """Store what the feed says of a match. Takes the arguments of `fakes.event`."""
    said = Event.model_validate(event(*args, **kwargs))
    if not after_outage and said.match.status.type.state != "pre":
        polled_until_now(competition__slug=league, external_id=said.id)
    return store_event(competitions.follow(league), said)


def polled_until_now(**which):
    """Tests play matches before their kickoff, so any forecast since the last poll is late."""
    time.sleep(0.002)  # SQLite's clock ticks in milliseconds, and the lock is strict
    waiting = Fixture.objects.filter(status=Status.SCHEDULED, started=False, **which)
    waiting.update(unstarted_at=database_now())


def model(slug="acme/one"):
    known = Entrant.objects.filter(slug=slug, archive=None).first()
    return known or roster.add(slug, lab=slug.partition("/")[0].title())


def with_setup(name, text='model = "acme/one"', archive=None):
    """The entrant of a setup's TOML: seated live, or entered in an archive."""
    file = files.parse(text.encode(), source=f"{name}.toml", name=name)
    return seating.enter(file, archive) if archive else seating.seat(file)


def default_roster():
    with override_settings(SEED_DEFAULTS=True):
        roster.seat_defaults()


def forecast(fixture, *chances, by="acme/one", **fields):
    market = "regulation" if len(chances) == 3 else "advance"
    stated = {name: Decimal(str(p)) for name, p in zip(OUTCOMES[market], chances, strict=True)}
    return ForecastFactory(
        question=fixture.question,
        entrant=model(by),
        market=market,
        probabilities=exact(stated),
        **fields,
    )


def match(id="1"):
    return next(row for row in rows("matches", LEAGUE) if row["id"] == id)


def counted(id="1"):
    return [each["counted"] for each in match(id)["forecasts"]]


def play(id="1", score=(1, 0), **about):
    """A match from fixture to result, with calls, a goal and in-play forecasts."""
    about = {"id": id, "home": f"Home {id}", **about}
    see(KICKOFF, **about)
    predict()
    goals = [(about["home"], 60)]
    for minute in (8, 9):  # before its kickoff, only a moving clock shows that it has begun
        live = see(KICKOFF, "FIRST_HALF", (1, 0), goals=goals, minute=minute, **about)
    note_moments(live.competition)
    predict_in_play()
    if score:
        see(KICKOFF, "FULL_TIME", score, goals=goals, **about)
        run("settle")
