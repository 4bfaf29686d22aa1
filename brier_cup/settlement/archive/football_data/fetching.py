"""Fetching the site's files. Nothing here touches the database or the disk."""

import re
from collections.abc import Sequence

from django.conf import settings
from django.utils import timezone
from httpx import URL, InvalidURL

from brier_cup.core import http
from brier_cup.core.errors import Refused
from brier_cup.core.redaction import redact
from brier_cup.settlement.archive.spreadsheet import Fetched

MAIN_LEAGUES = (
    *("E0", "E1", "E2", "E3", "EC", "SC0", "SC1", "SC2", "SC3", "D1", "D2"),
    *("I1", "I2", "SP1", "SP2", "F1", "F2", "N1", "B1", "P1", "T1", "G1"),
)
"""Each has a file for each season."""
EXTRA_LEAGUES = (
    *("ARG", "AUT", "BRA", "CHN", "DNK", "FIN", "IRL", "JPN"),
    *("MEX", "NOR", "POL", "ROU", "RUS", "SWE", "SWZ", "USA"),
)
"""Each has one file for all its seasons."""
FIRST_SEASON = 1993
DEADLINE_SECONDS, MOST_REDIRECTS = 60, 3

_SEASON = re.compile(r"(\d{4})(?:[-/–](\d\d|\d{4}))?", re.ASCII)
_ENDPOINT = "football-data's files"
_ABSENT = "Perhaps that season is not published for that division"


def addresses(division: str, seasons: Sequence[str]) -> list[str]:
    """Where the files lie, each once. Whatever is mistyped is refused here."""
    code, site = division.upper(), settings.FOOTBALL_DATA_URL
    if code in EXTRA_LEAGUES:
        if seasons:
            raise Refused(f"{code} is one file with all its seasons, so give no season.")
        return [f"{site}/new/{code}.csv"]
    if code not in MAIN_LEAGUES:
        raise Refused(
            f"{division!r} is not a division. With seasons, choose from {', '.join(MAIN_LEAGUES)}. "
            f"Without, from {', '.join(EXTRA_LEAGUES)}."
        )
    if not seasons:
        raise Refused(f"{code} needs a season: the year in which it starts, such as {code} 2024.")
    years = dict.fromkeys(map(_first_year, seasons))
    return [f"{site}/mmz4281/{year % 100:02}{(year + 1) % 100:02}/{code}.csv" for year in years]


def _first_year(season: str) -> int:
    found, latest = _SEASON.fullmatch(season), timezone.now().year
    if found:
        year, ends = int(found[1]), found[2] or ""
        if FIRST_SEASON <= year <= latest and str(year + 1).endswith(ends):
            return year
    raise Refused(
        f"{season!r} is not a season. Give the year in which it starts, from {FIRST_SEASON} "
        f"to {latest}, such as 2024 or 2024-25."
    )


def fetch(address: str) -> Fetched:
    shown = redact(address)
    try:
        return Fetched(shown, _unless_gone(address))
    except (http.ServiceError, InvalidURL) as error:
        raise Refused(f"{shown} was not downloaded: {error}. Nothing was stored.") from None


class _Missing(http.ServiceError):
    def __init__(self, status: int) -> None:
        self.fact = f"there is no such file (HTTP {status})"
        super().__init__(f"{self.fact}. {_ABSENT}")


def _unless_gone(address: str) -> bytes:
    """A file is missing until its season is published. One that is long published tells which."""
    try:
        return _body(URL(address))
    except _Missing as missing:
        known = addresses("ARG", [])[0] if "/new/" in address else addresses("E0", ["2023"])[0]
        try:
            _body(URL(known))
        except _Missing:
            evidence = f"even {known.removeprefix(settings.FOOTBALL_DATA_URL)} is missing"
            gone = http.Gone(_ENDPOINT, evidence)
            raise http.ServiceError(f"{missing.fact}, and {gone}") from None
        except http.ServiceError:
            pass
        raise


def _body(url: URL) -> bytes:
    for _ in range(MOST_REDIRECTS + 1):
        reply = http.fetch(str(url), deadline=DEADLINE_SECONDS)
        if reply.status in (301, 302, 303, 307, 308) and "Location" in reply.headers:
            url = redirected(url, reply.headers["Location"])
        elif reply.status in (300, 404):  # 300 comes with a list of similar names
            raise _Missing(reply.status)
        elif reply.status != 200:
            http.raise_if_gone(reply.status, _ENDPOINT)
            raise http.ServiceError(f"the site answered HTTP {reply.status}")
        elif re.match(rb"(\xef\xbb\xbf)?\s*<", reply.body):
            raise http.ServiceError("the site sent a web page in place of the file")
        else:
            return reply.body
    raise http.ServiceError(f"it redirects more than {MOST_REDIRECTS} times")


def redirected(url: URL, location: str) -> URL:
    """Where a redirect leads, if that is the same file on the same site.

    The site sends `www.` on to its bare name. But it also sends a missing file on to one with a
    similar name, such as E0.csv to EC.csv, which is another league.
    """
    to = url.join(location)
    same_site = to.host.removeprefix("www.") == url.host.removeprefix("www.")
    if not same_site or to.scheme not in (url.scheme, "https"):
        raise http.ServiceError(
            f"it redirects to {to}. If the site has moved there, set FOOTBALL_DATA_URL"
        )
    if to.path.split("/")[-2:] != url.path.split("/")[-2:]:
        raise http.ServiceError(f"it redirects to another file, {to}. {_ABSENT}")
    return to
