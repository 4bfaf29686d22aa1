"""Matches that begin early, seem to, or never were on offer."""

import json
from datetime import datetime, timedelta

import pytest

from brier_cup.fixtures_app import competitions, sync
from brier_cup.fixtures_app.models import Lock
from brier_cup.forecasts.models import Forecast
from brier_cup.settlement.record import Record
from tests.support.bots import Player, item
from tests.support.cup import LEAGUE, MATCH, counted, forecast, match, model, see, with_setup
from tests.support.fakes import event
from tests.support.helpers import SHARED, by_entrant, in_hours, needs_shared, run, words
from tests.support.stopped_clock import at


class Day:
    def __init__(self, clock):
        self.clock, self.ada = clock, Player()

    def poll(self, time, status="SCHEDULED", minute=0, date="17:00", **more):
        self.clock.set(time)
        self.match = see(at(date), status, minute=minute, after_outage=True, **more)

    def post(self, time):
        self.clock.set(time)
        return self.ada.codes(item(self.match, [1, 0, 0], rationale=time))[0]

    def ask(self, time):
        self.clock.set(time)
        forecast(self.match, 0.5, 0.3, 0.2)

    def finish(self, time="23:00", **more):
        self.poll(time, "FULL_TIME", 90, **more)
        run("settle")

    def counted(self):
        made = Forecast.everything.in_bulk()
        shown = (each for each in match()["forecasts"] if each["counted"])
        return sorted(f"{made[each['id']].made_at:%H:%M}" for each in shown)

    def lock(self):
        lock = Lock.objects.latest("id")
        return f"{lock.locks_at:%H:%M}", lock.final

    def skipped(self, bot="bot/ada"):
        """By the board, which the export's own fold must agree with."""
        folded = Record([competitions.find(LEAGUE)]).standings()
        (skipped,) = (each.skipped for each in folded if each.entrant.slug == bot)
        assert by_entrant("standings", LEAGUE)[bot]["skipped"] == skipped
        return skipped


@pytest.fixture
def day(clock):
    return Day(clock)


@pytest.mark.parametrize(
    "polls",
    [
        [("15:40", "FIRST_HALF", 0, "17:00"), ("15:41", "FIRST_HALF", 0, "15:00")],
        [("15:10", "FIRST_HALF", 10, "17:00")],
        [("16:55", "FULL_TIME", 90, "17:00")],
        [("17:30", "FULL_TIME", 0, "17:00")],
        [("17:01", "OVERTIME", 95, "17:00")],
        [("15:10", "SUSPENDED", 0, "17:00"), ("17:20", "FIRST_HALF", 20, "17:00")],
        [("20:00", "FULL_TIME", 90, "15:00")],
    ],
)
def test_an_early_start_locks_when_the_feed_last_showed_it_unstarted(day, client, polls):
    day.poll("13:00")
    day.post("13:30")
    day.poll("14:00")
    day.ask("15:02")
    assert day.post("15:05") is None
    for poll in polls:
        day.poll(*poll)
    day.finish(date=polls[-1][-1])
    assert (day.lock(), day.counted()) == (("14:00", True), ["13:30"])
    assert "The lock is not the announced kickoff" in words(client.get(MATCH))


def test_a_date_corrected_after_the_result_moves_the_final_lock(day, client):
    day.poll("14:00")
    day.ask("15:05")
    day.finish("20:00")
    assert by_entrant("standings", LEAGUE)["acme/one"]["n"] == 1
    day.finish("21:00", date="15:00")
    assert (day.lock(), by_entrant("standings", LEAGUE)["acme/one"]["n"]) == (("14:00", True), 0)
    assert "14:00:00 UTC (it began before its announced kickoff)" in words(client.get(MATCH))
    day.finish("22:00", date="13:30")
    day.finish("22:30", date="19:00")
    assert day.lock() == ("13:30", True)


def test_a_start_that_the_feed_never_dates_gives_no_bot_the_benefit_of_the_doubt(day):
    day.poll("14:00")
    day.ask("14:30")
    day.post("15:05")
    day.finish("20:00")
    assert (day.lock(), day.counted()) == (("15:05", True), ["14:30"])


@pytest.mark.parametrize(
    ("briefing", "lock", "counted"),
    [("search", "15:05", ["14:30"]), ("form", "17:00", ["14:30", "15:05"])],
)
def test_a_setup_that_searches_gets_no_benefit_of_the_doubt(day, briefing, lock, counted):
    setup = with_setup("keen", f'model = "acme/one"\nbriefing = ["{briefing}"]')
    day.poll("14:00")
    day.ask("14:30")
    day.clock.set("15:05")
    forecast(day.match, 1, 0, 0, by=setup.slug)
    day.finish("20:00")
    assert (day.lock(), day.counted()) == ((lock, True), counted)


def test_a_date_corrected_later_gives_the_same_lock_as_one_corrected_at_once(day):
    day.poll("14:00")
    day.post("14:30")
    day.finish("20:00")
    day.finish("21:00", date="15:00")
    assert day.lock() == ("14:00", True)


def test_a_clock_halted_by_a_delay_vouches_for_nothing(day):
    day.poll("14:00")
    day.post("15:05")
    day.poll("17:10", "DELAYED", 10)
    day.finish()
    assert (day.lock(), day.counted()) == (("15:05", True), [])


@pytest.mark.parametrize("then", ["SCHEDULED", "DELAYED"])
@pytest.mark.parametrize("known", [{"date": "18:30"}, {"date": "05:00", "timeValid": False}])
def test_a_dummy_time_makes_no_earlier_forecast_late(day, then, known):
    day.poll("13:00")
    day.post("13:01")
    day.poll("16:00", date="05:00", timeValid=False)
    day.poll("18:26", then, date="05:00", timeValid=False)
    for minute in (1, 2):
        day.poll(f"18:3{minute}", "FIRST_HALF", minute, **known)
    day.finish(**known)
    assert (day.lock(), day.counted()) == (("18:26", True), ["13:01"])


