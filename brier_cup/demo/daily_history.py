"""Past days of Polymarket's questions, posed, answered and priced through the real jobs."""

from dataclasses import replace
from datetime import timedelta

from brier_cup.baselines import entrants
from brier_cup.baselines.forecasters import coin_flip
from brier_cup.core.jobs import Report
from brier_cup.demo.world import World
from brier_cup.fixtures_app import competitions
from brier_cup.forecasts import roster
from brier_cup.forecasts.families import errands_about
from brier_cup.forecasts.runner import run_errands
from brier_cup.forecasts.setups.asking import Asker
from brier_cup.general.daily import OPEN_FOR, SLUG, choosing, jobs, tracking
from brier_cup.general.family import GENERAL
from brier_cup.maths.probabilities import BINARY

DAYS_AGO = (15, 9, 3)
"""The invented markets are few, so a day's questions take most of a week's."""


def replay(world: World) -> None:
    """Needs the world to be serving, and the roster to be seated. It leaves today's open."""
    daily, asker = competitions.follow(SLUG), Asker()
    models, coin = roster.active(), entrants.enter(entrants.COIN_FLIP)
    for days in DAYS_AGO:
        with world.turned_back(at := world.opened_at - timedelta(days=days)):
            choosing.pose(daily, Report(), at)
            posed = daily.questions.filter(locks__scheduled_at=at + OPEN_FOR)
            errands = [
                replace(errand, wanted=lambda: True)  # by the real clock it has locked
                for subject in (GENERAL.subject(question, at) for question in posed)
                for model in models
                for errand in errands_about(subject, asker, model, backdated=True)
            ]
            run_errands(errands, Report())
        for question in posed:
            coin_flip(BINARY).forecast(coin, question.pk, at).save()
        with world.turned_back(closing := at + OPEN_FOR - timedelta(minutes=5)):
            tracking.quote(posed, closing)
    jobs.sync()
