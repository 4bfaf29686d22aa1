"""The Arena, week by week: a new cohort, a round, a survey, and the week's valuations."""

from datetime import timedelta
from decimal import Decimal

import numpy as np
from django.conf import settings

from benchmarks.data import surveys
from benchmarks.data.exchange import WEEK, Exchange, Ticks
from benchmarks.data.field import Field
from benchmarks.data.scene import Scene
from benchmarks.data.traders import RULES, Trader
from brier_cup.arena import prompts, reference, valuations
from brier_cup.arena.models import Cohort, Completion, Round, Valuation
from brier_cup.core.weeks import start_of, week_of
from brier_cup.fixtures_app.models import Competition


def trade(scene: Scene, field: Field, weeks: int, markets: int) -> None:
    """The last of the weeks is this one."""
    exchange = Exchange(scene, start_of(week_of(scene.now)) - timedelta(weeks=weeks - 1), markets)
    arena = Competition.everything.create(
        slug=Competition.ARENA, name="The Arena", kind=Competition.Kind.DEMO
    )
    references = reference.entrants()
    cohorts: dict[int, list[Trader]] = {}
    for tick in range(0, exchange.now + 1, WEEK):
        at, end = exchange.time(tick), min(tick + WEEK, exchange.now + 1)
        models = field.models_at(at)
        newest = scene.add(Cohort, week=at.date(), rules=RULES.as_text(), supplied_at=at)
        cohorts[newest] = [Trader(exchange, newest, each) for each in (*models, *references)]
        deciding = list(cohorts)[-(settings.ARENA_DECIDING_COHORTS or weeks) :]
        _round(exchange, tick, [trader for pk in deciding for trader in cohorts[pk]])
        surveys.pose(exchange, arena.pk, tick, models)
        _hold(exchange, [trader for each in cohorts.values() for trader in each], tick, end)
        for pk in sorted(cohorts.keys() - deciding):
            if not any(trader.portfolio.open for trader in cohorts[pk]):
                scene.add(Completion, cohort=pk)
                del cohorts[pk]
    exchange.store()
    scene.tables.flush()
    valuations.thin(scene.now)


def _round(exchange: Exchange, tick: int, traders: list[Trader]) -> None:
    listed, at = exchange.top(tick), exchange.time(tick)
    for market in listed:
        market.listed, market.row.price = True, market.price(tick)
    preamble = prompts.preamble([each.row for each in listed], at)
    round = exchange.scene.add(
        Round,
        week=at.date(),
        markets=[
            {"market": each.row.pk, "terms": each.terms.pk, "price": str(each.row.price)}
            for each in listed
        ],
        preamble=exchange.scene.prompt(preamble),
        supplied_at=at,
    )
    for trader in traders:
        trader.decide(round, preamble, listed, tick)


def _marks(exchange: Exchange, start: int, end: int) -> Ticks:
    """The ticks whose valuations are left by now, but for the thinning of long lives."""
    ticks = np.arange(start, end)
    age = exchange.now - ticks
    recent = age <= valuations.ALL_FOR // valuations.EVERY
    hourly = (age <= valuations.HOURLY_FOR // valuations.EVERY) & (ticks % 6 == 0)
    return start + np.flatnonzero(recent | hourly | (ticks % (WEEK // 7) == 0))


def _hold(exchange: Exchange, traders: list[Trader], start: int, end: int) -> None:
    """Value the portfolios through a week. A payout only turns a value into cash."""
    marks = _marks(exchange, start, end)
    values = np.zeros((len(traders), len(marks)))
    for value, trader in zip(values, traders, strict=True):
        value += float(trader.portfolio.cash)
        for holding, market in trader.held():
            market.watch(start, end)
            prices = market.prices(marks) / 1000
            value += float(holding.shares) * (1 - prices if holding.side else prices)
        trader.collect(min(end, exchange.now))
    for tick, column in zip(marks.tolist(), values.T.tolist(), strict=True):
        at = exchange.time(tick)
        for trader, worth in zip(traders, column, strict=True):
            exchange.scene.add(Valuation, agent=trader.pk, at=at, value=Decimal(f"{worth:.5f}"))
