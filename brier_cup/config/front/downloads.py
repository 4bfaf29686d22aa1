"""A long table, made once for everyone who is downloading it, and no faster than the fastest."""

import asyncio
import os
import shutil
import weakref
from collections.abc import AsyncGenerator, Iterable
from tempfile import TemporaryFile, gettempdir
from typing import IO

from brier_cup.config.front.lanes import Stream
from brier_cup.config.front.wire import PIECE
from brier_cup.core.disk import LEAST_FREE
from brier_cup.leaderboard.caching import Stamp


def has_room() -> bool:
    """Without it, each reader's table is made for that reader alone, and needs no file."""
    try:
        return shutil.disk_usage(gettempdir()).free >= LEAST_FREE
    except OSError:  # no temporary folder can be written
        return False


def _discard(stream: Stream, file: IO[bytes]) -> None:
    stream.close()
    file.close()


class Download:
    """It lasts as long as a reader holds it."""

    def __init__(self, headers: Iterable[tuple[str, str]], stream: Stream, stamp: Stamp) -> None:
        self.headers, self.stamp, self._stream = headers, stamp, stream
        self.readers, self.failed = 0, False
        self._file = TemporaryFile()  # noqa: SIM115
        self._size, self._whole = 0, False
        self._turn = asyncio.Lock()
        weakref.finalize(self, _discard, stream, self._file).atexit = False

    async def _reach(self, offset: int) -> None:
        async with self._turn:
            if offset < self._size or self._whole:
                return
            if self.failed:
                raise RuntimeError("The table could not be finished.")
            try:
                piece = await self._stream.next()
                self._file.write(piece)
                self._file.flush()
            except BaseException:
                self.failed = True  # or the next reader would get a table with a hole, or no end
                raise
            self._size, self._whole = self._size + len(piece), not piece

    async def pieces(self) -> AsyncGenerator[bytes, None]:
        sent = 0
        self.readers += 1
        try:
            while sent < self._size or not self._whole:
                if sent == self._size:
                    await self._reach(sent)
                else:
                    piece = os.pread(self._file.fileno(), min(PIECE, self._size - sent), sent)
                    sent += len(piece)
                    yield piece
        finally:
            self.readers -= 1
