"""The types of market: their outcomes, how a line prices them, what they pay, how they settle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

Odds = Mapping[str, Decimal]

HOME, DRAW, AWAY = "home", "draw", "away"
TIE = "tie"
"""The winner of a game that ended level. No market has it as an outcome."""
REGULATION, ADVANCE, WINNER = "regulation", "advance", "winner"
# Outside matches, outcomes go by position, since their labels can be anything.
BINARY, FIRST, SECOND = "binary", "first", "second"
PLACES = (FIRST, SECOND, "third", "fourth", "fifth", "sixth", "seventh", "eighth")
MOST_POINTS = 300
"""An NBA all-star side has scored 211."""


def outcome_of(home_goals: int, away_goals: int) -> str:
    if home_goals == away_goals:
        return DRAW
    return HOME if home_goals > away_goals else AWAY


@dataclass(frozen=True, slots=True)
class MarketType:
    name: str
    label: str
    outcomes: tuple[str, ...]
    phrase: str = "{}"
    """A result, in words."""
    second_to: str = ""
    """The market whose questions and lines it shares, if no question poses it by itself."""

    @property
    def on_match(self) -> bool:
        """Only these have sides and a score, and only these are bet on."""
        return HOME in self.outcomes

    @property
    def posed(self) -> "MarketType":
        """The market that its questions pose, and that their lines quote."""
        return MARKET_TYPES[self.second_to or self.name]

    @property
    def may_go_on(self) -> bool:
        """Can there be more to tell than the posed market's score: extra time, or who advanced?"""
        return self.posed.name in SECONDS

    def fair(self, odds: Odds) -> dict[str, Decimal]:
        """A line's probabilities, with the margin removed in proportion: (1/d) / Σ (1/d).

        A second market splits the outcomes that it lacks by relative strength: it leaves them out.
        """
        implied = {name: 1 / odds[name] for name in (self.outcomes if self.second_to else odds)}
        total = sum(implied.values())
        return {outcome: share / total for outcome, share in implied.items()}

    def pays(self, odds: Odds) -> Odds:
        """The odds that a bet gets. Nobody quotes a second market, so it pays fair odds."""
        return {name: 1 / p for name, p in self.fair(odds).items()} if self.second_to else odds

    def unless_void(self, outcome: str) -> str:
        """A level score voids a market that has no draw, and an empty outcome is void."""
        return outcome if outcome in self.posed.outcomes else ""

    def settled(self, outcome: str | None, advanced: str | None) -> str | None:
        """Which of a result's two columns settles it."""
        return advanced if self.second_to else outcome


MARKET_TYPES: dict[str, MarketType] = {}
OUTCOMES: dict[str, tuple[str, ...]] = {}
MATCH_MARKETS: dict[str, tuple[str, ...]] = {}
POSED: dict[tuple[str, ...], MarketType] = {}
"""The market that a question poses, by its outcomes."""
SECONDS: dict[str, str] = {}
"""The second market that a question may be forecast on, by the one that it poses."""


def register(market: MarketType) -> None:
    if market.name in MARKET_TYPES or (not market.second_to and market.outcomes in POSED):
        raise ValueError(f"{market.name} has the name or the outcomes of another market")
    MARKET_TYPES[market.name], OUTCOMES[market.name] = market, market.outcomes
    if market.on_match:
        MATCH_MARKETS[market.name] = market.outcomes
    if market.second_to:
        SECONDS[market.second_to] = market.name
    else:
        POSED[market.outcomes] = market


def posed_by(outcomes: Sequence[str]) -> MarketType:
    return POSED[tuple(outcomes)]


register(
    MarketType(REGULATION, "Result after 90 minutes", (HOME, DRAW, AWAY), "{} after 90 minutes")
)
register(MarketType(ADVANCE, "Who goes through", (HOME, AWAY), "{} advanced", second_to=REGULATION))
for _count in range(2, len(PLACES) + 1):
    _name = BINARY if _count == 2 else f"one_of_{_count}"
    register(MarketType(_name, f"One of {_count}", PLACES[:_count], "the {} outcome"))
register(MarketType(WINNER, "Who wins", (HOME, AWAY), "{} won"))
