"""Public answers, kept for as long as the database has not changed.

Every request still asks the database, so a stale board is never served. What goes by the clock
alone, such as a feed turning stale, can lag by `PAGE_CACHE_SECONDS`.
"""

import sqlite3
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response

from brier_cup.core.changes import edition

MOST_BYTES = 12 * 1024 * 1024
OVERHEAD = 2048

# All that a public answer can depend on. Bots and staff get answers that are never kept.
_ASKED = (
    *(
        "SCRIPT_NAME",
        "PATH_INFO",
        "QUERY_STRING",
        "HTTP_HOST",
        "wsgi.url_scheme",
        "HTTP_X_FORWARDED_PROTO",
    ),
    *("HTTP_ACCEPT", "HTTP_ACCEPT_ENCODING", "HTTP_ORIGIN"),
)


def _unless_known(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    if "HTTP_IF_NONE_MATCH" not in request.META:
        return response
    return get_conditional_response(request, response.get("ETag"), response=response) or response


class _Shelf:
    """The answers of one edition of the database. When it is full, it starts again."""

    def __init__(self, edition: object) -> None:
        self.edition, self.since = edition, time.monotonic()
        self.answers: dict[tuple[object, ...], tuple[bytes, dict[str, str]]] = {}
        self.turns: dict[tuple[object, ...], threading.Lock] = {}
        self.size = 0

    def holds_for(self, edition: object) -> bool:
        fresh = time.monotonic() - self.since < settings.PAGE_CACHE_SECONDS
        return self.edition == edition and fresh and self.size < MOST_BYTES


def _is_public(response: HttpResponseBase) -> bool:
    """`page` and `PublicView` mark their answers so, and never look at the session."""
    return (
        response.status_code == 200
        and response.get("Cache-Control") == "no-cache"
        and not response.cookies
        and "cookie" not in response.get("Vary", "").lower()
    )


def remember_unchanged(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    """Goes first, so that what it keeps is already compressed and has every header."""
    shelf = _Shelf(None)

    def answer(request: HttpRequest) -> HttpResponseBase:
        nonlocal shelf
        meta = request.META
        # Inside a transaction, its own writes would change nothing that `edition` can see.
        if request.method != "GET" or "HTTP_AUTHORIZATION" in meta or connection.in_atomic_block:
            return get_response(request)
        if request.path_info.startswith(("/static/", "/admin/", "/api/health", "/api/ready")):
            return get_response(request)
        try:
            now = edition()  # before the view reads, so its answer is at least this new
        except (Error, sqlite3.Error):
            connection.close()
            return get_response(request)
        if not (ours := shelf).holds_for(now):
            ours = shelf = _Shelf(now)
        key = tuple(map(meta.get, _ASKED))
        if key not in ours.answers:
            ours.size += OVERHEAD + sum(len(part) for part in key if part)
            # Readers who come together after a goal wait for one rendering.
            with ours.turns.setdefault(key, threading.Lock()):
                if key not in ours.answers:
                    # A 304 has no body to keep for the next reader.
                    known = meta.pop("HTTP_IF_NONE_MATCH", None)
                    response = get_response(request)
                    if known:
                        meta["HTTP_IF_NONE_MATCH"] = known
                    if not (isinstance(response, HttpResponse) and _is_public(response)):
                        return response
                    ours.answers[key] = response.content, dict(response.headers)
                    ours.size += len(response.content)
                    return _unless_known(request, response)
        body, headers = ours.answers[key]
        return _unless_known(request, HttpResponse(body, headers=headers))

    return answer
