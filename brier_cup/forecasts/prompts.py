"""The prompts. Every model gets the same words, and only a twin gets the odds."""

from datetime import UTC

from brier_cup.fixtures_app.models import Fixture, Market, Phase
from brier_cup.forecasts.models import Moment
from brier_cup.maths.odds import devig
from brier_cup.maths.record import Quote

_TASKS = {
    Market.REGULATION: (
        "Give the probabilities of a home win, a draw and an away win after 90 minutes plus "
        "stoppage time. Extra time and penalties do not count.",
        '{"home": <probability>, "draw": <probability>, "away": <probability>, '
        '"rationale": "<one or two sentences>"}',
    ),
    Market.ADVANCE: (
        "This match decides a tie. Give each side's probability of winning the tie, counting "
        "any first leg, extra time and penalties.",
        '{"home": <probability>, "away": <probability>, "rationale": "<one or two sentences>"}',
    ),
}


def _about(fixture: Fixture) -> dict[str, str]:
    about = {
        "Competition": fixture.competition.name,
        "Stage": fixture.stage,
        "Leg": f"{fixture.leg} of 2" if fixture.leg else "",
        "Kickoff": f"{fixture.kickoff.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
        "Venue": fixture.venue,
        "Home": fixture.home.name,
        "Away": fixture.away.name,
    }
    if first := fixture.first_leg():
        about["First leg"] = f"{first.home} {first.home_score}-{first.away_score} {first.away}"
    return about


def _write(opening: str, about: dict[str, str], market: str) -> str:
    task, shape = _TASKS[Market(market)]
    # One line each, so that a name from the feed cannot pose as an instruction.
    facts = "\n".join(f"{key}: {' '.join(value.split())}" for key, value in about.items() if value)
    return (
        f"{opening} You are scored by the Brier score, so state what you really believe.\n\n"
        f"{facts}\n\n{task}\n\n"
        "Answer with one JSON object and nothing else. The probabilities are numbers from 0 to 1 "
        f"that sum to 1.\n{shape}"
    )


def before_kickoff(fixture: Fixture) -> str:
    return _write("Forecast this football match.", _about(fixture), fixture.market)


def with_price(fixture: Fixture, line: Quote) -> str:
    chances = devig(line.odds, fixture.market)
    of = "of winning the tie" if fixture.market == Market.ADVANCE else "after 90 minutes"
    price = {
        "Odds from": line.source,
        "Decimal odds after 90 minutes": ", ".join(f"{k} {d:.3f}" for k, d in line.odds.items()),
        f"The market's probabilities {of}, with the margin removed": ", ".join(
            f"{outcome} {chance:.3f}" for outcome, chance in chances.items()
        ),
    }
    return _write("Forecast this football match.", _about(fixture) | price, fixture.market)


def in_play(fixture: Fixture, moment: Moment, market: str) -> str:
    state = {
        "Phase": Phase(moment.phase).label,
        "Clock": moment.clock,
        "Score": f"home {moment.home_score}, away {moment.away_score}",
        "Red cards": f"home {moment.home_red_cards}, away {moment.away_red_cards}",
        "Just now": moment.get_kind_display(),
    }
    return _write(
        "Forecast this football match, which is in play.", _about(fixture) | state, market
    )
