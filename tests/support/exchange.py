"""Polymarket's order books, on loopback."""

import json
from decimal import Decimal as D

from brier_cup.demo.loopback import LoopbackServer, Response
from tests.support.helpers import in_hours

DOWN = Response({"error": {"code": 503, "message": "down"}}, 503)
DEEP = 10**6


class Exchange(LoopbackServer):
    def __init__(self):
        super().__init__(self.answer)
        self.markets, self.books, self.down, self.requests = {}, {}, set(), 0

    def add(self, id, *, rate=0, **fields):
        self.markets[id] = {
            "id": id,
            "question": f"Will {id} happen?",
            "description": f"Rules of {id}.",
            "outcomes": '["Yes", "No"]',
            "clobTokenIds": json.dumps([f"{id}0", f"{id}1"]),
            "endDate": in_hours(5000).isoformat(),
            "volumeNum": 1000 - int(id),
            "feeSchedule": {"rate": rate, "exponent": 1},
            **dict.fromkeys(["active", "enableOrderBook", "acceptingOrders"], True),
            **fields,
        }
        self.quote(id, [("0.4", DEEP)], [("0.5", DEEP)])

    def quote(self, id, bids, asks):
        def side(levels, mirror=False):
            return [{"price": str(1 - D(p) if mirror else p), "size": str(n)} for p, n in levels]

        first, second = json.loads(self.markets[id]["clobTokenIds"])
        self.books[first] = {"bids": side(bids), "asks": side(asks)}
        self.books[second] = {"bids": side(asks, True), "asks": side(bids, True)}

    def resolve(self, id, payout):
        paid = json.dumps([str(payout), str(1 - payout)])
        self.markets[id].update(closed=True, umaResolutionStatus="resolved", outcomePrices=paid)

    def answer(self, request):
        self.requests += 1
        _, service, *_, last = request.path.split("/")
        if service in self.down:
            return DOWN
        if last == "books":
            asked = {each["token_id"] for each in request.json} & self.books.keys()
            return Response([{"asset_id": token, **self.books[token]} for token in asked])
        if last == "keyset":
            return Response({"markets": [m for m in self.markets.values() if not m.get("closed")]})
        return Response(self.markets[last]) if last in self.markets else Response({}, 404)
