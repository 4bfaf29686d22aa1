"""The bookmaker's line in ESPN's scoreboard, which seats The Market without any key."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

from brier_cup.core.jobs import Progress, Report, quietly
from brier_cup.core.text import storable
from brier_cup.fixtures_app import sync
from brier_cup.fixtures_app.espn.wire import Event
from brier_cup.fixtures_app.models import Fixture, Status
from brier_cup.markets.lines import record_line
from brier_cup.markets.models import Line
from brier_cup.maths.markets import AWAY, DRAW, HOME, OUTCOMES, REGULATION
from brier_cup.maths.odds import Odds, check_odds, from_american

_DECIMAL_KEYS = {HOME: "homeTeamOdds", DRAW: "drawOdds", AWAY: "awayTeamOdds"}


def _american(entry: Any, sides: Sequence[str], which: str) -> Odds:
    quoted = {side: str(entry["moneyline"][side][which]["odds"]) for side in sides}
    return {
        side: from_american(Decimal("100" if price == "EVEN" else price))
        for side, price in quoted.items()
    }


def _numeric(entry: Any, sides: Sequence[str]) -> Odds:
    """The US leagues' older shape. Beside a `moneyline` that is off, it would be a stale price."""
    if entry.get("moneyline") or DRAW in sides:
        raise LookupError
    quoted = {side: str(entry[_DECIMAL_KEYS[side]]["moneyLine"]) for side in sides}
    return {side: from_american(Decimal(price)) for side, price in quoted.items()}


def _decimal(entry: Any, sides: Sequence[str]) -> Odds:
    return {side: Decimal(str(entry[_DECIMAL_KEYS[side]]["value"])) for side in sides}


def read_line(entries: Any, *, in_play: bool, market: str = REGULATION) -> tuple[str, Odds] | None:
    """The first entry with a price for each outcome, American ones first. "OFF" is no price.

    Before kickoff `close` is simply the latest price; in play it freezes and `current` moves.
    """
    if not isinstance(entries, list):
        return None
    readers: list[Callable[..., Odds]] = [partial(_american, which="close"), _numeric, _decimal]
    if in_play:
        readers = [partial(_american, which="current")]
    for reader in readers:
        for entry in entries:
            with suppress(LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
                odds = reader(entry, OUTCOMES[market])
                check_odds(odds)
                name = (entry.get("provider") or {}).get("name") or "ESPN's bookmaker"
                return storable(str(name))[:200], odds
    return None


def store_espn_line(*, fixture: Fixture, event: Event, at: datetime | None, **_: Any) -> None:
    in_play = fixture.status == Status.IN_PLAY and fixture.competition.sport.in_play
    found = read_line(event.match.odds, in_play=in_play, market=fixture.market_type.posed.name)
    if found and (in_play or fixture.status == Status.SCHEDULED):
        record_line(fixture, Line.Feed.ESPN, *found, in_play=in_play, at=at)


def sync_odds(progress: Progress = quietly) -> list[Report]:
    """Refresh the lines of competitions that have a match to come.

    ESPN's lines ride on its scoreboard, so this is a sync, and every sync refreshes them.
    """
    waiting = sync.followed().filter(fixtures__status=Status.SCHEDULED).distinct()
    return [sync.sweep(each, progress=progress) for each in waiting]
