"""Public answers, kept until something that they read has changed.

Every request still asks the database, so a stale board is never served. What goes by the clock
alone, such as a feed turning stale, can lag by `PAGE_CACHE_SECONDS` unless it says `changes_at`.
"""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import re_accepts_gzip
from django.utils.http import parse_etags

from brier_cup.core.changes import Reads, edition_if_known
from brier_cup.leaderboard import addresses

MOST_BYTES = 32 * 1024 * 1024
OVERHEAD = 2048
NEVER_KEPT = "/static/", "/admin/", "/api/health", "/api/ready"
SHELF = "brier_cup.shelf"
"""Where in a request's environment a server may lend a shelf, which it can then read by itself."""

_ASKED = (
    *("SCRIPT_NAME", "QUERY_STRING", "HTTP_HOST", "HTTP_ORIGIN"),
    *("wsgi.url_scheme", "HTTP_X_FORWARDED_PROTO"),
)

Key = tuple[object, ...]
Environ = dict[str, Any]


def drop_ignored(environ: Environ, path: str) -> None:
    if environ["REQUEST_METHOD"] in ("GET", "HEAD") and (query := environ.get("QUERY_STRING")):
        environ["QUERY_STRING"] = addresses.without_ignored(path, query)


def key_of(environ: Environ, path: str) -> Key | None:
    """All that a public answer can depend on. Bots and staff get answers that are never kept."""
    unkept = "HTTP_AUTHORIZATION" in environ or path.startswith(NEVER_KEPT) or path.endswith(".zip")
    if unkept or environ["REQUEST_METHOD"] != "GET":
        return None
    packed = bool(re_accepts_gzip.search(environ.get("HTTP_ACCEPT_ENCODING", "")))
    accepted = environ.get("HTTP_ACCEPT", "*/*") if path.startswith("/api/") else None
    return path, *map(environ.get, _ASKED), packed, accepted


def is_public(response: HttpResponseBase) -> bool:
    """`page` and `PublicView` mark their answers so, and never look at the session."""
    return (
        response.status_code == 200
        and response.get("Cache-Control") == "no-cache"
        and not response.cookies
        and "cookie" not in response.get("Vary", "").lower()
    )


@dataclass(frozen=True)
class Stamp:
    """An answer is no older than this. Take it before reading anything. Times are monotonic."""

    at: float
    edition: object
    expires_at: float

    @classmethod
    def now(cls) -> "Stamp":
        at = time.monotonic()
        return cls(at, edition_if_known(), at + settings.PAGE_CACHE_SECONDS)

    def serves(self, asked_at: float, edition: object) -> bool:
        """Is it new enough for a reader who came at that time, and then found that edition?"""
        return self.at >= asked_at or (self.edition == edition and asked_at < self.expires_at)


@dataclass(frozen=True)
class Answer:
    headers: Mapping[str, str]
    body: bytes
    reads: Reads
    stamp: Stamp
    size: int

    def is_known(self, environ: Environ) -> bool:
        """Does the reader have it already?"""
        if not (held := environ.get("HTTP_IF_NONE_MATCH")):
            return False
        tags = {each.removeprefix("W/") for each in parse_etags(held)}
        return not tags.isdisjoint(("*", self.headers.get("ETag", "").removeprefix("W/")))

    def to(self, environ: Environ) -> tuple[int, Mapping[str, str], bytes]:
        if not self.is_known(environ):
            return 200, self.headers, self.body
        about_body = "Content-Type", "Content-Length", "Content-Encoding"
        return 304, {name: v for name, v in self.headers.items() if name not in about_body}, b""


class Shelf:
    """When it is full, the answers that were checked longest ago go."""

    def __init__(self) -> None:
        self._answers: dict[Key, Answer] = {}
        self._size = 0
        self._turn = threading.Lock()

    def get(self, key: Key) -> Answer | None:
        return self._answers.get(key)

    def put(self, key: Key, answer: Answer) -> None:
        with self._turn:
            self._drop(key)
            while self._answers:
                oldest, kept = next(iter(self._answers.items()))
                room = self._size + answer.size <= MOST_BYTES
                if room and kept.stamp.expires_at > answer.stamp.at:
                    break
                self._drop(oldest)
            self._answers[key] = answer
            self._size += answer.size

    def _drop(self, key: Key) -> None:
        if gone := self._answers.pop(key, None):
            self._size -= gone.size


def _still_good(shelf: Shelf, key: Key, now: Stamp) -> Answer | None:
    kept = shelf.get(key)
    if kept is None or now.at >= kept.stamp.expires_at:
        return None
    if kept.stamp.edition != now.edition and not kept.reads.are_unchanged():
        return None
    return replace(kept, stamp=replace(now, expires_at=kept.stamp.expires_at))


def remember_unchanged(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    """Goes first, so that what it keeps is already compressed and has every header."""
    own = Shelf()

    def build(request: HttpRequest, key: Key, stamp: Stamp) -> Answer | HttpResponseBase:
        reads = Reads()
        known = request.META.pop("HTTP_IF_NONE_MATCH", "")  # a 304 has no body to keep
        with reads.noting():
            response = get_response(request)
        request.META["HTTP_IF_NONE_MATCH"] = known
        if not (isinstance(response, HttpResponse) and is_public(response)):
            return response
        size = OVERHEAD + len(str(key)) + len(response.content) + reads.size
        stamp = replace(stamp, expires_at=min(stamp.expires_at, reads.expires_at))
        return Answer(dict(response.headers), response.content, reads, stamp, size)

    def answer(request: HttpRequest) -> HttpResponseBase:
        drop_ignored(request.META, request.path_info)
        key = key_of(request.META, request.path_info)
        # Inside a transaction, its own writes would change nothing that an edition can show.
        if key is None or connection.in_atomic_block:
            return get_response(request)
        shelf, now = request.META.get(SHELF, own), Stamp.now()
        found = _still_good(shelf, key, now) or build(request, key, now)
        if not isinstance(found, Answer):
            return found
        shelf.put(key, found)
        status, headers, body = found.to(request.META)
        response = HttpResponse(body, status=status, headers=headers)
        if status == 304:
            response.headers.pop("Content-Type")
        return response

    return answer
