"""The Cup's daily budget and the Arena's weekly one. Calls in flight reserve their likely cost."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from enum import Enum, auto

from django.conf import settings
from django.db.models import Sum

from brier_cup.core.db import database_now, in_turn
from brier_cup.core.models import Claim
from brier_cup.core.weeks import start_of, week_of
from brier_cup.forecasts.models import Entrant, ModelCall, Purpose, Reservation

FIRST_ESTIMATE = Decimal("0.05")
IN_PLAY_SHARE = Decimal("0.5")
ARENA = (Purpose.DECISION, Purpose.SURVEY)
# A call is stamped before its transaction commits, so the latest may not all be visible yet.
SETTLED_AFTER = timedelta(minutes=2)


@dataclass(frozen=True)
class Spend:
    total: Decimal
    in_play: Decimal

    @property
    def limit(self) -> Decimal:
        return Decimal(settings.DAILY_BUDGET_USD)

    def halts(self, purpose: str) -> str:
        """Why no call of this kind may start, or nothing if one may."""
        if self.total >= self.limit:
            return (
                f"The daily budget of ${self.limit:,.2f} is spent, so model calls are halted until "
                "00:00 UTC. Raise DAILY_BUDGET_USD to go on."
            )
        if purpose == Purpose.IN_PLAY and self.in_play >= self.limit * IN_PLAY_SHARE:
            return (
                "In-play calls have used their half of the daily budget, and are halted until "
                "00:00 UTC. Scored forecasts go on."
            )
        return ""

    def plus(self, amounts: dict[str, Decimal]) -> "Spend":
        in_play = amounts.get(Purpose.IN_PLAY, 0)
        return Spend(
            self.total + amounts.get(Purpose.FORECAST, 0) + in_play, self.in_play + in_play
        )


@dataclass(frozen=True)
class ArenaSpend:
    total: Decimal

    @property
    def limit(self) -> Decimal:
        return Decimal(settings.ARENA_BUDGET_USD)

    def halts(self, purpose: str = Purpose.DECISION) -> str:
        if self.total < self.limit:
            return ""
        return (
            f"The Arena's weekly budget of ${self.limit:,.2f} is spent, so its calls are halted "
            "until Sunday. Raise ARENA_BUDGET_USD to go on."
        )

    def plus(self, amounts: dict[str, Decimal]) -> "ArenaSpend":
        return ArenaSpend(self.total + sum(amounts.get(purpose, 0) for purpose in ARENA))


def _midnight(time: datetime) -> datetime:
    return time.replace(hour=0, minute=0, second=0, microsecond=0)


def start_of_today() -> datetime:
    return _midnight(database_now())


def _charged_since(time: datetime, before: datetime | None = None) -> dict[str, Decimal]:
    # With both ends given, SQLite uses the index on the time.
    between = {"recorded_at__gte": time, "recorded_at__lt": before or time + timedelta(weeks=2)}
    amounts = ModelCall.objects.filter(**between).values_list("purpose")
    # SQLite sums in floating point.
    return {purpose: round(total, 9) for purpose, total in amounts.annotate(total=Sum("charged"))}


def spent_today() -> Spend:
    return Spend(Decimal(0), Decimal(0)).plus(_charged_since(start_of_today()))


def spent_this_week() -> ArenaSpend:
    return ArenaSpend(Decimal(0)).plus(_charged_since(start_of(week_of(database_now()))))


class Tally:
    """What is spent, for a run that asks before every call. It sums the older calls only once."""

    def __init__(self) -> None:
        self._settled: dict[datetime, tuple[datetime, dict[str, Decimal]]] = {}

    def spent(self, purpose: str, now: datetime) -> Spend | ArenaSpend:
        nothing, weekly = Decimal(0), purpose in ARENA
        start = start_of(week_of(now)) if weekly else _midnight(now)
        if start not in self._settled:
            until = max(start, now - SETTLED_AFTER)
            self._settled[start] = until, _charged_since(start, until)
        until, older = self._settled[start]
        spend = ArenaSpend(nothing) if weekly else Spend(nothing, nothing)
        return spend.plus(older).plus(_charged_since(until))


def estimate(entrant: Entrant, purpose: str, listed: Decimal | None) -> Decimal:
    """The dearest of the model's last ten such calls or, at first, the most that it lists."""
    billed = entrant.calls.filter(cost__gt=0, purpose=purpose).order_by("-id")[:10]
    return max(
        (cost for cost in billed.values_list("cost", flat=True) if cost),
        default=listed or FIRST_ESTIMATE,
    )


class Grant(Enum):
    GO = auto()
    WAIT = auto()
    """Calls in flight may use up what is left. Ask again when some have ended."""


class BudgetSpent(Exception):
    pass


@in_turn("budget")
def reserve(claim: Claim, purpose: str, amount: Decimal, tally: Tally | None = None) -> Grant:
    now = database_now()
    # Reservations are read first, so a call that ends in between is counted twice, never missed.
    in_flight = Reservation.objects.filter(claim__expires_at__gt=now)
    reserved = dict(in_flight.values_list("purpose").annotate(sum=Sum("amount")))
    spent = (tally or Tally()).spent(purpose, now)
    if reason := spent.halts(purpose):
        raise BudgetSpent(reason)
    if spent.plus(reserved).halts(purpose):
        return Grant.WAIT
    Reservation.objects.create(claim=claim, purpose=purpose, amount=amount)
    return Grant.GO


def release(claim: Claim) -> None:
    Reservation.objects.filter(claim=claim).delete()
