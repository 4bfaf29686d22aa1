"""A small Arena, built by factories, whose figures can be worked out by hand.

| Cohort | Agent  | What happened                                 | Realised | Unrealised | Value  |
|--------|--------|-----------------------------------------------|----------|------------|--------|
| first  | one    | won 1,500; sold half of `open`; one refusal   | +1,550   | +100       | 11,650 |
| first  | two    | lost 500; 50-50 on a bet at 0.80; then failed | −650     | 0          | 9,350  |
| first  | random | holds `stale`, from a partial fill            | 0        | −50        | 9,950  |
| second | one    | held                                          | 0        | 0          | 10,000 |
| second | two    | its bet is pending                            | 0        | 0          | 10,000 |
| second | late   | backed `open`                                 | 0        | +300       | 10,300 |
| second | random | has not decided                               | 0        | 0          | 10,000 |
"""

from datetime import timedelta
from decimal import Decimal
from types import SimpleNamespace

from django.utils import timezone

from brier_cup.arena.models import (
    Decision,
    Execution,
)
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Prompt, Purpose
from tests.support.factories import (
    AgentFactory,
    CohortFactory,
    DecisionFactory,
    EntrantFactory,
    ModelCallFactory,
    PolyMarketFactory,
    PositionFactory,
    PriceFactory,
    ResolutionFactory,
    RoundFactory,
    TermsFactory,
    TradeFactory,
    ValuationFactory,
)

MARKUP = '=<script>alert("x")</script>\'&'
ONE, TWO, LATE, RANDOM = "acme/one", "brill/two", "cole/late", "reference/random"


def market(external_id, price, *, payout=None, outcomes=("Yes", "No"), **fields):
    now = timezone.now()
    made = PolyMarketFactory(
        external_id=external_id,
        question=f"{MARKUP} Will {fields.pop('about', external_id)} happen?",
        outcomes=list(outcomes),
        state="open" if payout is None else "resolved",
        price=price and Decimal(price),
        priced_at=price and now,
        ends_at=now + timedelta(days=30 if payout is None else -1),
        synced_at=now,
        **fields,
    )
    reword(made, f"{MARKUP} The first rules.")
    for days, mid in ((9, "0.4"), (4, "0.5"), (0, price)) if price else ():
        PriceFactory(market=made, at=now - timedelta(days=days), mid=Decimal(mid))
    if payout is not None:
        ResolutionFactory(market=made, payout=Decimal(payout))
    return made


def reword(market, rules):
    market.terms = TermsFactory(market=market, rules=rules)
    market.save()


def start(week, entrants, markets):
    """A cohort, that week's round, and the agents by slug."""
    cohort = CohortFactory(week=week)
    preamble = Prompt.of(f"{MARKUP} The markets of {week}.\n")
    round = RoundFactory(week=week, listing=markets, preamble=preamble)
    agents = {each.slug: AgentFactory(cohort=cohort, entrant=each) for each in entrants}
    return cohort, round, agents


def call(agent, round, error=""):
    return ModelCallFactory(
        entrant=agent.entrant,
        purpose=Purpose.DECISION,
        errand=Decision.errand(agent.pk, round.pk),
        prompt=Prompt.of("Your portfolio.", round.preamble),
        parameters={"model": agent.entrant.slug},
        outcome="malformed" if error else "answered",
        error=error,
        reply=MARKUP,
        latency_ms=1200,
        cost=Decimal("0.05"),
    )


def decide(agent, round, action, orders=(), *, refusals=(), pending=False):
    decision = DecisionFactory(
        agent=agent,
        round=round,
        action=action,
        orders=list(orders),
        reasoning=f"{MARKUP} It looks cheap.",
        call=call(agent, round) if agent.entrant.kind == "model" else None,
    )
    if not pending:
        Execution.objects.create(decision=decision, refusals=list(refusals))
    return decision


def order(market, side, amount):
    return {"market_id": market.external_id, "side": market.outcomes[side], "amount": str(amount)}


