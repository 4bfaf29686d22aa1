"""The periodic sync: fixtures, matching, and a snapshot of each line that is wanted soon."""

import time
from datetime import timedelta
from math import inf

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from brier_cup.core.claims import Claimant
from brier_cup.core.http import Gone, ServiceError
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted
from brier_cup.fixtures_app import sync
from brier_cup.fixtures_app.models import Fixture, Status
from brier_cup.markets.models import TxFixture
from brier_cup.markets.txline import client, fixtures, wire
from brier_cup.markets.txline.quotes import Quotes

LEAST_AHEAD = timedelta(days=1)
MOST_SILENCES = 3


def matched_to(matches: QuerySet[Fixture]) -> QuerySet[TxFixture]:
    rows = TxFixture.objects.filter(network=settings.TXODDS_ENV, question__current_for__in=matches)
    return rows.select_related("question").order_by("start_time", "txline_id")


def _priced_soon() -> list[TxFixture]:
    now = timezone.now()
    matches = sync.watched()
    for competition in sync.followed():
        ahead = now + max(competition.window, LEAST_AHEAD)
        matches |= competition.fixtures.filter(status=Status.SCHEDULED, kickoff__range=(now, ahead))
    return list(matched_to(matches))


def take_snapshots(rows: list[TxFixture], report: Report, *, until: float = inf) -> None:
    """`until` is on the monotonic clock."""
    quotes, silences = Quotes(rows, report), 0
    absent = []
    for row in rows:
        # In an outage every request would wait out its deadline.
        if silences == MOST_SILENCES or time.monotonic() >= until:
            return
        try:
            # Without asOf, TxLINE looks only at the current five minutes.
            as_of = {"asOf": wire.milliseconds(timezone.now())}
            records = client.get_list(f"/odds/snapshot/{row.txline_id}", as_of)
        except client.NotFound:
            absent.append(row)  # not priced yet
            continue
        except ServiceError as error:
            report.fail(f"TxLINE gave no odds for {row}: {error}.")
            silences += not isinstance(error, client.BadReply)
            continue
        for raw in records:
            quotes.offer(raw)
        quotes.store_all()
    if len(absent) == len(rows) and any(_is_on_sale(row) for row in absent):
        evidence = "HTTP 404 for every match, even one that it has priced"
        report.fail(f"TxLINE gave no odds: {Gone(client.endpoint('/odds/snapshot'), evidence)}.")


def _is_on_sale(row: TxFixture) -> bool:
    return row.quoted_at is not None and row.start_time > timezone.now()


def sync_txline(progress: Progress = quietly) -> Report:
    if not client.configured():
        return Report()
    wait = sync.patience(progress)
    with Claimant() as claimant, claimant.claim("txline:sync", wait=wait) as claim:
        if claim is None:
            return Report(problems=["TxLINE: another sync is still running."])
        with logged("sync_odds", "txline", progress) as report:
            fixtures.refresh(report)
            rows = _priced_soon()
            progress(f"TxLINE: asking for the odds of {counted(len(rows), 'match', 'matches')}")
            take_snapshots(rows, report)
            listed = fixtures.recent()
            matched = listed.exclude(question=None).count()
            report.summary = f"TxLINE: matched {matched:,} of {counted(listed.count(), 'fixture')}."
    return report
