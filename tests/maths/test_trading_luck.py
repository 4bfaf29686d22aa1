"""The range of P/L that a trader's own bets would give with no skill."""

import random
from decimal import Decimal

import pytest

from brier_cup.maths.luck import exposure, trading_range
from brier_cup.maths.portfolio import Holding, Worth


def bet(market, price, now, *, side=0, shares=1000, fee=0):
    """`price` is what this side cost, and `now` what the first outcome is worth."""
    held, fee = Holding(market, market, side), Decimal(fee)
    cash = -shares * Decimal(str(price)) - fee
    held.trade(Decimal(shares), cash)
    held.turnover = held.turnover.after("buy", Decimal(shares), cash, fee)
    return exposure(held.valued(Worth(Decimal(str(now)), False, None)))


def ends(*bets):
    found = trading_range(bets)
    return pytest.approx((found.low, found.high))


def test_by_hand():
    assert trading_range([]) is None
    assert ends(bet(1, 0.6, 1)) == (-600, 400)
    assert ends(bet(1, 0.6, 1, side=1, fee=10)) == (-610, 390)
    assert ends(bet(1, 0.2, 0.6, shares=100)) == (-10, 40)
    assert ends(bet(1, 0.5, 0.5, fee=3)) == (-3, -3)


def test_positions_in_one_market_are_one_bet():
    assert ends(*[bet(1, 0.5, 1)] * 10) == (-5000, 5000)
    assert ends(bet(1, 0.5, 1), bet(1, 0.5, 1, side=1)) == (0, 0)
    assert trading_range(bet(n, 0.5, 1) for n in range(10)).high < 5000


@pytest.mark.parametrize("way", [1, 0.3], ids=["resolved", "still open"])
def test_about_one_unskilled_trader_in_ten_falls_outside(way):
    draw = random.Random(1)

    def outside():
        bets = []
        for market in range(30):
            price, side = draw.uniform(0.1, 0.9), draw.randrange(2)
            now = price + way * ((draw.random() < price) - price)
            bets.append(bet(market, 1 - price if side else price, now, side=side, fee=5))
        found = trading_range(bets)
        return not found.low <= found.actual <= found.high

    assert 0.06 < sum(outside() for _ in range(400)) / 400 < 0.14
