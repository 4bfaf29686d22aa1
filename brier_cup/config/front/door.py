"""The ASGI application. It hands out kept answers by itself, and has Django make the rest."""

import asyncio
import time
from weakref import WeakSet, WeakValueDictionary

from django.core.handlers.wsgi import get_path_info

from brier_cup.config.front import lanes, wire
from brier_cup.config.front.downloads import Download, has_room
from brier_cup.config.front.lanes import Application, Lane, Stream
from brier_cup.config.front.wire import Message, Receive, Refusal, Reply, Send
from brier_cup.core.changes import edition_if_known
from brier_cup.leaderboard import caching
from brier_cup.leaderboard.caching import Environ, Key, Shelf, Stamp

MOST_TABLES = 32
"""Different ones at once. Each holds some memory and a temporary file."""


class Editions:
    """Asks the database once for all who have come since it last asked."""

    def __init__(self) -> None:
        self._lane = Lane("editions", 1)
        self._waiting: list[asyncio.Future[object]] = []
        self._asking: asyncio.Task[None] | None = None

    def next(self) -> asyncio.Future[object]:
        self._waiting.append(asyncio.get_running_loop().create_future())
        self._asking = self._asking or asyncio.create_task(self._ask())
        return self._waiting[-1]

    async def _ask(self) -> None:
        try:
            while self._waiting:
                waiting, self._waiting = self._waiting, []
                edition = await self._lane.run(edition_if_known)
                for each in waiting:
                    if not each.cancelled():
                        each.set_result(edition)
        finally:
            self._asking = None


class Door:
    def __init__(self, application: Application) -> None:
        self._application, self._shelf, self._editions = application, Shelf(), Editions()
        self._lanes = {name: Lane(name, threads) for name, threads in lanes.THREADS.items()}
        for name in lanes.DOWNLOADS, lanes.ZIPS:
            self._lanes[name].gives_way_to = self._lanes[lanes.PAGES]
        self._building: dict[Key, asyncio.Task[tuple[Reply, bool]]] = {}
        self._latest: WeakValueDictionary[Key, Download] = WeakValueDictionary()
        self._downloads: WeakSet[Download] = WeakSet()
        self._tables_begun = 0

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        lane = lanes.PAGES
        try:
            reply = await self._reply(environ := wire.environ_of(scope), receive)
            lane = lanes.lane_for(environ, public=True)
        except Refusal as refusal:
            reply = refusal.reply(scope["path"])
        await wire.send_reply(reply, receive, send, self._lanes[lane].give_way)

    async def _reply(self, environ: Environ, receive: Receive) -> Reply:
        if wire.has_body(environ):
            await wire.read_body(environ, receive)
        path = get_path_info(environ)
        caching.drop_ignored(environ, path)
        if (key := caching.key_of(environ, path)) is None:
            return await self._ask_django(environ, lanes.lane_for(environ, public=False))
        environ[caching.SHELF] = self._shelf
        asked_at, edition = time.monotonic(), await self._editions.next()
        # A build that began before this reader came may be too old. The next one cannot be.
        while not (kept := self._kept(key, environ, asked_at, edition)):
            if key not in self._building:
                self._building[key] = asyncio.create_task(self._build_for_all(key, environ))
                return (await asyncio.shield(self._building[key]))[0]
            try:
                _held, shared = await asyncio.shield(self._building[key])
            except Refusal:
                shared = False
            if not shared:
                return await self._build(key, environ)
        return kept

    def _kept(self, key: Key, environ: Environ, asked_at: float, edition: object) -> Reply | None:
        if (answer := self._shelf.get(key)) and answer.stamp.serves(asked_at, edition):
            status, headers, body = answer.to(environ)
            return Reply(status, headers.items(), body)
        download = self._latest.get(key)
        if download and not download.failed and download.stamp.serves(asked_at, edition):
            return Reply(200, download.headers, download)
        return None

    async def _build_for_all(self, key: Key, environ: Environ) -> tuple[Reply, bool]:
        """This reader's reply, and whether it has left one for others, as an error does not."""
        began = time.monotonic()
        try:
            reply = await self._build(key, environ)
        finally:
            del self._building[key]
        return reply, bool(self._kept(key, environ, began, object()))

    async def _build(self, key: Key, environ: Environ) -> Reply:
        if (lane := lanes.lane_for(environ, public=True)) != lanes.DOWNLOADS:
            return await self._ask_django(environ, lane)
        if self._tables_begun + sum(each.readers > 0 for each in self._downloads) >= MOST_TABLES:
            busy = f"{MOST_TABLES} other tables are being downloaded. Try again shortly."
            raise Refusal(503, "busy", busy)
        self._tables_begun += 1
        try:
            stamp = await self._lanes[lane].run(Stamp.now)
            reply = await self._ask_django(environ, lane)
        finally:
            self._tables_begun -= 1
        if not (isinstance(reply.body, Stream) and reply.body.public and has_room()):
            return reply
        download = self._latest[key] = Download(reply.headers, reply.body, stamp)
        self._downloads.add(download)
        return Reply(200, download.headers, download)

    def _ask_django(self, environ: Environ, name: str) -> asyncio.Future[Reply]:
        lane = self._lanes[name]
        return lane.run(lanes.respond, self._application, environ, lane)
