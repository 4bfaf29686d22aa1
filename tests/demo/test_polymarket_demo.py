"""The demo's markets, read by the real client."""

from datetime import UTC, datetime, timedelta
from statistics import mean

from brier_cup.core.jobs import Report
from brier_cup.demo import polymarket
from brier_cup.demo import polymarket_markets as world
from brier_cup.demo.loopback import LoopbackServer
from brier_cup.markets.models import PolyMarket, Resolution, Terms
from brier_cup.markets.polymarket import catalogue, prices

OPENED = datetime(2026, 6, 3, 12, tzinfo=UTC)


def test_five_weeks_show_every_quirk(settings, db):
    now, report, seen = OPENED, Report(), set()
    with LoopbackServer(lambda request: polymarket.respond(request, OPENED, now)) as server:
        settings.POLYMARKET_GAMMA_URL = f"{server.url}/gamma"
        settings.POLYMARKET_CLOB_URL = f"{server.url}/clob"
        for day in range(-35, 1, 5):
            now = OPENED + timedelta(days=day)
            assert catalogue.sync_top(report, now)
            catalogue.refresh(PolyMarket.objects.filter(rank=None), report, now)
            prices.reprice(PolyMarket.objects.all(), report, now)
            top = PolyMarket.objects.exclude(rank=None)
            assert len(top) == 24
            seen |= set(PolyMarket.objects.values_list("state", "stale"))
        books = prices.books(top)
    assert report.problems == []
    assert {("disputed", False), ("open", True)} <= seen
    assert {each.payout for each in Resolution.objects.all()} == {0, 0.5, 1}
    assert Resolution.objects.count() > 30
    assert Terms.objects.count() == PolyMarket.objects.count()
    assert len({market.event_id for market in top}) == 22
    assert min(sum(size for _, size in book.asks) for book in books.values()) < 300
    for market in top.filter(stale=False):
        assert books[market.pk, 0].mid + books[market.pk, 1].mid == 1
        assert (
            abs(polymarket.true_chance(market.external_id, now, OPENED) - float(market.price))
            < 0.07
        )


def test_markets_never_run_out_and_keep_moving():
    for day in (-35, 0, 400.3, 4000):
        live = [m for m in world.listed(day, closed=False) if day < m.ends and not m.placeholder]
        assert len(live) == 24
        assert all(7 <= round(m.ends - m.starts) <= 28 and world.Market.by_id(m.id) for m in live)
        moves = [abs(m.price(day + 1 / 1440) - m.price(day)) for m in live]
        assert 0.0005 < mean(moves) < 0.01


def test_true_chances_are_calibrated():
    markets = [world.Market(0, turn) for turn in range(2000)]
    pairs = [(m.chance((m.starts + m.ends) / 2), m.payout) for m in markets]
    for half in ([p for p in pairs if p[0] < 0.5], [p for p in pairs if p[0] >= 0.5]):
        assert abs(mean(chance - paid for chance, paid in half)) < 0.04
