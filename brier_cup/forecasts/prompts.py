"""The built-in prompts. Every roster model gets the same words, and no odds."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from brier_cup.fixtures_app.models import Fixture, Phase
from brier_cup.fixtures_app.sports import Sport
from brier_cup.maths.markets import OUTCOMES
from brier_cup.maths.odds import devig
from brier_cup.maths.record import Quote

if TYPE_CHECKING:
    from brier_cup.forecasts.models import Moment

SCORING = "You are scored by the Brier score, so state what you really believe."
HEAVIEST = 100


def price(line: Quote, market: str, sport: Sport) -> dict[str, str]:
    chances, span = devig(line.odds, market), sport.tasks[market].span
    odds = ", ".join(f"{outcome} {price:.3f}" for outcome, price in line.odds.items())
    return {
        "Odds from": line.source,
        f"Decimal odds {sport.quoted.span}": odds,
        f"The market's probabilities {span}, with the margin removed": ", ".join(
            f"{outcome} {chance:.3f}" for outcome, chance in chances.items()
        ),
    }


def labelled_price(line: Quote, market: str, labels: Mapping[str, str]) -> dict[str, str]:
    chances = (f"{quoted(labels[each])} {p:.3f}" for each, p in devig(line.odds, market).items())
    return {
        "Price from": quoted(line.source),
        f"The market's probabilities on {line.made_at:%Y-%m-%d}": ", ".join(chances),
    }


def quoted(text: str) -> str:
    """As JSON, so that nothing in it can end the quotation."""
    return json.dumps(text, ensure_ascii=False)


def quoted_lines(rows: Iterable[Mapping[str, object]]) -> str:
    """A line of JSON each, so that a market's text cannot pass for ours."""
    return "\n".join(json.dumps(row, ensure_ascii=False, default=float) for row in rows)


def lines(facts: Mapping[str, str]) -> str:
    """One line each, so that a name from the feed cannot pose as an instruction."""
    return "\n".join(f"{key}: {' '.join(value.split())}" for key, value in facts.items() if value)


def _format(rule: str, outcomes: Sequence[str], number: str) -> str:
    numbers = "".join(f"{quoted(outcome)}: <{number}>, " for outcome in outcomes)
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


def _write(fixture: Fixture, market: str, more: dict[str, str], opening: str = "") -> str:
    sport = fixture.competition.sport
    facts, shape = lines(sport.facts(fixture) | more), probabilities_format(OUTCOMES[market])
    return assemble(f"{opening or sport.opening} {SCORING}", facts, sport.tasks[market].text, shape)


def before_kickoff(fixture: Fixture) -> str:
    return _write(fixture, fixture.market, {})


def with_price(fixture: Fixture, line: Quote) -> str:
    return _write(fixture, fixture.market, price(line, fixture.market, fixture.competition.sport))


def in_play(fixture: Fixture, moment: "Moment", market: str) -> str:
    state = {
        "Phase": Phase(moment.phase).label,
        "Clock": moment.clock,
        "Score": f"home {moment.home_score}, away {moment.away_score}",
        "Red cards": f"home {moment.home_red_cards}, away {moment.away_red_cards}",
        "Just now": moment.get_kind_display(),
    }
    opening = fixture.competition.sport.opening.removesuffix(".")
    return _write(fixture, market, state, f"{opening}, which is in play.")
