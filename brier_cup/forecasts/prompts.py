"""The built-in prompts. Every roster model gets the same words, and no odds."""

from collections.abc import Mapping, Sequence
from datetime import UTC
from typing import TYPE_CHECKING

from brier_cup.fixtures_app.models import Fixture, Market, Phase
from brier_cup.maths.odds import devig
from brier_cup.maths.probabilities import OUTCOMES
from brier_cup.maths.record import Quote

if TYPE_CHECKING:
    from brier_cup.forecasts.models import Moment

OPENING = "Forecast this football match."
SCORING = "You are scored by the Brier score, so state what you really believe."
HOME_SIDE, AWAY_SIDE = "the home side", "the away side"
HEAVIEST = 100

_TASKS = {
    Market.REGULATION: (
        "Give the probabilities of a home win, a draw and an away win after 90 minutes plus "
        "stoppage time. Extra time and penalties do not count."
    ),
    Market.ADVANCE: (
        "This match decides a tie. Give each side's probability of winning the tie, counting "
        "any first leg, extra time and penalties."
    ),
}


def task(market: str) -> str:
    return _TASKS[Market(market)]


def about(fixture: Fixture) -> dict[str, str]:
    facts = {
        "Competition": fixture.competition.name,
        "Stage": fixture.stage,
        "Leg": f"{fixture.leg} of 2" if fixture.leg else "",
        "Kickoff": f"{fixture.kickoff.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
        "Venue": fixture.venue,
        "Home": fixture.home.name,
        "Away": fixture.away.name,
    }
    if first := fixture.first_leg():
        facts["First leg"] = f"{first.home} {first.home_score}-{first.away_score} {first.away}"
    return facts


def price(line: Quote, market: str) -> dict[str, str]:
    chances = devig(line.odds, market)
    of = "of winning the tie" if market == Market.ADVANCE else "after 90 minutes"
    return {
        "Odds from": line.source,
        "Decimal odds after 90 minutes": ", ".join(f"{k} {d:.3f}" for k, d in line.odds.items()),
        f"The market's probabilities {of}, with the margin removed": ", ".join(
            f"{outcome} {chance:.3f}" for outcome, chance in chances.items()
        ),
    }


def lines(facts: Mapping[str, str]) -> str:
    """One line each, so that a name from the feed cannot pose as an instruction."""
    return "\n".join(f"{key}: {' '.join(value.split())}" for key, value in facts.items() if value)


def _format(rule: str, outcomes: Sequence[str], number: str) -> str:
    numbers = "".join(f'"{outcome}": <{number}>, ' for outcome in outcomes)
    return (
        f"Answer with one JSON object and nothing else. {rule}\n"
        f'{{{numbers}"rationale": "<one or two sentences>"}}'
    )


def probabilities_format(outcomes: Sequence[str]) -> str:
    rule = "The probabilities are numbers from 0 to 1 that sum to 1."
    return _format(rule, outcomes, "probability")


def weights_format(outcomes: Sequence[str]) -> str:
    rule = f"Give each outcome a whole number from 1 to {HEAVIEST}, in proportion to its chance."
    return _format(rule, outcomes, "weight")


def assemble(opening: str, facts: str, task: str, format: str) -> str:
    return f"{opening}\n\n{facts}\n\n{task}\n\n{format}"


def _write(opening: str, facts: dict[str, str], market: str) -> str:
    shape = probabilities_format(OUTCOMES[market])
    return assemble(f"{opening} {SCORING}", lines(facts), task(market), shape)


def before_kickoff(fixture: Fixture) -> str:
    return _write(OPENING, about(fixture), fixture.market)


def with_price(fixture: Fixture, line: Quote) -> str:
    return _write(OPENING, about(fixture) | price(line, fixture.market), fixture.market)


def in_play(fixture: Fixture, moment: "Moment", market: str) -> str:
    state = {
        "Phase": Phase(moment.phase).label,
        "Clock": moment.clock,
        "Score": f"home {moment.home_score}, away {moment.away_score}",
        "Red cards": f"home {moment.home_red_cards}, away {moment.away_red_cards}",
        "Just now": moment.get_kind_display(),
    }
    return _write("Forecast this football match, which is in play.", about(fixture) | state, market)
