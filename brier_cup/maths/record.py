"""The facts that scoring needs, as plain values, and the rule of the lock."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import zip_longest
from operator import attrgetter

from brier_cup.maths.markets import MARKET_TYPES, REGULATION, Odds
from brier_cup.maths.probabilities import Probabilities

MARKET = "market"
"""The Market's name as an entrant."""

ARENA, ZERO = "arena", "brier-zero"
"""The competitions that are not football: stated probabilities, and the operator's questions."""

OUTDATED_AFTER = timedelta(hours=6)
EARLIER_AFTER = timedelta(days=1)
"""A general question's price that is older than this at its lock is no closing price."""
JUST_BEFORE = timedelta(minutes=1)
"""How long before the lock an archive puts a forecast or a price that has no time of its own."""

CLOSED, BY_OPERATOR = "closed: ", "operator: "
"""How a lock's reason starts if the question is not on offer, or if the operator moved it.

A lock's sealed fields are frozen, so its reason has to carry this."""


@dataclass(frozen=True, slots=True)
class LockMove:
    scheduled_at: datetime
    locks_at: datetime
    recorded_at: datetime
    reason: str = ""

    @property
    def closed(self) -> bool:
        return self.reason.startswith(CLOSED)


@dataclass(frozen=True, slots=True)
class Quote:
    id: int
    odds: Odds
    source: str
    made_at: datetime
    prices_advance: bool = True
    preferred: bool = False
    """From TxLINE, for which any other feed only stands in."""

    def prices(self, market: str) -> bool:
        """A 90-minute line knows nothing of a first leg's lead."""
        return self.prices_advance or not MARKET_TYPES[market].second_to

    def probabilities(self, market: str) -> Probabilities | None:
        """The Market's forecast."""
        return MARKET_TYPES[market].fair(self.odds) if self.prices(market) else None


@dataclass(slots=True)  # a frozen one takes four times as long to make, and there are very many
class Entry:
    id: int
    entrant: str
    market: str
    probabilities: Probabilities
    made_at: datetime


@dataclass(frozen=True, slots=True)
class Ruling:
    """The result that stands."""

    outcome: str
    advanced: str | None = None

    def settles(self, market: str) -> str | None:
        return MARKET_TYPES[market].settled(self.outcome, self.advanced)


def beats_lock(made_at: datetime, moves: Sequence[LockMove]) -> bool:
    """Was this stored strictly before both the lock of its day and the lock as it stands?

    The first keeps a late reply late when the kickoff slips afterwards. The second
    disowns what came after a kickoff that the feed reported only later.
    """
    for then in reversed(moves):
        if then.recorded_at < made_at:
            break
    return made_at < then.locks_at and made_at < moves[-1].locks_at


@dataclass(slots=True)
class QuestionRecord:
    """Everything known about one question. Lists are in the order in which they were stored."""

    id: int
    title: str
    archived: bool = False
    moves: list[LockMove] = field(default_factory=list)
    quotes: list[Quote] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    ruling: Ruling | None = None
    market: str = REGULATION
    """The market that its outcomes make up, and that its lines quote."""
    event: str = ""
    """Questions about one event are one observation. Empty if it stands alone."""

    @property
    def kickoff(self) -> datetime:
        return self.moves[-1].scheduled_at

    @property
    def locks_at(self) -> datetime:
        return self.moves[-1].locks_at

    @property
    def offered_until(self) -> datetime | None:
        """When it was last on offer before its lock, if it ever was."""
        ends = []
        for move, then in zip_longest(self.moves, self.moves[1:]):
            end = min(self.locks_at, then.recorded_at) if then else self.locks_at
            if then and then.closed:
                end = min(end, move.locks_at)
            if not move.closed and move.recorded_at < end:
                ends.append(end)
        return max(ends, default=None)

    def open_during(self, start: datetime, end: datetime | None) -> bool:
        """Could someone seated for that time have forecast it, and was still seated at its lock?"""
        until = self.offered_until
        return until is not None and start < until and (end is None or self.locks_at <= end)

    def in_time(self, fact: Quote | Entry) -> bool:
        return beats_lock(fact.made_at, self.moves)

    def locked_line(self) -> Quote | None:
        """The last line before the lock."""
        return leading_quote(filter(self.in_time, self.quotes), OUTDATED_AFTER)

    def price_is_earlier(self) -> bool:
        """Never for a match: its line is stored only as it moves, so an old one may be current."""
        line = None if MARKET_TYPES[self.market].on_match else self.locked_line()
        return line is not None and self.locks_at - line.made_at > EARLIER_AFTER

    def nominal_times(self) -> set[datetime]:
        """An archive marks a forecast whose time was assumed by giving it one of these."""
        return {move.locks_at - JUST_BEFORE for move in self.moves} if self.archived else set()

    def line_at(self, time: datetime) -> Quote | None:
        """The line as it stood then."""
        return self.lines_at([time])[0]

    def lines_at(self, times: Iterable[datetime]) -> list[Quote | None]:
        quotes = sorted(filter(self.in_time, self.quotes), key=lambda quote: quote.made_at)
        leaders: list[Quote | None] = [None]
        for quote in quotes:
            leaders.append(leading_quote((leaders[-1] or quote, quote), OUTDATED_AFTER))
        made = [quote.made_at for quote in quotes]
        return [leaders[bisect_right(made, time)] for time in times]

    def standing_entries(self) -> dict[tuple[str, str], Entry]:
        """The last forecast before the lock, by entrant and market."""
        safe = min((move.locks_at for move in self.moves), default=None)
        in_time = [e for e in self.entries if (safe and e.made_at < safe) or self.in_time(e)]
        in_time.sort(key=attrgetter("made_at", "id"))
        return {(entry.entrant, entry.market): entry for entry in in_time}


def leading_quote(quotes: Iterable[Quote], outdated_after: timedelta) -> Quote | None:
    """The preferred feed's last quote, unless it fell silent that long before another's."""
    leader, best = None, None
    for each in quotes:
        lead = each.made_at + outdated_after if each.preferred else each.made_at, each.id
        if best is None or lead > best:
            leader, best = each, lead
    return leader
