"""Every word that Polymarket has for a final result, and words that it may add."""

import pytest

from tests.support.polymarket import ended, payouts, refresh, row, sync


@pytest.mark.parametrize(
    ("later", "paid", "alert"),
    [
        (ended("1", "0", "settled"), [1], False),
        (ended("0.5", "0.5", "settled"), [0.5], False),
        (ended("0", "1", "Resolved"), [0], False),
        (ended("0", "1", None, version="v2", resolutionStatus="SETTLED"), [0], False),
        (ended("1", "0", "settled", version="v2", resolutionStatus="active"), [], True),
        (ended("0.9995", "0.0005", "settled"), [], True),
        (ended("1", "0", "requested", closed=False), [], False),
    ],
)
def test_settled_pays_as_resolved_does(poly, later, paid, alert):
    sync(poly, row())
    assert (bool(refresh(poly, later)), payouts()) == (alert, paid)


@pytest.mark.parametrize("status", ["settled", "finalised"])
def test_a_market_that_may_have_ended_is_not_left_in_silence(poly, status):
    sync(poly, row())
    later = ended("1", "0", status, closed=False)
    [problem] = refresh(poly, later)
    assert (status in problem, payouts()) == (True, [])
    tokens = [{"token_id": "10", "winner": True}, {"token_id": "11", "winner": False}]
    poly.clob["0x1"] = {"closed": True, "tokens": tokens}
    assert (refresh(poly, later), payouts()) == ([], [1])
