"""Each trade against its order and its cohort's rules, and each payout against its resolution.

Order books are not sealed, so a fill's price can only be held between 0 and 1.
"""

from collections import Counter, defaultdict
from decimal import Decimal
from math import isclose

from brier_cup.maths.portfolio import ZERO, for_side
from brier_cup.maths.trading import Rules, floor
from brier_cup.sealed.contents import Contents, decimal
from brier_cup.sealed.failure import Failed, blaming
from brier_cup.sealed.reading import Row
from brier_cup.sealed.seals import Fact

ROUNDING = Decimal("0.0001")
"""A fill rounds to five places, more than once."""


def check_arena(contents: Contents) -> None:
    ledger = _Ledger(contents)
    for trade in contents.in_order("trade"):
        with blaming(trade.place):
            ledger.take(trade)
    for decision, orders in ledger.unfilled.items():
        if orders:
            place = contents.facts["decision"][decision].place
            raise Failed(place, "one of its orders was neither filled nor refused")
    holding = {
        contents.referred(contents.facts["position"][id], "agent").body["cohort"]
        for id, shares in ledger.shares.items()
        if shares
    }
    for completion in contents.in_order("completion"):
        if contents.referred(completion, "cohort").id in holding:
            raise Failed(completion.place, "the cohort still holds a position")


def _unrefused(contents: Contents) -> dict[int, list[Row]]:
    """By decision that was carried out, the orders that must each have made one trade."""
    decided = set()
    for decision in contents.in_order("decision"):
        turn = contents.referred(decision, "agent").id, contents.referred(decision, "round").id
        if turn in decided:
            raise Failed(decision.place, "an agent decides once in a round")
        decided.add(turn)

    found: dict[int, list[Row]] = {}
    for execution in contents.in_order("execution"):
        with blaming(execution.place):
            decision = contents.referred(execution, "decision")
            if decision.id in found:
                raise Failed(execution.place, "a decision is carried out once")
            refused = Counter(
                frozenset(each["order"].items()) for each in execution.body["refusals"]
            )
            left = []
            for order in reversed(decision.body["orders"]):  # of two alike, the later is refused
                if refused[key := frozenset(order.items())]:
                    refused[key] -= 1
                else:
                    left.append(order)
            if refused.total():
                raise Failed(execution.place, "it refuses an order that was never given")
            found[decision.id] = left[::-1]
    return found


class _Ledger:
    def __init__(self, contents: Contents) -> None:
        self._contents, self._payouts = contents, contents.payouts()
        self.unfilled = _unrefused(contents)
        self.shares: defaultdict[int, Decimal] = defaultdict(Decimal)
        """By position."""
        self._flow: defaultdict[int, Decimal] = defaultdict(Decimal)
        self._labels: defaultdict[tuple[int, int], set[str]] = defaultdict(set)
        for terms in contents.in_order("terms"):
            with blaming(terms.place):
                for side, label in enumerate(terms.body["outcomes"]):
                    self._labels[terms.body["market"], side].add(_folded(label))

    def take(self, trade: Fact) -> None:
        position, kind = self._contents.referred(trade, "position"), trade.body["kind"]
        shares, cash, fee = (decimal(trade.body[name]) for name in ("shares", "cash", "fee"))
        check = {"buy": self._buy, "sell": self._sell, "payout": self._payout}.get(kind)
        way = 1 if kind == "buy" else -1
        if check is None or shares * way <= 0 or cash * way > 0 or fee < 0:
            raise ValueError(f"shares, cash and fee do not move as in a {kind}")
        if not -ROUNDING <= -way * (cash + fee) <= abs(shares) + ROUNDING:
            raise ValueError("a share's price is from 0 to 1")
        check(trade, position, shares, cash)
        self.shares[position.id] += shares
        self._flow[position.body["agent"]] += cash

    def _order(self, trade: Fact, position: Fact, action: str, **named: set[str]) -> Row:
        """Use up the first order whose fields each hold one of these."""
        decision = self._contents.referred(trade, "decision")
        if (decision.body["agent"], decision.body["action"]) == (position.body["agent"], action):
            orders = self.unfilled.get(decision.id, [])
            for index, order in enumerate(orders):
                if all(_folded(order[name]) in values for name, values in named.items()):
                    return orders.pop(index)
        raise ValueError(f"no order of decision {decision.id} asked for this trade")

    def _buy(self, trade: Fact, position: Fact, shares: Decimal, cash: Decimal) -> None:
        contents, market = self._contents, position.body["market"]
        ids = {_folded(contents.external_id(market))}
        sides = self._labels[market, position.body["side"]]
        amount = decimal(self._order(trade, position, "BET", market_id=ids, side=sides)["amount"])
        round = contents.referred(contents.referred(trade, "decision"), "round")
        if all(each["market"] != market for each in round.body["markets"]):
            raise ValueError(f"market {market} is not on its round's list")
        agent = contents.referred(position, "agent")
        rules = Rules.read(contents.referred(agent, "cohort").body["rules"])
        most = rules.most_bet(rules.starting_cash + self._flow[agent.id])
        if not rules.least_bet <= amount <= most:
            raise ValueError(f"the bet is {amount}, not {rules.least_bet} to {most}")
        unspent = amount + cash
        if unspent < 0 or (unspent > ROUNDING and not trade.body["partial"]):
            raise ValueError(f"it spends {-cash}, but the order is for {amount}")
        said, found = float(trade.body["confidence"]), float(amount / most)
        if not isclose(said, found):
            raise ValueError(f"the confidence is {said}, but the order gives {found}")

    def _sell(self, trade: Fact, position: Fact, shares: Decimal, cash: Decimal) -> None:
        order = self._order(trade, position, "SELL", position_id={str(position.id)})
        held = self.shares[position.id]
        asked = min(held, floor(held * decimal(order["percentage"]) / 100))
        if -shares > asked or (-shares < asked and not trade.body["partial"]):
            raise ValueError(f"it sells {-shares} shares, but the order is for {asked}")

    def _payout(self, trade: Fact, position: Fact, shares: Decimal, cash: Decimal) -> None:
        market, held = position.body["market"], self.shares[position.id]
        if market not in self._payouts:
            raise ValueError(f"market {market} has not resolved")
        owed = floor(held * for_side(self._payouts[market], position.body["side"]))
        if (shares + held, cash) != (ZERO, owed):
            raise ValueError(f"it pays {cash} for {-shares} shares, but {held} are owed {owed}")


def _folded(text: str) -> str:
    return text.strip().casefold()
