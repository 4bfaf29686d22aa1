"""A week's stated probabilities, settled as far as their markets have ended."""

from decimal import Decimal

from benchmarks.data.exchange import Exchange, Market
from brier_cup.arena import survey
from brier_cup.arena.models import Survey, SurveyQuestion
from brier_cup.core.facts import exact
from brier_cup.core.weeks import week_of
from brier_cup.fixtures_app.models import Lock, Question
from brier_cup.forecasts.models import Entrant, Forecast, Purpose
from brier_cup.markets.models import Line
from brier_cup.maths.probabilities import BINARY, FIRST, OUTCOMES, SECOND
from brier_cup.settlement.models import Result


def pose(exchange: Exchange, arena: int, tick: int, models: list[Entrant]) -> None:
    scene, at = exchange.scene, exchange.time(tick)
    markets = sorted(exchange.top(tick), key=lambda each: each.row.external_id)
    prompt = scene.prompt(survey.write_prompt([each.terms for each in markets], at))
    posed = scene.add(Survey, week=week_of(at), prompt=prompt)
    questions = [_question(exchange, arena, posed, market, tick) for market in markets]
    for entrant in models:
        guesses = (float(each.price(tick)) + scene.dice.gauss(0, 0.12) for each in markets)
        stated = [Decimal(f"{min(0.99, max(0.01, each)):.2f}") for each in guesses]
        answer = {each.row.external_id: p for each, p in zip(markets, stated, strict=True)}
        errand = f"survey:{posed}:{entrant.pk}"
        call = scene.call(entrant, Purpose.SURVEY, errand, prompt, {"probabilities": answer})
        for question, p in zip(questions, stated, strict=True):
            scene.add(
                Forecast,
                question=question,
                entrant=entrant.pk,
                call=call,
                market=BINARY,
                asking=0,
                probabilities=exact({FIRST: p, SECOND: 1 - p}),
                supplied_at=at,
            )


def _question(exchange: Exchange, arena: int, posed: int, market: Market, tick: int) -> int:
    add, row = exchange.scene.add, market.row
    locks_at = exchange.time(tick) + survey.OPEN_FOR
    question = add(
        Question,
        competition=arena,
        title=row.question,
        outcomes=OUTCOMES[BINARY],
        event=row.event_id,
    )
    add(SurveyQuestion, survey=posed, question=question, terms=market.terms.pk)
    lock = {"question": question, "scheduled_at": locks_at, "locks_at": locks_at}
    add(Lock, reason="an hour after it was posed", **lock)
    within = range(tick, min(tick + 6, exchange.now + 1))
    for then in within:
        if (mid := market.price(then)) != market.price(max(tick, then - 1)) or then == tick:
            add(
                Line,
                question=question,
                feed="polymarket",
                source="Polymarket midpoint",
                odds=exact({FIRST: 1 / mid, SECOND: 1 / (1 - mid)}),
                supplied_at=exchange.time(then),
            )
    if market.ends <= exchange.now and locks_at <= exchange.scene.now:
        add(Lock, reason="an hour after it was posed", final=True, **lock)
        outcome = {Decimal(1): FIRST, Decimal(0): SECOND}.get(market.payout, "")
        reason = "" if outcome else "The market resolved 50-50."
        add(Result, question=question, outcome=outcome, source="feed", reason=reason)
    return question
