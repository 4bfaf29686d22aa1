"""A played cup, and ways to read what the API says of it."""

import time
from datetime import timedelta
from decimal import Decimal

import pytest

from brier_cup.arena import survey
from brier_cup.arena.models import Cohort
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Forecast
from brier_cup.markets.models import PolyMarket
from tests.support import archives as files
from tests.support import arena_scene, general_scene
from tests.support.cup import LEAGUE, forecast, model, see
from tests.support.factories import ForecastFactory, LockFactory, ModelCallFactory, ResultFactory
from tests.support.helpers import in_hours, run
from tests.support.scenes import shared

KICKOFF = in_hours(5)
SLUG, OWL = "lab/model-1.5", "Wise Owl 2.0"


def answer(fixture, by):
    call = ModelCallFactory(
        entrant=model(by),
        question=fixture.question,
        parameters={"temperature": 0},
        reply='{"home": 0.6}',
        served_model=f"{by}-0101",
        latency_ms=5,
        cost=Decimal("0.01"),
    )
    forecast(fixture, 0.6, 0.25, 0.15, by=by, call=call, rationale="<b>Form</b>")


def play(id, *entrants, score=(1, 0), league=LEAGUE):
    match = {"id": str(id), "home": f"Home {id}", "away": f"Away {id}", "league": league}
    kickoff = KICKOFF + timedelta(minutes=id)
    fixture = see(kickoff, **match)
    for each in entrants:
        answer(fixture, each)
    if score:
        time.sleep(0.002)  # SQLite's clock ticks in milliseconds, and the lock is strict
        see(kickoff, "FULL_TIME", score, **match)
        run("settle")


def archive(folder, slug="old", who=(OWL,), sides="Avalon,Brigadoon"):
    options = files.file_options(
        folder,
        results=[files.result(sides=sides)],
        odds=[files.line(sides=sides)],
        forecasts=[files.forecast(who=f"{name},Aviary", sides=sides) for name in who],
    )
    run("import_archive", slug, *options)


def play_the_cup(tmp_path):
    """Two settled matches either side of a substitution, an open one, and an archive."""
    play(1, "lab/model-1", "acme/one")
    roster.substitute("lab/model-1", SLUG)
    play(2, SLUG, "acme/one", score=(0, 1))
    play(3, SLUG, score=None)
    archive(tmp_path)


@pytest.fixture
def cup(db, tmp_path):
    shared(play_the_cup, tmp_path)


def state_probabilities(round, by):
    """80% on a market that is at evens, and comes true."""
    then = {"state": "open", "price": "0.5", "ends_at": in_hours(1)}
    PolyMarket.objects.filter(external_id="102").update(**then)
    question = survey.pose(round).questions.get(terms__market__external_id="102").question
    chances = {"first": "0.8", "second": "0.2"}
    made = ForecastFactory(question=question, entrant=model(by), probabilities=chances)
    time.sleep(0.002)
    LockFactory(question=question, final=True)
    ResultFactory(question=question)
    return made


def play_both(tmp_path):
    state_probabilities(arena_scene.build().rounds[0], arena_scene.ONE)
    play_the_cup(tmp_path)


@pytest.fixture
def both(db, tmp_path):
    """The Arena, with the Cup beside it."""
    shared(play_both, tmp_path)


def public_paths():
    """Adds a general question, in an archive that no other route shows unasked."""
    asked = general_scene.pose(price=general_scene.price(0.4))
    first = Forecast.objects.exclude(market="binary").earliest("id")
    return {
        **{
            name: f"/api/{name}"
            for name in ("state", "leaderboard", "health", "schema", "competitions", "matches")
        },
        "forecasts": "/api/forecasts",
        "bets": "/api/bets",
        "record": "/api/record",
        "head-to-head": f"/api/head-to-head?a={SLUG}&b=market",
        "model": f"/api/models/{SLUG}",
        "competition": f"/api/competitions/{LEAGUE}",
        "match": f"/api/matches/{LEAGUE}/1",
        "forecast": f"/api/forecasts/{first.pk}",
        "question": f"/api/questions/{asked.pk}",
        "competition-questions": "/api/competitions/asked/questions",
        "call": f"/api/calls/{first.call_id}",
        "cohorts": "/api/cohorts",
        "cohort": f"/api/cohorts/{Cohort.objects.earliest('id').pk}",
        "markets": "/api/markets",
        "market": "/api/markets/101",
        "decisions": "/api/decisions/recent",
        "performance": "/api/performance-data",
    }


def refusal(response):
    """Status, code and parameter, once the answer is seen to have the one shape."""
    assert response["Content-Type"] == "application/json"
    assert list(response.json()) == ["error"]
    error = response.json()["error"]
    assert error.keys() - {"parameter"} == {"status", "code", "message"}
    assert error["status"] == response.status_code
    assert error["message"]
    return tuple(error[key] for key in ("status", "code", "parameter") if key in error)


def column(client, path, key):
    return [row[key] for row in client.get(path).json()["results"]]
