"""Django's threads. Each kind of work has its own, so that none can take them all."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from django.http import HttpResponseBase

from brier_cup.audit.downloads import MOST_WAITING
from brier_cup.config.front.wire import PIECE, Reply
from brier_cup.leaderboard.caching import Environ, is_public

T = TypeVar("T")
Application = Callable[..., HttpResponseBase]

HEALTH, PAGES, DOWNLOADS, PRIVATE, WRITES = "health", "pages", "downloads", "private", "writes"
ZIPS = "zips"
THREADS = {HEALTH: 2, PAGES: 4, DOWNLOADS: 1, PRIVATE: 4, WRITES: 4, ZIPS: MOST_WAITING + 2}
TURN_SECONDS = 0.01
PAUSE_SECONDS = 0.1
"""While a lane gives way, it still does a piece of work this often."""
SLICE_SECONDS = 0.002
"""And one of its replies gets a `wire.SLICE` this often."""


def lane_for(environ: Environ, *, public: bool) -> str:
    if environ["REQUEST_METHOD"] not in ("GET", "HEAD", "OPTIONS"):
        return WRITES  # which may wait a minute for SQLite's lock
    if environ["PATH_INFO"].startswith("/api/health"):
        return HEALTH
    if environ["PATH_INFO"].endswith(".zip"):
        return ZIPS
    if "&csv=" in f"&{environ['QUERY_STRING']}":
        return DOWNLOADS
    return PAGES if public else PRIVATE


class Lane:
    def __init__(self, name: str, threads: int) -> None:
        self.threads = ThreadPoolExecutor(threads, name)
        self.in_hand: set[asyncio.Future[Any]] = set()
        self.gives_way_to: Lane | None = None
        self._pausing, self._sending = threading.Lock(), asyncio.Lock()
        self._last_done = threading.Event()
        self._last_done.set()

    def run(self, work: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        done = asyncio.get_running_loop().run_in_executor(self.threads, self._do, work, arguments)
        self.in_hand.add(done)
        done.add_done_callback(self.in_hand.discard)
        return done

    def _do(self, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        if not self.gives_way_to:
            return work(*arguments)
        # Threads share one interpreter, and a page loses it at every row that it fetches.
        with self._pausing:
            self._last_done.wait(PAUSE_SECONDS)  # any longer, and it is only waiting for a build
            until, self._last_done = time.monotonic() + PAUSE_SECONDS, (done := threading.Event())
            while self._is_in_the_way() and time.monotonic() < until:
                time.sleep(TURN_SECONDS)
        try:
            return work(*arguments)
        finally:
            done.set()

    def _is_in_the_way(self) -> bool:
        return bool(self.gives_way_to and self.gives_way_to.in_hand)

    async def give_way(self) -> None:
        """Sending takes the interpreter too, so its replies then take turns."""
        if self._is_in_the_way():
            async with self._sending:
                await asyncio.sleep(SLICE_SECONDS * self._is_in_the_way())


class Stream:
    """A response that is made as it is sent. Between two pieces it holds no thread."""

    def __init__(self, response: Any, lane: Lane) -> None:
        self.public = is_public(response)
        self._response, self._rest, self._lane = response, iter(response), lane
        self._turn = -1.0  # so that the first part goes at once

    def _make(self) -> bytes:
        piece, until = bytearray(), time.monotonic() + self._turn
        self._turn = TURN_SECONDS
        for part in self._rest:
            piece += part
            if len(piece) >= PIECE or (piece and time.monotonic() > until):
                break
        return bytes(piece)

    def next(self) -> asyncio.Future[bytes]:
        """Empty at the end."""
        return self._lane.run(self._make)

    def close(self) -> None:
        self._lane.threads.submit(self._response.close)

    async def pieces(self) -> AsyncGenerator[bytes, None]:
        try:
            while piece := await self.next():
                yield piece
        finally:
            self.close()


def respond(application: Application, environ: Environ, lane: Lane) -> Reply:
    """Runs in one of the lane's threads."""
    headers: list[tuple[str, str]] = []
    response = application(environ, lambda _status, given: headers.extend(given))
    # Django puts a space before each cookie.
    headers = [(name, value.strip()) for name, value in headers]
    head = environ["REQUEST_METHOD"] == "HEAD"
    if response.streaming and not head:
        return Reply(response.status_code, headers, Stream(response, lane))
    try:
        return Reply(response.status_code, headers, b"" if head else b"".join(response))
    finally:
        response.close()
