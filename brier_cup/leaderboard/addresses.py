"""Which parameters each address reads. Any other, as on a shared link, is dropped at the door.

So it can neither miss the cache nor turn up in the links of a page that others are served.
"""

from functools import lru_cache
from urllib.parse import unquote_plus

from django.conf import settings
from django.urls import Resolver404, resolve


@lru_cache(maxsize=1024)
def parameters(path: str) -> frozenset[str] | None:
    """As `reads` or `operation` declared them. None for neither a page nor the API's address."""
    try:
        route = resolve(path)
    except Resolver404:
        return None
    if hasattr(route.func, "parameters"):
        return frozenset(route.func.parameters)
    get = getattr(getattr(route.func, "cls", None), "get", None)
    return get and getattr(get, "parameters", frozenset())


def without_ignored(path: str, query: str) -> str:
    read, pairs = parameters(path), query.split("&")
    if read is None or len(pairs) > settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:  # Django refuses it
        return query
    return "&".join(each for each in pairs if unquote_plus(each.partition("=")[0]) in read)