def trade(position, kind, shares, cash, fee=0, **fields):
    amounts = {"shares": Decimal(shares), "cash": Decimal(cash), "fee": Decimal(fee)}
    return TradeFactory(position=position, kind=kind, **amounts, **fields)


def buy(decision, market, side, shares, amount, confidence, **fields):
    position = PositionFactory(agent=decision.agent, market=market, side=side)
    trade(position, "buy", shares, -amount, decision=decision, confidence=confidence, **fields)
    return position


def build():
    """Returns `first` and `second` (cohorts), their `rounds`, `markets` and `agents`, and `now`."""
    now = timezone.now().replace(second=0, microsecond=0)
    sunday = now.date() - timedelta(days=now.isoweekday() % 7)
    one, two, late = (
        roster.add(slug, lab=f"{MARKUP} {slug[0]}", name=f"{slug.split('/')[1].title()} {MARKUP}")
        for slug in (ONE, TWO, LATE)
    )
    random = EntrantFactory(slug=RANDOM, name="Random", kind="reference")
    markets = {
        "open": market("101", "0.6", about="rain", volume=9e6, rank=1),
        "won": market("102", "0.99", about="snow", volume=5e6, payout="1"),
        "split": market("103", "0.5", volume=3e6, payout="0.5", outcomes=(MARKUP, "Rovers")),
        "stale": market("104", "0.25", about="hail", volume=2e6, rank=2, stale=True),
        "unpriced": market("105", None, about="fog", volume=1e6),
    }
    rain, snow, split, hail, _ = markets.values()

    first, week1, old = start(sunday - timedelta(weeks=1), [one, two, random], markets.values())
    refused = {"market_id": MARKUP, "side": "YES", "amount": "NaN"}
    refusals = [{"order": refused, "reason": f"{MARKUP} is not a listed market"}]
    asked = [order(snow, 0, 1000), order(rain, 0, 1000), refused]
    bet = decide(old[ONE], week1, "BET", asked, refusals=refusals)
    trade(buy(bet, snow, 0, 2500, 1000, 0.4), "payout", -2500, 2500)
    held = buy(bet, rain, 0, 2000, 1000, 1000 / 2875, fee=20)
    bet = decide(old[TWO], week1, "BET", [order(snow, 1, 500), order(split, 1, 400)])
    trade(buy(bet, snow, 1, 1000, 500, 0.2), "payout", -1000, 0)
    trade(buy(bet, split, 1, 500, 400, 400 / 2375), "payout", -500, 250)
    bet = decide(old[RANDOM], week1, "BET", [order(hail, 0, 500)])
    buy(bet, hail, 0, 1000, 300, 0.2, partial=True)

    second, week2, new = start(sunday, [one, two, late, random], [rain, hail])
    reword(rain, f"{MARKUP} The rules, clarified.")
    sale = decide(old[ONE], week2, "SELL", [{"position_id": str(held.pk), "percentage": "50"}])
    trade(held, "sell", -1000, 550, decision=sale)
    for _attempt in range(2):
        call(old[TWO], week2, error=f"{MARKUP} is not JSON")
    decide(new[ONE], week2, "HOLD")
    decide(new[TWO], week2, "BET", [order(rain, 1, 100)], pending=True)
    buy(decide(new[LATE], week2, "BET", [order(rain, 0, 1500)]), rain, 0, 3000, 1500, 0.6)

    for ago, agents, values in (
        (timedelta(days=8), old, (10_000, 10_000, 10_000)),
        (timedelta(days=3), old, (11_500, 9_500, 10_000)),
        (timedelta(hours=5), old, (11_500, 9_500, 10_000)),
        (timedelta(hours=5), new, (10_000, 10_000, 10_000, 10_000)),
        (timedelta(minutes=10), old, (11_650, 9_350, 9_950)),
        (timedelta(minutes=10), new, (10_000, 10_000, 10_300, 10_000)),
    ):
        for agent, value in zip(agents.values(), values, strict=True):
            ValuationFactory(agent=agent, at=now - ago, value=value, stale=value == 9_950)
    return SimpleNamespace(
        first=first,
        second=second,
        rounds=(week1, week2),
        markets=markets,
        agents=(old, new),
        now=now,
    )
