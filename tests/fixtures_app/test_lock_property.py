"""Any order of polls, outages, wrong dates and posts, against a true start that we know."""

from datetime import timedelta
from math import ceil

from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from brier_cup.bots import batches, registry
from brier_cup.fixtures_app.models import Fixture, Lock, Question
from brier_cup.forecasts.models import Forecast
from brier_cup.forecasts.predict import open_fixtures
from brier_cup.maths.scoring import score_question
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.results import settle
from tests.support.cup import forecast, see
from tests.support.stopped_clock import NOON, at

SECOND, MINUTE = timedelta(seconds=1), timedelta(minutes=1)
TRUE_START = at("12:01:20")
PAUSES = st.sampled_from([12, 1, 40, 90, 600, 1800, 7200])
DATES = st.sampled_from(["14:00", "12:01", "12:02", "12:04", "12:15", "13:00", "11:30", "23:00"])


def truth(now):
    """The status and the clock. Each half has four minutes added, and the break takes 16."""
    passed = (now - TRUE_START) / MINUTE
    if passed < 49:
        return "FIRST_HALF", min(max(ceil(passed), 1), 45)
    if passed < 65:
        return "HALFTIME", 45
    return ("SECOND_HALF", min(ceil(passed) - 20, 90)) if passed < 114 else ("FULL_TIME", 90)


class MatchDay(RuleBasedStateMachine):
    """An outage is any stretch without a poll."""

    def __init__(self, clock):
        super().__init__()
        self.clock, clock.now = clock, NOON
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.bot, _ = registry.add("ada")
        self.posts, self.answers, self.safe, self.unvouched = [], [], [], []
        self.lied = self.seen_early = self.seen_playing = False
        self.checked = None

    def teardown(self):
        transaction.set_rollback(True)
        self.atomic.__exit__(None, None, None)

    @property
    def begun(self):
        return self.clock.now >= TRUE_START

    def show(self, status, minute=0):
        self.clock.wait(1)
        if not self.seen_playing and self.begun:
            self.seen_playing, self.seen_early = True, self.clock.now < self.shown_date
        self.shown_date = self.date
        self.safe = [each for each in self.safe if each.made_at < self.date]
        self.unvouched = [each for each in self.unvouched if each.made_at < self.date]
        self.match = see(
            self.date, status, minute=minute, timeValid=self.time_known, after_outage=True
        )

    @initialize(date=DATES, has_clock=st.booleans())
    def announce(self, date, has_clock):
        self.date, self.time_known, self.has_clock = at(date), True, has_clock
        self.show("SCHEDULED")

    @rule(date=DATES, time_known=st.sampled_from([True, True, False]))
    def change_date(self, date, time_known):
        self.date, self.time_known = at(date), time_known

    @rule(after=PAUSES, waiting=st.sampled_from(["SCHEDULED"] * 3 + ["DELAYED", "POSTPONED"]))
    def poll(self, after=0, waiting="SCHEDULED"):
        self.clock.wait(after)
        self.lied = False
        if self.clock.now + SECOND < TRUE_START:
            self.safe, self.unvouched = self.safe + self.unvouched, []
            self.show(waiting)
        else:
            status, minute = truth(self.clock.now + SECOND)
            self.show(status, minute * self.has_clock)

    @precondition(
        lambda self: not self.lied and self.clock.now < min(self.date, TRUE_START) - SECOND * 2
    )
    @rule(minute=st.sampled_from([0, 1, 30]))
    def false_poll(self, minute):
        self.lied = True
        self.show("FIRST_HALF", minute)

    @rule(after=PAUSES)
    def post(self, after):
        self.clock.wait(after)
        item = {"question": self.match.question_id, "probabilities": [1, 0, 0]}
        (fate,) = batches.store(self.bot, [{**item, "rationale": str(self.clock.now)}])
        if fate.forecast:
            self.posts.append(fate.forecast)
            self.unvouched.append(fate.forecast)

    @rule(after=PAUSES)
    def ask_a_model(self, after):
        self.clock.wait(after)
        if open_fixtures().exists():
            self.answers.append(forecast(self.match, 0.5, 0.3, 0.2))
            self.unvouched.append(self.answers[-1])

    @invariant()
    def nothing_is_final_or_shown_before_play(self):
        if not self.begun:
            assert not Lock.objects.filter(final=True).exists()
            assert not Forecast.objects.filter(entrant=self.bot.entrant).exists()

    @invariant()
    def only_timely_forecasts_score(self):
        """As if the feed next spoke now, or at full time, or only next day."""
        news = len(self.posts + self.answers), len(self.safe), self.seen_playing
        if news == self.checked or not news[0]:
            return
        self.checked = news
        now, done = self.clock.now, TRUE_START + 120 * MINUTE
        for times in ([now, done], [done], [done + 900 * MINUTE]):
            state = dict(vars(self))
            with transaction.atomic():
                for time in times:
                    self.clock.now = max(time, self.clock.now)
                    self.poll()
                self.check_scores()
                transaction.set_rollback(True)
            self.clock.now = now
            vars(self).update(state)

    def check_scores(self):
        settle()
        (record,) = load_questions(Question.objects.all()).values()
        assert record.ruling
        scored = {each.forecast_id for each in score_question(record)}
        # A model cannot watch, so it keeps the announced kickoff unless that is shown to be wrong.
        for each in self.posts + self.answers * self.seen_early:
            assert each.made_at < TRUE_START or each.pk not in scored, "a late forecast counts"
        in_time = {each.id for each in record.entries if record.in_time(each)}
        assert {each.pk for each in self.safe} <= in_time, "an honest forecast was lost"
        finals = list(Fixture.objects.get().question.locks.filter(final=True).order_by("id"))
        assert sorted(finals, key=lambda each: each.locks_at, reverse=True) == finals


def test_no_forecast_made_after_the_true_start_ever_counts(clock):
    run_state_machine_as_test(
        lambda: MatchDay(clock), settings=settings(max_examples=40, stateful_step_count=10)
    )
