"""How much room is left, and telling a full disk from other faults."""

import errno
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import Error, connection

from brier_cup.core import backups

MB = 1024 * 1024
NONE_FREE, LEAST_FREE, COMFORTABLY_FREE = MB, 100 * MB, 1024 * MB
REMEDY = "Free some space, or lower BACKUPS_KEPT."
FULL = "The server's disk is full, so nothing can be stored until the operator frees some space."
REFUSAL_LASTS_SECONDS = 120  # the jobs write every minute, so one that lasts is met again

POSTGRESQL_DISK_FULL = "53100"


@dataclass(frozen=True)
class Room:
    free: int
    backup: int
    """The largest one's size, which the next will need again."""

    @property
    def is_short(self) -> bool:
        return self.free < LEAST_FREE + self.backup

    @property
    def is_low(self) -> bool:
        return self.free < COMFORTABLY_FREE + self.backup

    @property
    def warning(self) -> str:
        if not self.is_low:
            return ""
        state = "nearly full" if self.is_short else "filling up"
        return f"The disk is {state}: {self.free // MB:,} MB is free."


def _free() -> int:
    """Of the data folder's disk or SQLite's, whichever has less. PostgreSQL does not tell."""
    folders = [Path(settings.DATA_DIR)]
    if connection.vendor == "sqlite":
        folders.append(Path(connection.settings_dict["NAME"]).parent)
    return min(shutil.disk_usage(each).free for each in folders if each.exists())


def room() -> Room:
    sizes = [0]
    for file in backups.stored():
        with suppress(FileNotFoundError):  # pruned just now
            sizes.append(file.stat().st_size)
    return Room(_free(), max(sizes))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The rollback that follows a refused write often fails with an error of its own."""
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _says_full(error: BaseException) -> bool:
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        # With no room for the files beside the database, it cannot even be read.
        vague = code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        return code == sqlite3.SQLITE_FULL or (vague and _free() < NONE_FREE)
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return getattr(error, "sqlstate", None) == POSTGRESQL_DISK_FULL


def _last_refusal() -> Path:
    return Path(settings.DATA_DIR) / "disk-was-full"


def explains(error: BaseException | None) -> bool:
    """Was a full disk the cause? If it was the database's, `database_is_full` then knows."""
    causes = list(_causes(error))
    full = any(map(_says_full, causes))
    if full and any(isinstance(each, Error) for each in causes):
        with suppress(OSError):
            _last_refusal().touch()
    return full


def database_is_full() -> bool:
    """It has just refused a write from this data folder's processes, or surely would."""
    with suppress(OSError):
        if 0 <= time.time() - _last_refusal().stat().st_mtime < REFUSAL_LASTS_SECONDS:
            return True
    return connection.vendor == "sqlite" and _free() < NONE_FREE
