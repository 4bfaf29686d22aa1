from collections.abc import Iterator
from contextlib import suppress

from django.conf import settings
from django.db.models import Q

from brier_cup.core.diagnosis import Finding, check
from brier_cup.core.http import ServiceError
from brier_cup.core.models import JobRun
from brier_cup.core.text import counted
from brier_cup.markets.models import PolyMarket
from brier_cup.markets.polymarket import client as polymarket
from brier_cup.markets.polymarket import wire
from brier_cup.markets.txline import client


@check
def _txline() -> Iterator[Finding]:
    if not client.configured():
        yield Finding("TXODDS_API_TOKEN is not set, so lines are ESPN's and no score is proved.")
        return
    try:
        listed = client.get_list("/fixtures/snapshot")
    except client.Forbidden as error:
        fix = "Check TXODDS_ENV, or get a new token with `brier-cup txline_setup`."
        yield Finding(f"TxLINE refuses the token: {error}.", fix)
    except ServiceError as error:
        yield Finding(f"TxLINE fails: {error}.", "Check TXODDS_API_ORIGIN and the network.")
    else:
        yield Finding(f"TxLINE ({settings.TXODDS_ENV}) lists {counted(len(listed), 'fixture')}.")


@check
def _polymarket() -> Iterator[Finding]:
    runs = JobRun.objects.filter(Q(job="sync_markets") | Q(subject="polymarket"))
    if PolyMarket.objects.exists() or runs.exists():
        yield from _ask_polymarket()
    else:
        yield Finding("The Arena has not read Polymarket yet.")
        # Until something depends on it, its failure is only a warning.
        yield from (Finding(each.text, advice=each.fix) for each in _ask_polymarket())


def _ask_polymarket() -> Iterator[Finding]:
    try:
        rows, _ = polymarket.page(limit=5)
    except ServiceError as error:
        fix = "Check POLYMARKET_GAMMA_URL and the network."
        yield Finding(f"Polymarket's catalogue fails: {error}.", fix)
        return
    tokens: list[str] = []
    for row in rows:
        with suppress(wire.Unreadable):
            tokens += wire.listing(row).tokens
    if not tokens:
        fix = "Check POLYMARKET_GAMMA_URL. If it is right, the format has changed."
        yield Finding("Polymarket's catalogue lists no market that can be read.", fix)
        return
    try:
        books = wire.books(polymarket.books(tokens))
    except ServiceError as error:
        fix = "Check POLYMARKET_CLOB_URL and the network."
        yield Finding(f"Polymarket's order books fail: {error}.", fix)
    else:
        text = f"Polymarket lists markets, and gives {counted(len(books), 'order book')} for them."
        yield Finding(text, "" if books else "Check POLYMARKET_CLOB_URL.")
