"""The trail of every dollar in the Arena. The figures are worked out in `arena_scene`."""

import random
from decimal import Decimal

import pytest

from brier_cup.arena import portfolios
from brier_cup.arena.models import Agent, Position, Trade
from brier_cup.leaderboard.arena import accounts, statements
from tests.support import arena_scene
from tests.support.arena_scene import LATE, ONE, TWO
from tests.support.helpers import words
from tests.support.pages import pick, sheet
from tests.support.scenes import shared

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene():
    return shared(arena_scene.build)


def exact(amounts):
    return sum(Decimal(str(each)) for each in amounts)


def test_a_statement_lists_buys_sales_and_payouts(scene, client):
    address = f"/arena/portfolios/{scene.agents[0][ONE].pk}/"
    columns = "kind", "market", "price", "amount", "balance"
    assert [pick(row, *columns) for row in sheet(client, f"{address}?csv=statement")] == [
        ("start", "", "", "10000.0", "10000.0"),
        ("buy", "102", "0.4", "-1000.0", "9000.0"),
        ("payout", "102", "1.0", "2500.0", "11500.0"),
        ("buy", "101", "0.49", "-1000.0", "10500.0"),
        ("sell", "101", "0.55", "550.0", "11050.0"),
    ]
    assert (
        "Starting cash$10,000.00 Bought, with fees−$2,000.00 Sold, after fees+$550.00 "
        "Payouts+$2,500.00 Cash$11,050.00 Open positions+$600.00 Value$11,650.00"
    ) in words(client.get(address))


def test_amounts_kept_to_five_places_add_up_to_the_cent(scene, client):
    draw, agent = random.Random(1), scene.agents[1][LATE]
    bet = arena_scene.decide(agent, scene.rounds[0], "BET")
    for n in range(12):
        market = arena_scene.market(f"3{n:02}", "0.37")
        shares, paid = (Decimal(draw.randrange(10**6, 10**7)).scaleb(-5) for _ in range(2))
        held = arena_scene.buy(bet, market, n % 2, shares + 100, paid, 0.1)
        arena_scene.trade(held, "sell", -1, "0.30499", decision=bet)
    books = portfolios.load(Agent.objects.all())
    in_file = sheet(client, "/arena/?csv=statement")
    for cohort in scene.first, scene.second:
        for row in client.get(f"/api/cohorts/{cohort.pk}?statements=true").json()["agents"]:
            found, book = row["statement"], books[row["agent"]]
            cash = round(book.cash, 2)
            assert exact([row["cash"]]) == exact(line["amount"] for line in found["lines"]) == cash
            assert exact(pick(found, "start", "bought", "sold", "paid_out", "rounding")) == cash
            own = [line for line in in_file if line["agent"] == str(row["agent"])]
            assert exact(line["amount"] for line in own) == Decimal(own[-1]["balance"]) == cash
            assert exact([found["held"]]) == exact(each["value"] for each in row["positions"])
            assert exact(pick(found, "cash", "held", "held_rounding")) == round(book.value, 2)
    assert statements.portfolio(agent.pk)["statement"]["rounding"] >= 0.03
    assert "Rounding+$0.0" in words(client.get(f"/arena/portfolios/{agent.pk}/"))


def test_a_trade_made_while_a_statement_is_drawn_up_waits_for_the_next(scene):
    agent = scene.agents[1][LATE]
    before = accounts.load(Agent.objects.filter(pk=agent.pk))
    bet = arena_scene.decide(agent, scene.rounds[0], "BET")
    arena_scene.buy(bet, scene.markets["stale"], 0, 400, 100, 0.1)
    assert [line["balance"] for line in statements.of(before)[agent.pk]["lines"]] == [10_000, 8500]


def test_a_closed_position_keeps_its_shares_price_and_payout(scene, client):
    def positions(market):
        found = client.get(f"/api/markets/{market}").json()["positions"]
        return [pick(row, "status", "bought", "bought_at", "paid", "paid_out") for row in found]

    assert positions(102) == [("won", 2500, 0.4, 1000, 2500), ("lost", 1000, 0.5, 500, 0)]
    assert positions(103) == [("split", 500, 0.8, 400, 250)]
    assert "$1,000.00 2,500.00 at 40.0% – $2,500.00 Won" in words(client.get("/arena/markets/102/"))
    sale = Trade.objects.get(kind="sell")
    arena_scene.trade(sale.position, "sell", -1000, 600, decision=sale.decision)
    assert positions(101)[1] == ("sold", 2000, 0.49, 1000, None)


def test_decisions_are_found_by_position_market_and_id(scene, client):
    def found(query):
        listed = client.get(f"/api/decisions/recent?{query}").json()["decisions"]
        in_file = sheet(client, f"/arena/decisions/?csv=decisions&{query}")
        assert [str(row["id"]) for row in listed] == [row["id"] for row in in_file]
        return [pick(row, "entrant", "action") for row in listed]

    sale = Trade.objects.get(kind="sell")
    assert found(f"position={sale.position_id}") == [(ONE, "SELL"), (ONE, "BET")]
    assert found(f"decision={sale.decision_id}") == [(ONE, "SELL")]
    assert found("market=102") == [(TWO, "BET"), (ONE, "BET")]
    assert found("market=105") == []


def test_a_portfolio_shows_only_its_own_positions(scene, client):
    other = Position.objects.get(agent=scene.agents[1][LATE])
    address = f"/arena/portfolios/{scene.agents[0][ONE].pk}/?position="
    assert [client.get(f"{address}{each}").status_code for each in (other.pk, 0)] == [404, 404]
