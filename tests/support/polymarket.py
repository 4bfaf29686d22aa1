"""Polymarket's listings and prices, on loopback."""

import json
from datetime import UTC, datetime

import pytest

from brier_cup.core.jobs import Report
from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.markets.models import PolyMarket, Resolution
from brier_cup.markets.polymarket import catalogue, prices

NOW = datetime(2020, 1, 1, tzinfo=UTC)


class FakePolymarket(LoopbackServer):
    def __init__(self):
        super().__init__(self.answer)
        self.rows, self.books, self.clob, self.broken, self.requests = [], [], {}, {}, []

    def answer(self, request):
        self.requests.append(request)
        if broken := self.broken.get(request.path):
            return broken(request) if callable(broken) else broken
        match request.path.split("/")[1:]:
            case ["gamma", "markets", "keyset"]:
                start = int(request.query.get("after_cursor", 0))
                more = {"next_cursor": str(start + 40)} if self.rows[start + 40 :] else {}
                return Response({"markets": self.rows[start : start + 40], **more})
            case ["gamma", "markets", id] if found := [r for r in self.rows if r["id"] == id]:
                return Response(found[0])
            case ["clob", "markets", condition] if condition in self.clob:
                return Response(self.clob[condition])
            case ["clob", "books"]:
                asked = {each["token_id"] for each in request.json}
                return Response([each for each in self.books[::-1] if each["asset_id"] in asked])
        return Response({"error": "not found"}, 404)


@pytest.fixture
def poly(settings, committed_db):
    with FakePolymarket() as fake:
        settings.POLYMARKET_GAMMA_URL = f"{fake.url}/gamma"
        settings.POLYMARKET_CLOB_URL = f"{fake.url}/clob"
        yield fake


def row(id=1, **changes):
    fields = {
        "id": str(id),
        "question": f"Will it snow in town {id}?",
        "description": "By the town's gauge.",
        "conditionId": f"0x{id}",
        "outcomes": '["Yes", "No"]',
        "outcomePrices": '["0.5", "0.5"]',
        "clobTokenIds": f'["{id}0", "{id}1"]',
        "endDate": "2020-02-01T00:00:00Z",
        "volumeNum": 1000 - id,
        "active": True,
        "closed": False,
        "enableOrderBook": True,
        "acceptingOrders": True,
    }
    return {name: value for name, value in (fields | changes).items() if value is not None}


def ended(first, second, status="resolved", **changes):
    paid = json.dumps([first, second])
    return row(**{"closed": True, "umaResolutionStatus": status, "outcomePrices": paid} | changes)


def sync(poly, *rows, at=NOW):
    poly.rows, report = list(rows), Report()
    return catalogue.sync_top(report, at), report.problems


def refresh(poly, *rows):
    poly.rows, report = list(rows), Report()
    catalogue.refresh(PolyMarket.objects.order_by("pk"), report, NOW)
    return report.problems


def reprice(at):
    report = Report()
    prices.reprice(PolyMarket.objects.all(), report, at)
    return report.problems


def ranked():
    top = PolyMarket.objects.exclude(rank=None).order_by("rank")
    return [int(market.external_id) for market in top]


def payouts():
    return list(Resolution.objects.values_list("payout", flat=True))
