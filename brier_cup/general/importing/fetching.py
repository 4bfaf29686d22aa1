"""Fetching a set from ForecastBench's repository. Nothing here touches the database or the disk."""

from datetime import date

from django.conf import settings
from httpx import InvalidURL

from brier_cup.core import http
from brier_cup.core.errors import Refused
from brier_cup.core.redaction import redact
from brier_cup.settlement.archive.spreadsheet import Fetched

DEADLINE_SECONDS = 60
LONG_PUBLISHED = date(2025, 10, 26)
_ENDPOINT = "ForecastBench's sets"


def fetch_set(due: date) -> list[Fetched]:
    """Its questions and, once there are any, its resolutions."""
    if not (questions := _questions(due)):
        if not _questions(LONG_PUBLISHED):
            gone = http.Gone(_ENDPOINT, f"even the set of {LONG_PUBLISHED} is missing")
            raise Refused(f"No set of {due} was found, and {gone}. Check FORECASTBENCH_URL.")
        raise Refused(
            f"ForecastBench has no set due on {due}. "
            f"One is due every second Sunday, such as {LONG_PUBLISHED}."
        )
    resolutions = _fetch(f"resolution_sets/{due}_resolution_set.json")
    return [questions, resolutions] if resolutions else [questions]


def _questions(due: date) -> Fetched | None:
    return _fetch(f"question_sets/{due}-llm.json")


def _fetch(path: str) -> Fetched | None:
    address = f"{settings.FORECASTBENCH_URL}/datasets/{path}"
    try:
        reply = http.fetch(address, deadline=DEADLINE_SECONDS)
        http.raise_if_gone(reply.status, _ENDPOINT, lookup=True)
        if reply.status not in (200, 404):
            raise http.ServiceError(f"the site answered HTTP {reply.status}")
    except (http.ServiceError, InvalidURL) as error:
        raise Refused(
            f"{redact(address)} was not downloaded: {error}. Nothing was stored."
        ) from None
    return Fetched(redact(address), reply.body) if reply.status == 200 else None
