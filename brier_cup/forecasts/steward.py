"""What lets a run take an errand and pay for it, and hears how each one ended."""

from contextlib import AbstractContextManager
from decimal import Decimal
from hashlib import sha256

from brier_cup.core.claims import Claimant
from brier_cup.core.http import Gone, raise_if_gone
from brier_cup.core.jobs import Report
from brier_cup.core.models import Claim
from brier_cup.forecasts import budget
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.models import ModelCall


class Steward:
    """For live runs, which race each other for errands and share a budget, in the database.

    All but `turn` and `ready_ahead` is called in the clerk's thread, one at a time.
    """

    def __init__(self, claimant: Claimant, report: Report) -> None:
        self.claimant, self.report = claimant, report
        self._tally = budget.Tally()

    def turn(self, address: str, purpose: str) -> AbstractContextManager[object]:
        """Yields None while another run has this endpoint.

        Runs that queued behind a slow server would swamp it, and take every worker.
        """
        place = sha256(address.encode()).hexdigest()[:32]
        return self.claimant.claim(f"endpoint:{purpose}:{place}")

    def ready_ahead(self, at_once: int) -> int:
        """How many calls may be made ready, to wait their turn. A live one could go stale."""
        return 0

    def take(self, errand: Errand) -> Claim | None:
        return self.claimant.take(errand.key)

    def release(self, errand: Errand, claim: Claim) -> None:
        self.claimant.release(claim)

    def reserve(self, errand: Errand, claim: Claim, listed: Decimal | None) -> Decimal | None:
        """Set a call's likely cost aside. None means wait, and `BudgetSpent` means stop."""
        estimate = budget.estimate(errand.entrant, errand.purpose, listed)
        grant = budget.reserve(claim, errand.purpose, estimate, self._tally)
        return estimate if grant is budget.Grant.GO else None

    def settle(self, errand: Errand, claim: Claim, call: ModelCall) -> None:
        """In the transaction that stores the call."""
        budget.release(claim)

    def ended(self, errand: Errand, call: ModelCall) -> None:
        """`call` is this run's last attempt at it."""
        self.report.progress(f"{errand.label}: {call.error or 'answered'}")
        if not call.error:
            return
        endpoint = f"calls to {errand.entrant.called.slug[:50]}"
        try:  # a 404 can mean that no provider serves the model just now
            raise_if_gone(call.http_status or 0, endpoint, lookup=True)
        except Gone as gone:
            self.report.fail(f"{errand.label}: {gone}: {call.error}")
        else:
            self.report.fail(f"{errand.label}: {call.error}")
