"""Whether a server is running, for the commands that must have the database to themselves."""

import uuid
from functools import cache
from pathlib import Path

from django.conf import settings
from django.db import connection
from filelock import BaseFileLock, FileLock, Timeout

from brier_cup.core.errors import Refused

_NAME = f"{uuid.uuid4()}.lock"  # containers that share a folder also share process ids


def _folder() -> Path:
    return Path(settings.DATA_DIR) / "running"


@cache
def _hold() -> BaseFileLock:
    lock = FileLock(_folder() / _NAME, thread_local=False)
    lock.acquire()
    return lock


def announce(**_: object) -> None:
    """Lasts until this process ends, however it ends."""
    _hold()


def others_here() -> int:
    """How many servers run on this data folder. It clears away what dead ones left."""
    running = 0
    for file in _folder().glob("*.lock"):
        try:
            if file.name != _NAME:
                with FileLock(file, blocking=False):
                    file.unlink(missing_ok=True)
        except Timeout:
            running += 1
    return running


def _others_connected() -> bool:
    if connection.vendor != "postgresql":
        return False
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
            "AND application_name = current_setting('application_name') "
            "AND pid <> pg_backend_pid()"
        )
        return bool(cursor.fetchone())


def require_solitude() -> None:
    if others_here() or _others_connected():
        raise Refused(
            "Brier Cup is using this database. Stop `serve` and its workers on every host first."
        )
