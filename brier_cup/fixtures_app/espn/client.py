"""Fetching a scoreboard."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from pydantic import ValidationError

from brier_cup.core.http import Gone, ServiceError, fetch
from brier_cup.fixtures_app.espn.wire import League

# The default of 100 cuts the list without a sign, and values above 500 have returned just 25.
LIMIT = 500
ENDPOINT = "ESPN's scoreboard"


class UnknownLeague(ServiceError):
    pass


@dataclass(frozen=True)
class Scoreboard:
    league: League
    events: list[Any]
    """Not yet validated, so that one bad event spoils only itself."""


def filing_day(time: datetime) -> date:
    """ESPN files a match under its day in New York."""
    return time.astimezone(ZoneInfo("America/New_York")).date()


def scoreboard(league: str, dates: str, *, known: bool = False, address: str = "") -> Scoreboard:
    """`dates` is YYYYMMDD or YYYYMM. ESPN refuses ranges. A `known` league has been read before."""
    reply = fetch(
        f"{address or settings.ESPN_BASE_URL}/{league}/scoreboard",
        params={"dates": dates, "limit": str(LIMIT)},
        deadline=settings.FEED_DEADLINE_SECONDS,
    )
    if reply.status == 400 and known:  # which is how it retired ranges of dates
        raise Gone(ENDPOINT, f"HTTP 400 for {league}, which it used to serve")
    if reply.status == 400:
        raise UnknownLeague(f"HTTP 400, as it answers when it has no league {league!r}")
    if reply.status == 403:
        raise ServiceError("HTTP 403: it filters by user agent, so try another HTTP_USER_AGENT")
    reply.raise_unless_ok(ENDPOINT)
    body = reply.json()
    if not isinstance(body, dict) or not isinstance(body.get("events"), list):
        raise ServiceError("the reply has no list of events")
    try:
        about = League.model_validate(body["leagues"][0])
    except (LookupError, TypeError, ValidationError):
        about = League()
    return Scoreboard(about, body["events"])
