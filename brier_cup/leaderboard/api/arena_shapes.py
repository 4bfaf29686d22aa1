"""The answers that hold Arena rows. Money is virtual dollars, and returns are fractions."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import Field

from brier_cup.leaderboard.api.shapes import Board, CupModel, Luck, Page, Shape, Sourced, Standing


class Who(Shape):
    entrant: str
    name: str
    lab: str
    reference: bool
    """A reference agent follows a fixed rule, to show what luck alone earns."""
    retired: bool
    """It has lost its lab's seat, and goes on deciding only in the cohorts it joined."""


class Position(Who):
    id: int
    cohort: int
    market: str
    question: str
    side: str
    """The outcome's label."""
    open: bool
    shares: float
    cost: float
    """Of the shares still held, fees included."""
    price: float | None
    """Of a share of this side: the last good midpoint, or its payout."""
    value: float
    realised: float
    unrealised: float
    stale: bool
    agent: int
    status: Literal["open", "sold", "won", "lost", "split"]
    """The last three were paid out, at $1, nothing or $0.50 a share."""
    bought: float
    """Shares, over all its buys."""
    bought_at: float
    """The mean, before fees."""
    paid: float
    """For all its buys, fees included."""
    sold_for: float
    """After fees."""
    paid_out: float | None


class Figures(Who):
    excess_return: float | None
    """The return less the mean of the cohort's models, averaged over cohorts."""
    pnl: float
    realised: float
    unrealised: float
    bets: int
    open: int
    closed: int
    """Positions that were sold or paid out."""
    wins: int
    win_rate: float | None
    """The share of closed positions that made money."""
    stake_brier: float | None
    """Reads the stake as a confidence, so a small bet on a safe favourite scores badly."""
    scored_bets: int
    cost_usd: float | None
    """Real money, spent on decisions, failed ones included."""
    stale: bool
    """An open position has no fresh price."""
    decided: int
    """Cohorts in which it has made a decision. The others count in no mean."""
    failures: int
    """Weeks in which it was asked and made no decision, summed over cohorts."""


class Ranked(Shape):
    rank: int | None
    """Null for a reference agent, and for a model that has been in no cohort."""


class TradingLuck(Luck):
    """The same bets' P/L if the prices paid were right: nine times in ten, `low` to `high`."""

    percentile: float
    """The share of replays, from 0 to 1, that ended below the real P/L."""


class ArenaStanding(Figures, Ranked):
    cohorts: int
    mean_return: float | None
    """P/L over starting cash, averaged over the cohorts in which it has decided."""
    luck: TradingLuck | None
    """Null before the first bet."""


class StatementLine(Shape):
    kind: Literal["start", "buy", "sell", "payout", "rounding"]
    at: datetime | None
    decision: int | None
    position: int | None
    market: str | None
    question: str | None
    side: str | None
    shares: float | None
    price: float | None
    """Of a share, before the fee."""
    fee: float | None
    amount: float
    """The change in cash, fee included. A statement's amounts add up to its `cash`."""
    balance: float


class Statement(Shape):
    start: float
    bought: float
    """Negative, as it leaves cash."""
    sold: float
    paid_out: float
    rounding: float
    """Money is kept to five places, and each line is given to the cent."""
    cash: float
    """The sum of the five above."""
    held: float
    """The open positions' values."""
    held_rounding: float
    value: float
    """The sum of the three above."""
    lines: list[StatementLine]
    """Oldest first."""


class Agent(Figures):
    agent: int
    cohort: int
    week: date
    cash: float
    value: float
    return_: float = Field(alias="return", title="return")
    positions: list[Position]
    """Those still open."""


class RankedAgent(Agent, Ranked):
    statement: Statement | None = None
    """Only with `statements=true`."""


class ArenaBoard(Shape):
    leaderboard: list[ArenaStanding]
    """Across cohorts, by `excess_return`."""
    stated: list[Standing]
    """The weekly stated probabilities, with The Market at the midpoint."""


class Leaderboard(Board):
    arena: ArenaBoard
    """The same whatever the parameters."""


class ArenaRecord(ArenaStanding):
    agents: list[Agent]
    positions: list[Position]
    stated: Standing | None


class Model(CupModel):
    arena: ArenaRecord | None
    """Null for an imported name and for The Market."""


class Cohort(Sourced):
    cohort: int
    week: date
    """The Sunday on which it started."""
    status: Literal["deciding", "holding", "complete"]
    rules: dict[str, Any]
    mean_return: float | None
    """Of its models that have made a decision."""
    open: int
    """Positions."""
    stale: bool
    agents: list[RankedAgent]


class CohortPage(Page):
    results: list[Cohort]


class ListedMarket(Shape):
    market: str
    """Polymarket's id."""
    question: str
    slug: str
    outcomes: list[str]
    state: Literal["open", "halted", "proposed", "disputed", "closed", "resolved"]
    price: float | None
    """The first outcome's last good midpoint."""
    priced_at: datetime | None
    stale: bool
    volume: float
    rank: int | None
    """In the top 100."""
    ends_at: datetime | None
    payout: float | None
    """For a share of the first outcome: 1, 0 or 0.5."""
    result: str | None
    """An outcome's label, or `50-50`."""
    holders: int
    """Open positions."""


class MarketPage(Page):
    results: list[ListedMarket]


class Wording(Shape):
    question: str
    rules: str
    outcomes: list[str]
    ends_at: datetime | None
    read_at: datetime
    current: bool
    shown: list[date]
    """The weeks in which the models saw it."""


class Midpoint(Shape):
    at: datetime
    price: float


class StatedProbability(Who):
    week: date
    at: datetime
    probability: float
    """Of the first outcome, stated without seeing the price."""
    price: float | None
    """The first outcome's last midpoint before that week's lock."""
    brier: float | None
    """Null until the market has resolved and its scheduled end has passed."""
    call: int | None


class FullMarket(ListedMarket):
    rules: str
    wordings: list[Wording]
    history: list[Midpoint]
    """Oldest first, and thinned. A range opens with the change that set its first price."""
    positions: list[Position]
    stated: list[StatedProbability]
    """Oldest first, whatever the range."""


class Fill(Shape):
    kind: Literal["buy", "sell"]
    position: int
    market: str
    question: str
    side: str
    shares: float
    amount: float
    """Paid or received, after the fee."""
    price: float
    """The mean, before the fee."""
    fee: float
    partial: bool


class Refusal(Shape):
    order: dict[str, Any]
    reason: str


class Decision(Who):
    id: int | None
    """Null where the model failed to decide."""
    cohort: int
    week: date
    at: datetime
    status: Literal["done", "pending", "failed"]
    action: Literal["BET", "SELL", "HOLD"] | None
    reasoning: str
    orders: list[dict[str, Any]]
    """As the model gave them."""
    fills: list[Fill]
    refusals: list[Refusal]
    error: str
    call: int | None
    cost_usd: float | None
    agent: int


class Decisions(Shape):
    decisions: list[Decision]


class Point(Shape):
    at: datetime
    pnl: float
    """Summed over the entrant's cohorts."""
    value: float | None
    """Null unless one cohort is chosen."""
    stale: bool


class Series(Who):
    points: list[Point]


class Performance(Shape):
    range: str
    valued_at: datetime | None
    """The newest valuation, in the range or not."""
    series: list[Series]