@pytest.mark.parametrize(
    "poll",
    [("17:00:30", "FIRST_HALF", 1), ("17:30", "FIRST_HALF", 31), ("18:20", "SECOND_HALF", 60)],
)
def test_an_outage_over_a_punctual_kickoff_costs_nobody(day, client, poll):
    day.poll("14:00")
    day.post("16:30")
    day.ask("16:59")
    day.poll(*poll)
    day.finish()
    assert (day.lock(), day.counted()) == (("17:00", True), ["16:30", "16:59"])
    assert "announced kickoff" not in words(client.get(MATCH))


@pytest.mark.parametrize(("begins", "lock"), [("17:02", "17:00"), ("16:58", "16:58")])
def test_a_kickoff_two_minutes_off_keeps_what_came_before_it(day, begins, lock):
    day.poll("16:50")
    day.post("16:57")
    day.poll(begins)
    day.poll(f"{begins}:12", "FIRST_HALF", 1)
    day.finish()
    assert (day.lock(), day.counted()) == ((lock, True), ["16:57"])


def test_a_match_first_seen_when_finished_locks_at_its_kickoff(day):
    day.finish()
    assert (day.lock(), day.skipped()) == (("17:00", True), 0)


@pytest.mark.parametrize(
    ("status", "minute", "code"),
    [("FIRST_HALF", 0, "late"), ("FIRST_HALF", 12, "late"), ("DELAYED", 0, "closed")],
)
def test_a_false_start_closes_the_question_and_settles_nothing(day, status, minute, code):
    day.poll("13:00")
    day.post("13:01")
    for time in ("13:05", "13:06"):  # a cached answer is no second witness
        day.poll(time, status, minute)
    assert day.post("13:07") == code
    assert (day.lock()[1], match()["forecasts"]) == (False, [])
    day.poll("13:10")
    assert day.post("16:00") is None
    day.poll("17:00:05")
    day.poll("17:00:17", "FIRST_HALF", 1)
    assert (day.lock(), day.counted()) == (("17:00", True), ["16:00"])


def test_a_delay_disproves_a_false_start(day):
    day.poll("13:00")
    day.ask("13:01")
    day.poll("13:05", "FIRST_HALF", 1)
    for time in ("13:06", "13:07"):
        day.poll(time, "DELAYED")
    day.finish()
    assert (day.lock(), day.counted()) == (("13:06", True), ["13:01"])


@pytest.mark.parametrize("later", [{}, {"timeValid": False}, {"status": "DELAYED"}])
def test_a_time_that_passes_without_play_shows_no_bot_s_forecast(day, later):
    day.poll("13:00")
    day.post("13:01")
    day.poll("16:00", **later)
    day.poll("18:00", **later)
    assert (day.lock()[1], match()["forecasts"]) == (False, [])
    day.poll("18:30", "FIRST_HALF", 1, date="18:30")
    assert day.counted() == ["13:01"]


@pytest.mark.parametrize("closed", [{"timeValid": False}, {"status": "POSTPONED"}])
def test_a_bot_skips_only_what_it_was_offered(day, closed):
    day.poll("12:10", **closed)
    day.poll("12:10", id="2")
    day.poll("12:20", id="2", **closed)
    day.poll("12:20", id="3", **closed)
    day.clock.set("13:00")
    Player("bob")
    day.poll("14:00", id="3")
    for id in "123":
        day.finish(id=id)
    assert (day.skipped(), day.skipped("bot/bob")) == (2, 1)


@pytest.mark.parametrize("case", ["unfollowed", "slipped", "slipped unseen"])
def test_a_bot_that_joins_once_a_match_has_closed_has_not_skipped_it(day, case):
    day.poll("12:10", date="13:00" if "slipped" in case else "17:00")
    day.clock.set("12:20")
    if case == "unfollowed":
        run("follow", LEAGUE, "--stop")
    day.clock.set("14:00")
    Player("bob")
    if case == "slipped":
        day.poll("17:05")
    day.finish()
    assert (day.skipped(), day.skipped("bot/bob")) == (1, 0)


def test_a_slow_answer_vouches_only_for_when_it_was_asked(day, espn, monkeypatch):
    day.poll("13:00")
    espn.events, ask = [event(at("17:00"))], sync.client.scoreboard

    def slowly(*args, **more):
        day.clock.wait(20)
        return ask(*args, **more)

    monkeypatch.setattr(sync.client, "scoreboard", slowly)
    day.clock.set("14:00")
    sync.sweep(day.match.competition, ["202603"])
    day.finish("16:00")
    assert Lock.objects.latest("id").locks_at == at("14:00")


CASE = SHARED.parent / "cases" / "delayed-start-locks"


@needs_shared
def test_a_delayed_start_that_is_then_postponed_is_asked_again(espn, openrouter):
    model()
    shift = in_hours(0.5) - datetime.fromisoformat("2030-03-02T15:00Z")
    for path in sorted(CASE.glob("*.json")):
        (said,) = json.loads(path.read_text())["events"]
        date = datetime.fromisoformat(said["date"]) + shift
        espn.events = [{**said, "date": date.isoformat()}]
        run("follow", LEAGUE)
        run("predict")
        assert sync.watched().exists() == ("delayed" in path.name)
    assert Lock.objects.latest("id").locks_at == date > in_hours(0) + timedelta(hours=12)
    assert list(match(said["id"])["line"]["odds"].values()) == [4.0, 3.5, 2.0]
    assert counted(said["id"]) == [False, True]
