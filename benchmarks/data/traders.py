"""One agent's decisions and trades, filled and booked by the product's own maths."""

from dataclasses import asdict
from decimal import Decimal

from benchmarks.data.exchange import Exchange, Market
from brier_cup.arena import prompts, reference
from brier_cup.arena.models import Agent, Decision, Execution, Position, Trade
from brier_cup.arena.replies import SHAPES, Choice, Order
from brier_cup.forecasts.models import Entrant, Purpose
from brier_cup.maths import trading
from brier_cup.maths.portfolio import Holding, Portfolio, for_side

RULES, HALF_SPREAD, DEPTH = trading.Rules(), Decimal("0.005"), Decimal(1_000_000)


class Trader:
    def __init__(self, exchange: Exchange, cohort: int, entrant: Entrant) -> None:
        self.exchange, self.scene, self.entrant = exchange, exchange.scene, entrant
        self.pk = self.scene.add(Agent, cohort=cohort, entrant=entrant.pk)
        self.portfolio = Portfolio()
        self.holdings: dict[tuple[int, int], Holding] = {}

    def held(self) -> list[tuple[Holding, Market]]:
        return [(each, self.exchange.markets[each.market]) for each in self.portfolio.open]

    def decide(self, round: int, preamble: str, listed: list[Market], tick: int) -> None:
        for holding, market in self.held():
            holding.price = for_side(market.price(tick), holding.side)
        if self.entrant.kind == Entrant.Kind.REFERENCE:
            priced = [(each.row, each.price(tick)) for each in listed]
            seed = f"{self.pk}:{round}"
            choice = reference.choose(self.entrant.slug, priced, self.portfolio, RULES, seed)
            call = None
        else:
            choice = self._choose(listed)
            call = self._call(choice, round, preamble)
        at = self.exchange.time(tick)
        decision = self.scene.add(
            Decision, agent=self.pk, round=round, call=call, supplied_at=at, **asdict(choice)
        )
        by_id = {each.row.external_id: each for each in listed}
        for order in choice.orders:
            if choice.action == "BET":
                self._buy(decision, by_id[order["market_id"]], order, tick)
            else:
                self._sell(decision, order, tick)
        self.scene.add(Execution, decision=decision, refusals=[])

    def collect(self, until: int) -> None:
        """Be paid for the markets that end by then."""
        for holding, market in sorted(self.held(), key=lambda each: each[1].ends):
            if market.ends <= until:
                cash = trading.floor(holding.shares * for_side(market.payout, holding.side))
                fill = trading.Fill(-holding.shares, cash, Decimal(0), False, ())
                self._book(holding, fill, market.ends, kind="payout")

    def _choose(self, listed: list[Market]) -> Choice:
        dice, reasoning = self.scene.dice, self.scene.prose.about(700)
        luck, cash, held = dice.random(), self.portfolio.cash, self.portfolio.open
        if luck < 0.15 and held:
            sells = [
                {"position_id": str(each.id), "percentage": dice.choice(("50", "100"))}
                for each in dice.sample(held, min(2, len(held)))
            ]
            return Choice("SELL", sells, reasoning)
        if luck > 0.9 or cash < 2000:
            return Choice("HOLD", [], reasoning)
        bets = [
            {
                "market_id": each.row.external_id,
                "side": dice.choice(each.row.outcomes),
                "amount": str(int(cash * dice.randint(3, 10) / 100)),
            }
            for each in dice.sample(listed, min(dice.randint(2, 6), len(listed)))
        ]
        return Choice("BET", bets, reasoning)

    def _call(self, choice: Choice, round: int, preamble: str) -> int:
        rows = {market.row.pk: market.row for _, market in self.held()}
        prompt = self.scene.prompt(prompts.for_agent(self.portfolio, rows, RULES), preamble)
        orders = {SHAPES[choice.action][0]: choice.orders} if choice.orders else {}
        answer = {"action": choice.action, **orders, "reasoning": choice.reasoning}
        errand = Decision.errand(self.pk, round)
        return self.scene.call(self.entrant, Purpose.DECISION, errand, prompt, answer)

    def _buy(self, decision: int, market: Market, order: Order, tick: int) -> None:
        pk, side = market.row.pk, market.row.outcomes.index(order["side"])
        if (pk, side) not in self.holdings:
            position = self.scene.add(Position, agent=self.pk, market=pk, side=side)
            self.holdings[pk, side] = Holding(position, pk, side)
        ask, amount = for_side(market.price(tick), side) + HALF_SPREAD, Decimal(order["amount"])
        fill = trading.buy([(ask, DEPTH)], amount, trading.Fee(market.row.fee_rate))
        about = {"decision": decision, "kind": "buy"}
        confidence = float(amount / RULES.most_bet(self.portfolio.cash))
        self._book(self.holdings[pk, side], fill, tick, confidence=confidence, **about)

    def _sell(self, decision: int, order: Order, tick: int) -> None:
        holding = self.portfolio.holdings[int(order["position_id"])]
        market = self.exchange.markets[holding.market]
        bid = for_side(market.price(tick), holding.side) - HALF_SPREAD
        shares = holding.shares * int(order["percentage"]) / 100
        fill = trading.sell([(bid, DEPTH)], shares, trading.Fee(market.row.fee_rate))
        self._book(holding, fill, tick, decision=decision, kind="sell")

    def _book(self, holding: Holding, fill: trading.Fill, tick: int, **about: object) -> None:
        self.portfolio.trade(holding, fill.shares, fill.cash)
        self.scene.add(
            Trade,
            position=holding.id,
            shares=fill.shares,
            cash=fill.cash,
            fee=fill.fee,
            partial=fill.partial,
            supplied_at=self.exchange.time(tick),
            **about,
        )
