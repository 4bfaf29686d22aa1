"""The client against a scriptable Polymarket on loopback, with invented markets."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal as D

import pytest
from django.db import connection

from brier_cup.core.http import ServiceError
from brier_cup.demo.loopback import Response
from brier_cup.markets import diagnosis
from brier_cup.markets.models import PolyMarket, Price, Terms
from brier_cup.markets.polymarket import catalogue, prices
from tests.support.polymarket import (
    NOW,
    ended,
    payouts,
    ranked,
    refresh,
    reprice,
    row,
    sync,
)

HOUR = timedelta(hours=1)


def book(token, bids=(), asks=()):
    sides = {"bids": bids, "asks": asks}
    levels = {name: [{"price": p, "size": s} for p, s in side] for name, side in sides.items()}
    return {"asset_id": token, "last_trade_price": "0.93", **levels}


def test_it_pages_until_it_has_the_top_hundred(poly):
    assert sync(poly, row(0, active=False), *map(row, range(1, 200))) == (True, [])
    assert ranked() == list(range(1, 101))
    assert [each.query.get("after_cursor") for each in poly.requests] == [None, "40", "80"]
    assert all(each.query["closed"] == "false" for each in poly.requests)
    sync(poly, row(2), row(150))
    assert ranked() == [2, 150]
    assert PolyMarket.objects.get(external_id="1").state == "open"


def test_only_tradable_markets_are_ranked(poly):
    others = [
        {"active": False},
        {"closed": True},
        {"enableOrderBook": None},
        {"acceptingOrders": False},
        {"umaResolutionStatus": "proposed"},
        {"endDate": "2019-12-31 19:00:00+00"},
        {"endDate": None},
        {"clobTokenIds": None},
        {"version": "v3"},
    ]
    assert sync(poly, row(), *(row(n, **each) for n, each in enumerate(others, 2))) == (True, [])
    assert ranked() == [1]


def test_the_version_decides_which_tokens_count(poly):
    ids = {"positionIds": ["7", "8"]}
    sync(poly, row(1, **ids), row(2, version="v2", resolutionStatus="active", **ids))
    assert [m.tokens for m in PolyMarket.objects.order_by("rank")] == [["10", "11"], ["7", "8"]]


@pytest.mark.parametrize(
    "bad",
    [
        None,
        row(2, outcomes="[broken"),
        row(2, outcomes='["A", "B", "C"]'),
        row(2, outcomes='["Yes", "YES"]'),
        row(2, question=None),
        row(2, feeSchedule={"rate": "NaN"}),
        row(2) | {"id": "../keyset"},
    ],
)
def test_a_bad_market_spoils_only_itself(poly, bad):
    ok, problems = sync(poly, row(1), bad, row(3, question="Nul\0?", volumeNum="NaN"))
    assert (ok, len(problems), ranked()) == (True, 0, [1, 3])


@pytest.mark.parametrize(
    "reply",
    [
        Response({}, 500),
        Response(b"<html>"),
        Response([row(2)]),
        Response({"markets": []}),
        Response({"markets": [row(2), {}, {}]}),
        Response({"markets": [row(2)], "next_cursor": "again"}),
        lambda got: Response(
            {"markets": [], "next_cursor": got.query.get("after_cursor", "") + "x"}
        ),
        lambda got: Response(
            {"markets": [row(2)], "next_cursor": "x"}, 502 if "after_cursor" in got.query else 200
        ),
    ],
)
def test_a_broken_list_keeps_the_last_ranking(poly, reply):
    sync(poly, row())
    poly.broken["/gamma/markets/keyset"] = reply
    ok, problems = sync(poly)
    assert (ok, bool(problems), ranked()) == (False, True, [1])


def test_terms_are_appended_only_when_they_change(poly):
    sync(poly, row())
    sync(poly, row(volumeNum=5, description=None))
    assert Terms.objects.count() == 1
    refresh(poly, row(description="By eye."))
    refresh(poly, row(description="By eye.", endDate="2020-03-01T00:00:00Z"))
    assert Terms.objects.count() == 3
    assert PolyMarket.objects.get().terms == Terms.objects.latest("pk")


def test_fees_come_from_the_schedule(poly):
    fees = {"feeSchedule": {"rate": 0.05, "exponent": 2}, "takerBaseFee": 1000}
    sync(poly, row(1, feesEnabled=True, **fees), row(2, feesEnabled=False, **fees), row(3))
    found = PolyMarket.objects.order_by("rank").values_list("fee_rate", "fee_exponent")
    assert list(found) == [(D("0.05"), 2), (0, 1), (0, 1)]


@pytest.mark.parametrize(
    ("later", "state", "paid", "alert"),
    [
        (ended("1", "0"), "resolved", [1], False),
        (ended("0", "1", umaResolutionStatuses='["disputed"]'), "resolved", [0], False),
        (ended("0.5", "0.5"), "resolved", [0.5], False),
        (ended("0.999999", "0.000001"), "resolved", [1], False),
        (ended("0", "1", None, version="v2", resolutionStatus="resolved"), "resolved", [0], False),
        (ended("0.9995", "0.0005"), "closed", [], True),
        (ended("0", "0"), "closed", [], True),
        (ended("1", "0", None), "closed", [], True),
        (ended("1", "0", "proposed"), "closed", [], True),
        (ended("1", "0", "proposed", closed=False), "proposed", [], False),
        (ended("1", "0", "disputed", closed=False), "disputed", [], False),
        (ended("1", "0", closed=False), "halted", [], True),
        (ended("1", "0", version="v3"), "open", [], True),
        (row(), "open", [], False),
    ],
)
def test_it_resolves_only_what_is_final(poly, later, state, paid, alert):
    sync(poly, row())
    assert bool(refresh(poly, later)) == alert
    assert (PolyMarket.objects.get().state, payouts()) == (state, paid)


@pytest.mark.parametrize(
    ("winners", "half", "paid"),
    [(["10"], False, [1]), (["11"], False, [0]), ([], True, [0.5]), ([], False, [])],
)
def test_the_clob_settles_a_market_closed_without_a_status(poly, winners, half, paid):
    sync(poly, row())
    tokens = [{"token_id": token, "winner": token in winners} for token in ("11", "10")]
    poly.clob["0x1"] = {"closed": True, "is_50_50_outcome": half, "tokens": tokens}
    assert bool(refresh(poly, ended("1", "0", None))) == (not paid)
    assert payouts() == paid


def test_a_resolution_is_final_and_only_refresh_stores_it(poly):
    sync(poly, row())
    sync(poly, ended("1", "0"), row(2))
    assert payouts() == []
    assert len(refresh(poly, ended("1", "0"))) == 1  # market 2 is not found
    refresh(poly, ended("0", "1"))
    sync(poly, row(), row(2))  # a cached page
    assert (payouts(), ranked()) == ([1], [2])


@pytest.mark.parametrize(
    ("outcomes", "tokens", "stored", "paid"),
    [
        (["No", "Yes"], ["11", "10"], ["10", "11"], [0]),
        (["No", "Yes"], ["8", "7"], ["7", "8"], [0]),
        (["Snow", "None"], ["10", "11"], ["10", "11"], [1]),
        (["No", "Yes"], ["10", "11"], ["10", "11"], []),
        (["Snow", "None"], ["7", "8"], ["10", "11"], []),
    ],
)
def test_a_side_keeps_its_index(poly, outcomes, tokens, stored, paid):
    sync(poly, row())
    later = ended("1", "0", outcomes=json.dumps(outcomes), clobTokenIds=json.dumps(tokens))
    assert bool(refresh(poly, later)) == (not paid)
    market = PolyMarket.objects.get()
    assert (market.tokens, payouts()) == (stored, paid)
    assert market.state == ("resolved" if paid else "halted")


def test_books_are_matched_sorted_and_cleaned(poly, monkeypatch):
    monkeypatch.setattr(prices, "BATCH", 3)
    sync(poly, row(1), row(2))
    one, two = PolyMarket.objects.order_by("rank")
    junk = [("0", "5"), ("1", "5"), ("NaN", "5"), ("0.45", "-1"), ("0.45", "Infinity"), (None, 1)]
    poly.books = [
        book("10", [("0.3", "1"), ("0.4", "2"), *junk], [("0.6", "3"), ("0.5", "4")]),
        book("20", [("0.7", "1")], [("0.6", "1")]),
        book("21", asks=[("0.2", "9")]),
    ]
    found = prices.books([one, two])
    assert found.keys() == {(one.pk, 0), (two.pk, 1)}
    assert found[one.pk, 0].bids == ((D("0.4"), 2), (D("0.3"), 1))
    assert found[one.pk, 0].asks == ((D("0.5"), 4), (D("0.6"), 3))
    poly.broken["/clob/books"] = Response({}, 503)
    with pytest.raises(ServiceError):
        prices.books([one])


def test_without_a_price_the_last_good_one_stands(poly):
    def price():
        return PolyMarket.objects.values_list("price", "priced_at", "stale").get()

    sync(poly, row())
    reprice(NOW)
    assert price() == (None, None, True)
    poly.books = [book("10", [("0.06", "1")], [("0.07", "1")])]
    reprice(NOW)
    reprice(NOW + HOUR)
    assert price() == (D("0.065"), NOW + HOUR, False)
    poly.books = [book("10", [("0.06", "1")])]
    assert reprice(NOW + 2 * HOUR) == []
    poly.broken["/clob/books"] = Response({}, 503)
    assert reprice(NOW + 3 * HOUR)
    assert price() == (D("0.065"), NOW + HOUR, True)
    assert Price.objects.count() == 1


def test_racing_workers_store_everything_once(poly):
    def race(job):
        def work(_):
            try:
                job()
            finally:
                connection.close()

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))

    poly.books = [book("10", [("0.4", "1")], [("0.5", "1")])]
    race(lambda: sync(poly, *map(row, range(1, 6))))
    assert ranked() == [1, 2, 3, 4, 5]
    race(lambda: reprice(None))
    race(lambda: refresh(poly, ended("1", "0")))
    assert (Terms.objects.count(), Price.objects.count(), payouts()) == (5, 1, [1])


def test_doctor_checks_both_services_once_they_are_in_use(poly):
    def fix():
        [finding] = diagnosis._polymarket()
        return finding.fix

    unread, warning = diagnosis._polymarket()
    assert (unread.fix, warning.fix, bool(warning.advice)) == ("", "", True)
    sync(poly, row())
    poly.books = [book("10")]
    assert fix() == ""
    poly.broken["/clob/books"] = Response({}, 503)
    assert "POLYMARKET_CLOB_URL" in fix()
    poly.broken["/gamma/markets/keyset"] = Response({}, 503)
    assert "POLYMARKET_GAMMA_URL" in fix()


def test_a_hanging_service_is_not_waited_out_for_every_market(poly, monkeypatch):
    sync(poly, *(row(id) for id in range(1, 31)))
    poly.broken = {f"/gamma/markets/{id}": Response({}, delay=1) for id in range(1, 31)}
    poly.requests.clear()
    monkeypatch.setattr(catalogue.client, "DEADLINE_SECONDS", 0.1)
    assert "the other markets wait for the next run" in refresh(poly)[-1]
    assert len(poly.requests) < catalogue.MOST_HUNG + catalogue.AT_ONCE
