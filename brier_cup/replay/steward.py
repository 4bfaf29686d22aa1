"""A replay's own budget, its progress, and when to give a setup up."""

import time
from collections import Counter
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from decimal import Decimal

from brier_cup.core.claims import Claimant
from brier_cup.core.jobs import Report
from brier_cup.core.models import Claim
from brier_cup.forecasts import budget
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.models import ModelCall
from brier_cup.forecasts.steward import Steward
from brier_cup.replay.plan import Course, Plan

GIVE_UP_AFTER: Mapping[str, int] = {ModelCall.Outcome.ERROR: 10, ModelCall.Outcome.MALFORMED: 25}
"""Errands that end so, with no answer between them."""
PROGRESS_SECONDS = 5
MOST_CAUSES = 20


def dollars(amount: Decimal) -> str:
    return f"${amount:,.2f}" if amount >= 1 or amount == round(amount, 2) else f"${amount:.4f}"


@dataclass
class Account:
    """What one setup has done in this run."""

    course: Course
    failed_before: set[str]
    outcomes: Counter[str] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)
    streak: Counter[str] = field(default_factory=Counter)
    charged: Decimal = Decimal(0)
    dearest: Decimal | None = None


class ReplaySteward(Steward):
    """The run has claimed its setups whole and shares no budget, so it keeps count in memory."""

    def __init__(
        self, claimant: Claimant, report: Report, plan: Plan, claim: Claim, limit: Decimal
    ) -> None:
        super().__init__(claimant, report)
        self.limit, self._claim = limit, claim
        self.accounts = {
            each.entrant.pk: Account(each, _failed_before(each)) for each in plan.playing
        }
        self._in_flight: dict[str, Decimal] = {}
        self._told_at = time.monotonic()

    @property
    def spent(self) -> Decimal:
        return sum((each.charged for each in self.accounts.values()), Decimal(0))

    def turn(self, address: str, purpose: str) -> AbstractContextManager[object]:
        return nullcontext(self._claim)

    def ready_ahead(self, at_once: int) -> int:
        """So that the next call need not wait while the last one is stored."""
        return at_once - 1

    def take(self, errand: Errand) -> Claim | None:
        return self._claim

    def release(self, errand: Errand, claim: Claim) -> None:
        self._in_flight.pop(errand.key, None)

    def reserve(self, errand: Errand, claim: Claim, listed: Decimal | None) -> Decimal | None:
        """Only a model's first call, or one dearer than any before it, can pass the limit."""
        dearest = self.accounts[errand.entrant.pk].dearest
        estimate = (listed or budget.FIRST_ESTIMATE) if dearest is None else dearest
        room = self.limit - self.spent - sum(self._in_flight.values())
        if estimate > room:
            if self._in_flight:
                return None
            if dearest is not None or room <= 0:
                raise budget.BudgetSpent(
                    f"Halted at the budget: {dollars(self.spent)} of {dollars(self.limit)} is "
                    "spent. Run the same command to go on, with a larger --budget if you like."
                )
        self._in_flight[errand.key] = estimate
        return estimate

    def settle(self, errand: Errand, claim: Claim, call: ModelCall) -> None:
        self._in_flight.pop(errand.key, None)
        account = self.accounts[errand.entrant.pk]
        account.charged += call.charged
        if call.cost is not None and (call.cost or call.outcome != ModelCall.Outcome.ERROR):
            account.dearest = max(call.cost, account.dearest or call.cost)

    def ended(self, errand: Errand, call: ModelCall) -> None:
        account = self.accounts[errand.entrant.pk]
        account.outcomes[call.outcome] += 1
        if call.outcome == ModelCall.Outcome.ANSWERED:
            account.streak.clear()
        else:
            if call.error in account.causes or len(account.causes) < MOST_CAUSES:
                account.causes[call.error] += 1
            # Those come first on every later run, and must not bar the way to the rest.
            if errand.key not in account.failed_before:
                self._count_against(account, call)
        if time.monotonic() - self._told_at >= PROGRESS_SECONDS:
            self._told_at = time.monotonic()
            self.report.progress(self.progress())

    def _count_against(self, account: Account, call: ModelCall) -> None:
        account.streak[call.outcome] += 1
        course, most = account.course, GIVE_UP_AFTER[call.outcome]
        if account.streak[call.outcome] >= most and not course.given_up:
            course.given_up = True
            self.report.fail(
                f"{course.entrant.slug} was stopped after {most} failures in a row. "
                f"The last: {call.error}"
            )

    def progress(self) -> str:
        outcomes = sum((each.outcomes for each in self.accounts.values()), Counter[str]())
        total = sum(each.course.calls for each in self.accounts.values())
        answered = outcomes[ModelCall.Outcome.ANSWERED]
        line = f"{outcomes.total():,} of {total:,} asked, {answered:,} valid"
        if any(each.course.entrant.on_openrouter for each in self.accounts.values()):
            line += f", {dollars(self.spent)} spent"
        return line


def _failed_before(course: Course) -> set[str]:
    errors = course.entrant.calls.filter(outcome=ModelCall.Outcome.ERROR)
    return set(errors.values_list("errand", flat=True)) - course.closed
