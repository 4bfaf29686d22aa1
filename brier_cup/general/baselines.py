"""The baselines that need no teams: the coin flip and, in live play, the roster average."""

from collections.abc import Iterator
from typing import Any

from brier_cup.baselines import entrants, live
from brier_cup.baselines.forecasters import coin_flip
from brier_cup.core.db import in_turn
from brier_cup.core.jobs import Report
from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.forecasts.models import Forecast
from brier_cup.general.family import FAMILY
from brier_cup.maths.markets import POSED, posed_by
from brier_cup.settlement.archive.bulk import append_all
from brier_cup.settlement.archive.prices import JUST_BEFORE
from brier_cup.settlement.loading import load_questions


@in_turn(FAMILY)
def flip_coins(archive: Competition) -> int:
    """For each question that lacks one. Counts the forecasts stored."""
    coin = entrants.enter(entrants.COIN_FLIP, archive)
    lacking = archive.questions.exclude(pk__in=coin.forecasts.values("question"))
    rows = list(lacking.values_list("pk", "outcomes", Lock.time_in_force()))
    flips = {market: coin_flip(market.name).forecast(coin, 0, None) for market in POSED.values()}

    def forecasts() -> Iterator[Forecast]:
        for pk, outcomes, lock in rows:
            flip = flips[posed_by(outcomes)]  # reused, since making one is the slow part
            flip.question_id, flip.supplied_at = pk, lock - JUST_BEFORE
            yield flip

    append_all(Forecast, forecasts())
    return len(rows)


def _news() -> Iterator[Forecast]:
    seated, models = list(entrants.live().filter(active=True)), live.roster_models()
    still_open = Question.still_open().filter(competition__family=FAMILY)
    for pk, question in load_questions(still_open).items():
        standing, market = question.standing_entries(), question.market
        opinions = {
            entrants.COIN_FLIP: coin_flip(market),
            entrants.ROSTER_AVERAGE: live.roster_average(standing, market, models),
        }
        for baseline in seated:
            opinion, said = opinions.get(baseline.slug), standing.get((baseline.slug, market))
            if opinion and not (said and said.probabilities == opinion.probabilities):
                yield opinion.forecast(baseline, pk, None)


@in_turn(FAMILY)
def after_the_models(*, report: Report, **_: Any) -> None:
    """Whenever `predict` runs. Safe to repeat and to race."""
    if new := list(_news()):
        append_all(Forecast, iter(new))
        report.summary += f" Baselines: stored {counted(len(new), 'general forecast')}."
