"""Following the odds stream in short runs, each of which resumes where the last one stopped."""

import json
import re
import time
from contextlib import closing
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from httpx_sse import ServerSentEvent

from brier_cup.core.claims import Claimant
from brier_cup.core.http import TICK_SECONDS, Gone, ServiceError
from brier_cup.core.jobs import Report, logged
from brier_cup.core.text import counted
from brier_cup.fixtures_app import sync
from brier_cup.markets.models import StreamPosition
from brier_cup.markets.txline import client
from brier_cup.markets.txline.odds import matched_to, take_snapshots
from brier_cup.markets.txline.quotes import Quotes

RUN_SECONDS = 40.0
MOST_FAILURES = 3
LONGEST_SILENCE = 30.0  # two heartbeats
RESUME_WITHIN = timedelta(minutes=5)  # a longer replay holds nothing that the snapshots lack


def wanted() -> bool:
    """Whether a matched match is in play or about to lock."""
    return client.configured() and matched_to(sync.watched()).exists()


def follow_stream() -> None:
    if not wanted():
        return
    with Claimant() as claimant, claimant.claim("txline:stream") as claim:
        if claim is None:
            return
        with logged("stream_odds", "txline") as report:
            until, now = time.monotonic() + RUN_SECONDS, timezone.now()
            # Matches about to lock go first, since theirs are the lines that score.
            rows = sorted(matched_to(sync.watched()), key=lambda row: row.start_time <= now)
            report.summary = f"TxLINE: followed {counted(len(rows), 'match', 'matches')}."
            take_snapshots(rows, report, until=until)
            _Reader(Quotes(rows, report), report, until).run()


class _Silent(ServiceError):
    pass


class _Reader:
    def __init__(self, quotes: Quotes, report: Report, until: float) -> None:
        self._quotes, self._report, self._until = quotes, report, until
        fresh = StreamPosition.objects.filter(reached_at__gte=timezone.now() - RESUME_WITHIN)
        position = fresh.filter(network=settings.TXODDS_ENV).first()
        self._last_id = position.last_event_id if position else ""
        self._failures = 0

    def run(self) -> None:
        began_at = self._last_id
        try:
            self._keep_reading()
        finally:
            self._quotes.store_all()
        if self._last_id != began_at:
            StreamPosition.objects.update_or_create(
                network=settings.TXODDS_ENV,
                defaults={"last_event_id": self._last_id, "reached_at": timezone.now()},
            )

    def _keep_reading(self) -> None:
        """A drop is routine. A stream that stays down ends the run, so snapshots come sooner."""
        while time.monotonic() < self._until:
            self._failures += 1  # until an event arrives
            try:
                self._read()
                problem = "it hung up without a word"
            except (client.Forbidden, Gone, _Silent) as error:
                problem, self._failures = str(error), MOST_FAILURES
            except ServiceError as error:
                problem = str(error)
            if time.monotonic() >= self._until:
                return
            if self._failures >= MOST_FAILURES:
                self._report.fail(f"TxLINE's odds stream failed: {problem}.")
                return
            self._quotes.store_due()
            time.sleep(settings.BACKOFF_SECONDS)

    def _read(self) -> None:
        next_tick, heard_at = 0.0, time.monotonic()
        with closing(client.events("/odds/stream", self._last_id)) as events:
            for event in events:
                now = time.monotonic()
                if event:
                    self._take(event)
                    heard_at = now
                if now >= self._until:
                    return
                if now - heard_at > LONGEST_SILENCE:
                    raise _Silent(f"not even a heartbeat in {LONGEST_SILENCE:g} s")
                if now >= next_tick:
                    self._quotes.store_due()
                    next_tick = now + 2 * TICK_SECONDS

    def _take(self, event: ServerSentEvent) -> None:
        self._failures = 0
        if re.fullmatch(r"[!-~]{1,100}", event.id):  # it has to go back in a header
            self._last_id = event.id
        if event.event == "heartbeat" or not event.data:
            return
        try:
            raw = json.loads(event.data)
        except (ValueError, RecursionError):
            self._report.fail("Skipped a TxLINE quote: it is not JSON.")
            return
        if self._quotes.offer(raw):
            self._quotes.store_due(raw["FixtureId"])
