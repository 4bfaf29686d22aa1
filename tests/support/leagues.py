"""ESPN's events for the two-way leagues."""

from brier_cup.fixtures_app import competitions
from brier_cup.fixtures_app.espn.wire import Event
from brier_cup.fixtures_app.ingest import store_event
from brier_cup.forecasts.predict import predict
from tests.support import cup
from tests.support.fakes import event
from tests.support.helpers import in_hours, run

STATES = {"SCHEDULED": "pre", "IN_PROGRESS": "in", "RAIN_DELAY": "in", "DELAYED": "in"}
MONEYLINE = {"home": {"close": {"odds": "-150"}}, "away": {"close": {"odds": "EVEN"}}}


def game(hours, status="SCHEDULED", score=(0, 0), *, period=1, detail="", season=2, **about):
    said = event(in_hours(hours), "SCHEDULED", score, **about)
    said["season"]["type"] = season
    kind = {"name": f"STATUS_{status}", "state": STATES.get(status, "post"), "shortDetail": detail}
    said["competitions"][0] |= {
        "status": {"type": kind | {"completed": status == "FINAL"}, "period": period},
        "odds": [{"moneyline": MONEYLINE}] if status == "SCHEDULED" else None,
    }
    return said


def see(league, *args, **kwargs):
    return store_event(competitions.follow(league), Event.model_validate(game(*args, **kwargs)))


def play(league="nba"):
    """One game, from fixture to result."""
    cup.model()
    see(league, 5)
    predict()
    cup.polled_until_now(competition__slug=league)
    see(league, 5, "FINAL", (101, 99), period=4)
    run("settle")
