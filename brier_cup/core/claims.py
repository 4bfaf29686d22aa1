"""Short leases on work, so that racing jobs do it once and a dead job soon frees it."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Self

from django.conf import settings
from django.db import Error, connection

from brier_cup.core.db import database_now, in_turn
from brier_cup.core.models import Claim

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=settings.LEASE_SECONDS)

_TAKE_IF_FREE = (
    "INSERT INTO core_claim (key, holder, expires_at) VALUES (%s, %s, %s) "
    "ON CONFLICT (key) DO NOTHING RETURNING id"
)


class Claimant:
    """Takes claims, from any thread, and renews them for as long as it is open."""

    def __init__(self) -> None:
        self._id = uuid.uuid4()
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._renew, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()

    @contextmanager
    def claim(self, key: str, *, wait: float = 0) -> Iterator[Claim | None]:
        """Yields None when someone else still has the work after `wait` seconds."""
        until = time.monotonic() + wait
        while (claim := self.take(key)) is None and time.monotonic() < until:
            time.sleep(0.25)
        try:
            yield claim
        finally:
            if claim:
                self.release(claim)

    def release(self, claim: Claim) -> None:
        Claim(pk=claim.pk).delete()  # one that took over from ours has another id

    def take(self, key: str) -> Claim | None:
        """None when someone else has the work. Nearly always nobody has, which one insert finds."""
        claim = Claim(key=key, holder=self._id, expires_at=database_now() + LEASE)
        stored = Claim._meta.get_field("holder").get_db_prep_value(claim.holder, connection)
        with connection.cursor() as cursor:
            until = connection.ops.adapt_datetimefield_value(claim.expires_at)
            cursor.execute(_TAKE_IF_FREE, [key, stored, until])
            inserted = cursor.fetchall()
        if not inserted:
            return self._take_over(key)
        claim.pk = inserted[0][0]
        return claim

    def _take_over(self, key: str) -> Claim | None:
        with in_turn(key):
            now = database_now()
            Claim.objects.filter(key=key, expires_at__lte=now).delete()
            claim, ours = Claim.objects.get_or_create(
                key=key, defaults={"holder": self._id, "expires_at": now + LEASE}
            )
        return claim if ours else None

    def _renew(self) -> None:
        while not self._closed.wait(LEASE.total_seconds() / 4):
            try:
                Claim.objects.filter(holder=self._id).update(expires_at=database_now() + LEASE)
            except Error as error:
                logger.warning("Could not renew claims: %s", error)
            finally:
                connection.close()
