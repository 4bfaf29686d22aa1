"""Every real reply that we have, read in place and served over loopback."""

import json
from collections import Counter
from decimal import Decimal as D

import pytest

from brier_cup.core.http import ServiceError
from brier_cup.demo.loopback import Response
from brier_cup.markets.models import PolyMarket
from brier_cup.markets.polymarket import client, prices
from tests.support.factories import PolyMarketFactory
from tests.support.helpers import SHARED, capture, needs_shared
from tests.support.polymarket import NOW, payouts, ranked, refresh, reprice, row, sync

pytestmark = needs_shared

# How many markets end in each state, or with each payout for outcome 0.
MARKETS = {
    "event_match_open": {"open": 3},
    "event_match_open_2": {"open": 3},
    "event_match_resolved": {1: 1, 0: 2},
    "event_negrisk_before": {"open": 32, 0: 18, "halted": 10},
    "event_negrisk_after": {"open": 24, 0: 25, "halted": 10, "proposed": 1},
    "event_pair_before": {"open": 32, 0: 16},
    "event_pair_after": {"open": 16, 1: 7, 0: 23, "proposed": 2},
    "events_page": {"open": 2, 0: 5, "halted": 1},
    "keyset_by_volume_page1.constructed": {"open": 100},
    "keyset_by_volume_page2.constructed": {"open": 30},
    "keyset_page_trimmed": {"open": 1},
    "market_closed_no_status": {1: 1},
    "market_closed_unresolved": {"closed": 1},
    "market_closed_zero_zero": {"closed": 1},
    "market_disputed": {"disputed": 1},
    "market_open_named_outcomes": {"open": 1},
    "market_open_yes_no": {"open": 1},
    "market_proposed": {"proposed": 1},
    "market_resolved_50_50": {0.5: 1},
    "market_resolved_after_dispute": {0: 1},
    "market_resolved_legacy_decimals": {0: 1},
    "market_resolved_named_outcomes": {1: 1},
    "market_resolved_yes_no": {0: 1},
    "market_v2_open.constructed": {"open": 1},
    "market_v2_resolved.constructed": {1: 1},
    "markets_by_volume24hr": {"open": 3},
    "markets_lookup_one": {"open": 1},
    "markets_match_postponed_trimmed": {1: 1, 0: 2},
    "markets_page_100": {"open": 99, "halted": 1},
}
BOOKS = {
    "book_open_yes_no": ("market_open_yes_no", "0.0655"),
    "book_last_trade_other_side": ("markets_lookup_one", "0.065"),
    "book_negrisk": ("event_negrisk_before", "0.1065"),
}
ERRORS = {"error_404_no_book": 404, "error_422_offset": 422}
# We store our own prices, so these answer requests that we never make.
HISTORIES = ["prices_history_1h", "prices_history_1m_fidelity10"]
CLOB_MARKET, MIDPOINT = "clob_market_closed_no_status", "midpoint_open_yes_no"


def read(name):
    return capture(f"polymarket/{name}.json")


def markets(name):
    body = read(name)
    items = body if isinstance(body, list) else [body]
    return [market for item in items for market in item.get("markets", [item])]


def test_every_capture_has_an_expectation():
    files = {path.name.removesuffix(".json") for path in (SHARED / "polymarket").iterdir()}
    assert files == {*MARKETS, *BOOKS, *ERRORS, *HISTORIES, CLOB_MARKET, MIDPOINT}


@pytest.mark.parametrize("name", MARKETS)
def test_markets_are_read(poly, name):
    rows, clob = markets(name), read(CLOB_MARKET)
    poly.clob[clob["condition_id"]] = clob
    for each in rows:
        labels = json.loads(each["outcomes"])
        PolyMarketFactory(external_id=each["id"], outcomes=labels, tokens=[], synced_at=NOW)
    problems = refresh(poly, *rows)
    states = PolyMarket.objects.exclude(state="resolved").values_list("state", flat=True)
    assert Counter([*states, *payouts()]) == MARKETS[name]
    assert len(problems) == MARKETS[name].get("closed", 0)
    for each, market in zip(rows, PolyMarket.objects.order_by("pk"), strict=True):
        v2 = each.get("version") == "v2"
        tokens = each["positionIds"] if v2 else json.loads(each.get("clobTokenIds", "[]"))
        assert market.tokens == tokens
        assert market.terms.rules == each.get("description", "").strip()
        assert float(market.fee_rate) == each.get("feeSchedule", {}).get("rate", 0)


def test_the_pages_give_the_top_hundred(poly):
    first, second = (read(f"keyset_by_volume_page{n}.constructed") for n in (1, 2))
    first["markets"][0]["active"] = False
    pages = {None: first, first["next_cursor"]: second}
    poly.broken["/gamma/markets/keyset"] = lambda got: Response(
        pages[got.query.get("after_cursor")]
    )
    assert sync(poly) == (True, [])
    rows = sorted(first["markets"][1:] + second["markets"], key=lambda each: -each["volumeNum"])
    assert ranked() == [int(each["id"]) for each in rows[:100]]


def test_markets_seen_open_settle_later(poly):
    sync(poly, *markets("event_pair_before"))
    assert refresh(poly, *markets("event_pair_after")) == []
    assert Counter(payouts()) == {1: 7, 0: 7}


@pytest.mark.parametrize("name", BOOKS)
def test_a_book_gives_its_midpoint(poly, name):
    listing, mid = BOOKS[name]
    sync(poly, *markets(listing))
    poly.books = [read(name)]
    assert reprice(NOW) == []
    assert PolyMarket.objects.get(stale=False).price == D(mid)


def test_our_midpoint_is_the_clobs():
    assert read(MIDPOINT) == {"mid": BOOKS["book_open_yes_no"][1]}


@pytest.mark.parametrize("name", [*ERRORS, *HISTORIES])
def test_other_replies_are_never_taken_for_markets_or_books(poly, name):
    sync(poly, row())
    reply = Response(read(name), ERRORS.get(name, 200))
    poly.broken = {"/gamma/markets/keyset": reply, "/clob/books": reply}
    with pytest.raises(ServiceError):
        client.page()
    with pytest.raises(ServiceError):
        prices.books(PolyMarket.objects.all())
