"""Which parameters each address reads. Any other, as on a shared link, is dropped at the door.

So it can neither miss the cache nor turn up in the links of a page that others are served.
"""

from functools import lru_cache
from urllib.parse import unquote_plus

from django.conf import settings
from django.urls import Resolver404, resolve

PAGES = "brier_cup.leaderboard.pages."
OF_EVERY_PAGE = "competition season since until csv"
OF_SOME_PAGES = {
    "home": "by",
    "matches": "by show page",
    "receipt": "file",
    "model": "by page",
    "lab": "by page",
    "compare": "by a b",
    "bankroll": "by",
    "arena": "range",
    "arena-model": "range page",
    "arena-cohorts": "page",
    "arena-cohort": "range page",
    "arena-markets": "q state held sort page",
    "arena-market": "page",
    "arena-decisions": "cohort entrant page",
    "arena-calls": "page",
    "zero": "page",
    "zero-calls": "page",
    "calls": "by match entrant page",
}
"""By the route's name. The API's views say theirs in `operation`."""


@lru_cache(maxsize=1024)
def parameters(path: str) -> frozenset[str] | None:
    """None for an address that is neither a page nor the API's."""
    try:
        route = resolve(path)
    except Resolver404:
        return None
    if route.func.__module__.startswith(PAGES):
        return frozenset(f"{OF_EVERY_PAGE} {OF_SOME_PAGES.get(route.url_name or '', '')}".split())
    get = getattr(getattr(route.func, "cls", None), "get", None)
    return get and getattr(get, "parameters", frozenset())


def without_ignored(path: str, query: str) -> str:
    read, pairs = parameters(path), query.split("&")
    if read is None or len(pairs) > settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:  # Django refuses it
        return query
    return "&".join(each for each in pairs if unquote_plus(each.partition("=")[0]) in read)
