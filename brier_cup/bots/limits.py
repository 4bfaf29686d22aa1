"""How much a bot may send. The count of requests is in the database, which every host shares.

A read must not wait for a writer. So while the database is locked, this process keeps the count,
and stores it with the bot's next request.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.db import OperationalError, connection, transaction
from django.db.models import Case, F, Q, Value, When

from brier_cup.bots.models import Bot
from brier_cup.core.db import database_now

LARGEST_BATCH = 500
LARGEST_BODY = 1024 * 1024
FORECASTS_PER_QUESTION = 200
REQUESTS_PER_MINUTE = 120

MINUTE = timedelta(minutes=1)
PATIENCE_MS = 10

_unstored: dict[int, list[datetime]] = {}
"""By bot, when each request came that the database has not counted."""
_turn = threading.Lock()


@contextmanager
def _impatiently() -> Iterator[None]:
    """For one statement, which fails with `OperationalError` instead of waiting for a lock."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute(f"SET LOCAL lock_timeout = {PATIENCE_MS}")
                yield
            return
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {PATIENCE_MS}")
        try:
            # No BEGIN: Django leaves a failed one's cursor open. If the thread with the write lock
            # then collects it while this connection waits for that lock, both hang for a minute.
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")


def _store(bot: Bot, now: datetime, count: int) -> bool:
    over = Q(minute_began_at=None) | Q(minute_began_at__lte=now - MINUTE)
    has_room = over | Q(requests_that_minute__lte=REQUESTS_PER_MINUTE - count)
    # One statement, so that two processes cannot both take the last place.
    stored = Bot.objects.filter(has_room, pk=bot.pk).update(
        minute_began_at=Case(When(over, then=Value(now)), default=F("minute_began_at")),
        requests_that_minute=Case(
            When(over, then=count), default=F("requests_that_minute") + count
        ),
    )
    return bool(stored)


def admit(bot: Bot) -> float:
    """Count a request and return 0, or return the seconds until there is room for one."""
    with _turn:
        now = database_now()
        began, count = Bot.objects.values_list("minute_began_at", "requests_that_minute").get(
            pk=bot.pk
        )
        held = [each for each in _unstored.get(bot.pk, ()) if each > now - MINUTE]
        if began is None or began <= now - MINUTE:
            began, count = min(held, default=now), 0
        wait = max((began + MINUTE - now).total_seconds(), 1)
        if count + len(held) >= REQUESTS_PER_MINUTE:
            return wait  # without a write, so that a flood holds up no job
        with suppress(OperationalError):
            with _impatiently():
                admitted = _store(bot, now, len(held) + 1)
            if admitted:
                _unstored.pop(bot.pk, None)
            return 0 if admitted else wait
        _unstored[bot.pk] = [*held, now]
        return 0
