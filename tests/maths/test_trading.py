from decimal import Decimal as D
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from brier_cup.maths.trading import STEP, Fee, Rules, buy, sell

SPORTS = Fee(D("0.05"))


def levels(*pairs):
    return tuple((D(price), D(size)) for price, size in pairs)


def test_polymarkets_worked_example():
    fill = buy(levels(("0.5", 1000)), D("51.25"), SPORTS)
    assert (fill.shares, fill.cash, fill.fee, fill.partial) == (100, D("-51.25"), D("1.25"), False)
    assert fill.left == levels(("0.5", 900))


def test_a_buy_pays_each_levels_own_price_and_fee():
    fill = buy(levels(("0.5", 100), ("0.8", 500)), D("51.25") + D("80.80"), SPORTS)
    assert (fill.shares, fill.fee) == (200, D("2.05"))


def test_a_thin_book_fills_in_part():
    fill = buy(levels(("0.5", 100)), D(500), SPORTS)
    assert (fill.shares, fill.cash, fill.partial, fill.left) == (100, D("-51.25"), True, ())
    fill = sell(levels(("0.5", 100)), D(500), SPORTS)
    assert (fill.shares, fill.cash, fill.partial, fill.left) == (-100, D("48.75"), True, ())


def test_taking_exactly_the_whole_book_is_not_partial():
    book = levels(("0.5", 100))
    assert not buy(book, D(50), Fee()).partial
    assert not sell(book, D(100), Fee()).partial


def test_an_empty_book_moves_nothing():
    for fill in buy((), D(100), SPORTS), sell((), D(100), SPORTS):
        assert (fill.shares, fill.cash, fill.fee) == (0, 0, 0)


def test_the_fee_follows_its_exponent_and_never_exceeds_a_sale():
    assert Fee(D("0.25"), D(2)).per_share(D("0.5")) == D("0.015625")
    assert sell(levels(("0.01", 100)), D(100), Fee(D("0.5"), D(0))).cash == 0


def test_rules_survive_being_stored_as_text():
    stored = {"starting_cash": "10000", "least_bet": "50", "most_bet_share": "0.25"}
    assert Rules().as_text() == stored
    assert Rules.read(stored) == Rules()


books = st.lists(
    st.tuples(st.decimals("0.001", "0.999", places=3), st.decimals("0.01", 5000, places=2)),
    max_size=6,
).map(sorted)


@given(books, st.decimals(50, 2500, places=7), st.decimals(0, "0.07", places=2))
def test_a_buy_costs_what_it_took_and_a_round_trip_never_gains(asks, amount, rate):
    fill = buy(asks, amount, Fee(rate))
    owed, left = Fraction(0), Fraction(fill.shares)
    for price, size in asks:
        p, taken = Fraction(price), min(left, Fraction(size))
        owed, left = owed + taken * (p + Fraction(rate) * p * (1 - p)), left - taken
    assert 0 <= Fraction(-fill.cash) - owed < STEP
    assert -fill.cash <= amount
    assert fill.partial or amount + fill.cash < 3 * STEP
    assert sum(size for _, size in asks) - sum(size for _, size in fill.left) == fill.shares
    assert sell(asks[:1], fill.shares, Fee(rate)).cash <= -fill.cash
