"""Polymarket's side: a top 100 whose markets come and go, their prices and their resolutions.

Time is counted in ticks of ten minutes since the first Sunday, and prices in thousandths.
"""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from benchmarks.data.scene import Scene
from brier_cup.arena.valuations import EVERY
from brier_cup.markets.models import PolyMarket, Price, Resolution, Terms
from brier_cup.markets.polymarket import thinning

WEEK, TOP = 7 * 24 * 6, 100
LONG_STAY = 6 * WEEK
MOVES = 0.05, 0.45
"""The range of a market's chance to move in a tick. A month's capture of a real one has 0.1."""

Ticks = NDArray[np.int64]


@dataclass
class Market:
    row: PolyMarket
    terms: Terms
    place: int
    enters: int
    leaves: int
    """The top 100."""
    ends: int
    path: Ticks
    payout: Decimal
    watched: NDArray[np.bool_]
    """For each tick of the path, whether the product was reading its price."""
    listed: bool = False
    """In some round, so that the product looks for its resolution."""

    def prices(self, ticks: Ticks) -> Ticks:
        quoted = self.path[np.minimum(ticks - self.enters, len(self.path) - 1)]
        return np.where(ticks >= self.ends, int(self.payout * 1000), quoted)

    def price(self, tick: int) -> Decimal:
        return _dollars(self.path[min(tick - self.enters, len(self.path) - 1)])

    def watch(self, start: int, end: int) -> None:
        self.watched[start - self.enters : end - self.enters] = True


class Exchange:
    def __init__(self, scene: Scene, start: datetime, count: int) -> None:
        self.scene, self.start, self.dice = scene, start, scene.dice
        self.now = (scene.now - start) // EVERY
        self.walks = np.random.default_rng(self.dice.getrandbits(64))
        # Half of the places hold a market for weeks, and the others for days.
        half = max(1, min(TOP, count // 5) // 2)
        slow = [max(1, self.now // LONG_STAY)] * half
        rest = count - sum(slow)
        turns = slow + [rest // half + (each < rest % half) for each in range(half)]
        stays = sorted(
            (enters, leaves, place, place < half)
            for place, number in enumerate(turns)
            for enters, leaves in pairwise(
                [0, *sorted(self.dice.sample(range(1, self.now), number - 1)), self.now + 1]
            )
        )
        self.markets = {pk: self._market(pk, *stay) for pk, stay in enumerate(stays, 1)}

    def time(self, tick: int) -> datetime:
        return self.start + EVERY * tick

    def top(self, tick: int) -> list[Market]:
        listed = (each for each in self.markets.values() if each.enters <= tick < each.leaves)
        return sorted(listed, key=lambda each: each.place)

    def _market(self, pk: int, enters: int, leaves: int, place: int, slow: bool) -> Market:
        dice, prose = self.dice, self.scene.prose
        ends = leaves + round(dice.expovariate(1 / (LONG_STAY if slow else WEEK / 7)))
        length = min(ends, self.now + 1) - enters
        steps = self.walks.choice((-5, -2, -1, 1, 2, 5), length)
        steps *= self.walks.random(length) < dice.uniform(*MOVES)
        # Folded back at the edges, since a price stuck at one would store no rows.
        path = 10 + np.abs((dice.randrange(1960) + steps.cumsum()) % 1960 - 980)
        question = f"Will {prose.name()} {prose.about(1)[:60].lower().rstrip('. ')}?"
        wording = {"question": question, "outcomes": ["Yes", "No"], "ends_at": self.time(ends)}
        row = PolyMarket(
            pk=pk,
            external_id=str(500_000 + pk),
            condition_id=f"0x{dice.getrandbits(256):064x}",
            event_id=str(90_000 + pk // 3),
            slug=question.lower().rstrip("?").replace(" ", "-"),
            tokens=[str(dice.getrandbits(256)) for _ in range(2)],
            state=PolyMarket.State.OPEN.value,
            volume=dice.uniform(4e7, 5e7) / (place + 1),
            fee_rate=Decimal(dice.choice(("0", "0.04", "0.05"))),
            **wording,
        )
        terms = row.terms = Terms(pk=pk, market=row, rules=prose.about(900), **wording)
        payout = Decimal("0.5" if dice.random() < 0.01 else int(dice.random() * 1000 < path[-1]))
        market = Market(
            row, terms, place, enters, leaves, ends, path, payout, np.zeros(length, bool)
        )
        market.watch(enters, leaves)
        return market

    def store(self) -> None:
        """Once it is known which markets were held, and when."""
        changes: list[tuple[int, int, int]] = []
        for pk, market in self.markets.items():
            seen = np.flatnonzero(market.watched)
            moved = seen[np.diff(market.path[seen], prepend=0) != 0]
            ticks, mids = (moved + market.enters).tolist(), market.path[moved].tolist()
            gone = set(thinning.surplus(list(map(self.time, ticks)), self.scene.now))
            changes += [(tick, pk, mids[n]) for n, tick in enumerate(ticks) if n not in gone]
            self._store_market(market, market.enters + int(seen[-1]))
        for tick, pk, mid in sorted(changes):
            self.scene.add(Price, market=pk, at=self.time(tick), mid=_dollars(mid))

    def _store_market(self, market: Market, last_seen: int) -> None:
        row, add = market.row, self.scene.add
        row.price = market.price(last_seen)
        row.priced_at = row.synced_at = self.time(last_seen)
        row.rank = market.place + 1 if market.leaves > self.now else None
        if market.listed and market.ends <= self.now:
            row.state = PolyMarket.State.RESOLVED.value
            add(Resolution, market=row.pk, payout=market.payout)
        for each in row, market.terms:
            fields = each._meta.concrete_fields
            add(type(each), **{field.name: getattr(each, field.attname) for field in fields})


def _dollars(thousandths: int) -> Decimal:
    return Decimal(int(thousandths) * 1000).scaleb(-6)
