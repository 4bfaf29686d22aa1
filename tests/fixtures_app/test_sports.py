"""A made-up sport is one class and one registration, and none of soccer's rules reach it."""

import pytest

from brier_cup.fixtures_app import competitions, families, sports, sync
from brier_cup.fixtures_app.espn import reading
from brier_cup.fixtures_app.espn.wire import Event
from brier_cup.fixtures_app.models import Fixture, Phase
from brier_cup.fixtures_app.sports.base import Sport, Task, Words
from brier_cup.forecasts import prompts
from brier_cup.forecasts.families import Matches
from brier_cup.forecasts.in_play import note_moments
from brier_cup.forecasts.models import Moment
from brier_cup.forecasts.setups import subjects, wording
from brier_cup.forecasts.setups.spec import Spec
from brier_cup.maths.markets import MARKET_TYPES, REGULATION
from tests.support.fakes import event
from tests.support.helpers import in_hours, run

pytestmark = pytest.mark.django_db

BEGAN = in_hours(-1)


class Hoopball(Sport):
    name = label = espn_path = "hoopball"
    leagues = ("hbl",)
    words = Words("game", "games", "toss-up", "final horn", "hoops")
    periods = 4
    posed = MARKET_TYPES[REGULATION]
    tasks = {REGULATION: Task("Say who wins.", "Who wins?", "at the horn", "the whole game")}

    def minute(self, match):
        period, left = match.status.period, int(match.status.clock // 60)
        return period and 10 * period - left

    def counts(self, event):
        return event.season.slug != "preseason"


@pytest.fixture
def league(espn, monkeypatch):
    monkeypatch.setitem(sports.SPORTS, "hoopball", Hoopball())
    monkeypatch.setitem(families.FAMILIES, "hoopball", Matches("hoopball"))
    espn.leagues.add("hbl")
    return competitions.follow("hbl")


def game(status, period, score=(0, 0), *, at=BEGAN, left=0, **about):
    said = event(at, status, score, minute=left, **about)
    said["competitions"][0]["status"]["period"] = period
    return said


def show(espn, league, *events):
    espn.events = list(events)
    assert not sync.sweep(league).problems
    return Fixture.objects.get()


def test_a_fourth_quarter_is_not_extra_time(espn, league, client):
    playing = game("IN_PROGRESS", 4, (70, 66), left=3)
    fixture = show(espn, league, playing)
    assert (fixture.phase, fixture.minute, fixture.started) == (Phase.SECOND_HALF, 37, True)
    assert reading.phase(Event.model_validate(playing).match) == Phase.EXTRA_TIME
    assert {each.path for each in espn.requests} == {"/hoopball/hbl/scoreboard"}

    final = game("FINAL", 4, (81, 77), winner="home", stage="final")
    fixture = show(espn, league, final)
    assert (fixture.market, fixture.outcome_90, fixture.advanced) == (REGULATION, "home", "")
    assert reading.finish(Event.model_validate(final), "hbl").outcome_90 == "draw"
    run("settle")
    assert fixture.question.results.get().outcome == "home"
    assert "Final horn" in client.get("/matches/hbl/1/").text


def test_a_fifth_period_is_overtime_and_counts(espn, league):
    fixture = show(espn, league, game("FINAL", 5, (88, 90), winner="away"))
    assert (fixture.phase, fixture.outcome_90) == (Phase.EXTRA_TIME, "away")


def test_a_clock_that_runs_down_shows_an_early_start_but_brings_no_in_play_forecast(espn, league):
    soon = in_hours(0.1)
    assert not show(espn, league, game("IN_PROGRESS", 1, at=soon, left=9)).started
    fixture = show(espn, league, game("IN_PROGRESS", 1, at=soon, left=7))
    assert fixture.started
    assert fixture.steady
    note_moments(league)
    assert not Moment.objects.exists()


def test_prompts_and_pages_use_its_words(espn, league, client):
    soon = in_hours(5)
    friendly = game("SCHEDULED", 0, at=soon, id="2", stage="preseason")
    fixture = show(espn, league, game("SCHEDULED", 0, at=soon, away="Winner FC"), friendly)

    prompt = prompts.with_price(fixture, fixture.question.lines.get().quote)
    assert prompt.startswith("Forecast this hoopball game.")
    for words in ("\nToss-up: ", "\nDecimal odds at the horn: ", "\n\nSay who wins.\n\n"):
        assert words in prompt
    own = Spec(model="acme/one", prompt="{home} at {kickoff}")
    subject = subjects.match(fixture, fixture.question, soon)
    assert wording.write(own, subject, "") == f"Ayle at {soon:%Y-%m-%d %H:%M} UTC"

    page = client.get("/matches/hbl/1/").text
    for words in ("Toss-up ", "<h2>Who wins?</h2>", "on the whole game", "about this game"):
        assert words in page
    assert "90 minutes" not in prompt + page
