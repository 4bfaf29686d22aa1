"""Running many errands at once, each under a claim, with backoff and within the budget."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import partial
from hashlib import sha256
from typing import Any, Literal

import stamina
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, Max, Q, QuerySet
from django.db.models.functions import Now

from brier_cup.core.claims import Claimant
from brier_cup.core.clerk import OUTAGE, Clerk
from brier_cup.core.db import database_now
from brier_cup.core.jobs import Report
from brier_cup.core.models import Claim
from brier_cup.core.text import counted
from brier_cup.forecasts import budget, endpoints, openrouter, roster
from brier_cup.forecasts.attempts import Errand, store_attempt
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.models import Entrant, ModelCall, Purpose

MALFORMED_ALLOWED = 2
TRIES_PER_RUN = 3
MOST_AMENDED = 6
"""Attempts at one errand in a run, after which a refused parameter is just an error."""
LONGEST_WAIT_SECONDS = 180
# Later runs try an error again, but one that costs money cannot be bought without end.
BILLED_ERRORS_ALLOWED, UNPRICED_ERRORS_ALLOWED = 2, 6
# Those of unknown cost may be an outage, so after that many there is one more try an hour.
UNPRICED_ERRORS_AT_MOST = 12
TRIES_BEFORE_RESTING, REST = 12, timedelta(hours=1)
IN_PLAY_DEADLINE_SECONDS = 120
KEEP_REPLY_SECONDS = 120
"""How long a reply that has been paid for waits for a database that is down."""


def closed_errands(calls: QuerySet[ModelCall]) -> set[str]:
    """Errands that are answered, or have failed too often to be tried now."""
    error = Q(outcome=ModelCall.Outcome.ERROR)
    history = calls.values("errand").annotate(
        answered=Count("id", filter=Q(outcome=ModelCall.Outcome.ANSWERED)),
        malformed=Count("id", filter=Q(outcome=ModelCall.Outcome.MALFORMED)),
        billed=Count("id", filter=error & Q(cost__gt=0)),
        unpriced=Count("id", filter=error & Q(cost=None)),
        last=Max("recorded_at"),
    )
    closed = history.filter(
        Q(answered__gt=0)
        | Q(malformed__gte=MALFORMED_ALLOWED)
        | Q(billed__gte=BILLED_ERRORS_ALLOWED)
        | Q(unpriced__gte=UNPRICED_ERRORS_ALLOWED, last__gt=Now() - REST)
        | Q(unpriced__gte=UNPRICED_ERRORS_AT_MOST)
    )
    return {row["errand"] for row in closed}


def resting_errands(calls: QuerySet[ModelCall]) -> set[str]:
    """Errands that keep failing, which a scheduled run leaves alone for a while."""
    history = calls.values("errand").annotate(tries=Count("id"), last=Max("recorded_at"))
    tired = history.filter(tries__gte=TRIES_BEFORE_RESTING, last__gt=database_now() - REST)
    return {row["errand"] for row in tired}


class _TryAgain(Exception):
    def __init__(self, after: float | None) -> None:
        self.after = after


def _backoff(error: BaseException) -> bool | float:
    if not isinstance(error, _TryAgain):
        return False
    if error.after is None:
        return True
    return max(error.after, 0.01) if error.after <= LONGEST_WAIT_SECONDS else False


def _is_answered(calls: Sequence[ModelCall]) -> bool:
    return bool(calls) and calls[-1].outcome == ModelCall.Outcome.ANSWERED


def _provider(entrant: Entrant) -> tuple[str, str]:
    """Calls to one address with one key fail together. OpenRouter's are both empty."""
    return entrant.called.base_url, entrant.called.key_variable


@dataclass(frozen=True)
class _Request:
    errand: Errand
    claim: Claim
    parameters: dict[str, Any]
    estimate: Decimal
    prompt: str
    after_call: int
    """The id of the errand's last stored attempt, or 0."""


class _Run:
    """Each call waits in a thread of its own, and leaves every query to the clerk."""

    def __init__(
        self, errands: Sequence[Errand], claimant: Claimant, clerk: Clerk, report: Report
    ) -> None:
        self.claimant, self.clerk, self.report = claimant, clerk, report
        self.tally = budget.Tally()
        self.halted = {_provider(each.entrant): threading.Event() for each in errands}
        self.catalogue = Catalogue()

    def halt(self, errand: Errand, reason: str) -> None:
        self.report.fail(reason)
        self._halted(errand).set()

    def stop(self) -> None:
        for halted in self.halted.values():
            halted.set()

    def _halted(self, errand: Errand) -> threading.Event:
        return self.halted[_provider(errand.entrant)]

    def run_at(self, address: str, errands: Sequence[Errand]) -> int:
        """Run one address's errands at its own pace, and count the answers."""
        with ExitStack() as stack:
            stack.callback(lambda: connection.close())  # this thread's, looked up at the end
            if not address:
                self.catalogue, at_once = Catalogue.current(self.report), settings.MODEL_CONCURRENCY
            else:
                # Runs that queued behind a slow server would swamp it, and take every worker.
                turn = f"endpoint:{errands[0].purpose}:{sha256(address.encode()).hexdigest()[:32]}"
                if not stack.enter_context(self.claimant.claim(turn)):
                    self.report.progress(f"Another run is asking {errands[0].entrant.slug}.")
                    return 0
                at_once = settings.ENDPOINT_CONCURRENCY
            connection.close()
            pool = stack.enter_context(ThreadPoolExecutor(at_once))
            pending = {pool.submit(self.run, errand): errand for errand in errands}
            return sum(self._note(pending[each].label, each) for each in as_completed(pending))

    def _note(self, label: str, ended: Future[ModelCall | None]) -> bool:
        """Report how an errand ended, and say whether it was answered."""
        if error := ended.exception():
            self.report.fail(f"{label}: stopped by {type(error).__name__}: {error}")
        elif call := ended.result():
            self.report.progress(f"{label}: {call.error or 'answered'}")
            if call.error:
                self.report.fail(f"{label}: {call.error}")
            return not call.error
        return False

    def run(self, errand: Errand) -> ModelCall | None:
        """The last attempt, or None if the errand was not ours to run after all."""
        if self._halted(errand).is_set():
            return None
        if not (claim := self.clerk.do(self.claimant.take, errand.key)):
            return None
        calls: list[ModelCall] = []
        try:
            self._persist(errand, claim, calls)
        except _TryAgain:  # out of tries for this run; the last call says why
            if not errand.entrant.on_openrouter and calls[-1].http_status is None:
                self.halt(errand, _refusal(errand.entrant, calls[-1].error))
        except budget.BudgetSpent as spent:
            self.halt(errand, str(spent))
        finally:
            self.clerk.do(self.claimant.release, claim)
        return calls[-1] if calls else None

    def _persist(self, errand: Errand, claim: Claim, calls: list[ModelCall]) -> None:
        pause = settings.BACKOFF_SECONDS
        for attempt in stamina.retry_context(
            on=_backoff, attempts=TRIES_PER_RUN, timeout=None, wait_initial=pause, wait_jitter=pause
        ):
            with attempt:
                # A malformed reply goes round again, with the full prompt, until it is closed.
                while not _is_answered(calls) and (request := self._next(errand, claim)):
                    fault = self._attempt(request, calls)
                    if fault and fault.passing:
                        raise _TryAgain(fault.retry_after)
                    if fault and not (fault.amendable and len(calls) < MOST_AMENDED):
                        return

    def _next(self, errand: Errand, claim: Claim) -> _Request | None:
        """The call to make, once the budget has room. None if there is no more to ask."""
        while (request := self.clerk.do(self._prepare, errand, claim)) is budget.Grant.WAIT:
            self._halted(errand).wait(settings.BACKOFF_SECONDS)
        return request

    def _prepare(
        self, errand: Errand, claim: Claim
    ) -> _Request | Literal[budget.Grant.WAIT] | None:
        entrant, history = errand.entrant, ModelCall.objects.filter(errand=errand.key)
        last = max(history.values_list("id", flat=True), default=0)
        if (
            self._halted(errand).is_set()
            or (last and closed_errands(history))
            or not errand.wanted()
        ):
            return None
        if entrant.on_openrouter:
            parameters = self.catalogue.parameters(entrant)
            estimate = budget.estimate(
                entrant, errand.purpose, self.catalogue.dearest_call(entrant)
            )
            if budget.reserve(claim, errand.purpose, estimate, self.tally) is budget.Grant.WAIT:
                return budget.Grant.WAIT
        else:  # nobody knows its price, so it is outside the budget
            parameters, estimate = endpoints.parameters(entrant.called), Decimal(0)
        return _Request(errand, claim, parameters, estimate, errand.full_prompt, last)

    def _attempt(self, request: _Request, calls: list[ModelCall]) -> openrouter.Fault | None:
        errand, entrant = request.errand, request.errand.entrant
        deadline = settings.MODEL_DEADLINE_SECONDS
        if errand.purpose == Purpose.IN_PLAY:  # play moves on, and a hung call holds a worker
            deadline = min(deadline, IN_PLAY_DEADLINE_SECONDS)
        complete = openrouter.complete
        if not entrant.on_openrouter:
            complete = partial(endpoints.complete, entrant.called)
        started = time.monotonic()
        completion = complete(request.parameters, request.prompt, deadline)
        latency_ms = round((time.monotonic() - started) * 1000)
        for storing in stamina.retry_context(
            on=OUTAGE, attempts=None, timeout=KEEP_REPLY_SECONDS, wait_max=settings.BACKOFF_SECONDS
        ):
            with storing:
                again = storing.num > 1
                calls.append(self.clerk.do(self._store, request, completion, latency_ms, again))
        if completion.fault and completion.fault.halts:
            self.halt(errand, _refusal(entrant, completion.fault.message, completion.status))
        return completion.fault

    @transaction.atomic
    def _store(
        self, request: _Request, completion: openrouter.Completion, latency_ms: int, again: bool
    ) -> ModelCall:
        if again:  # the database may have gone down between committing and saying so
            since = ModelCall.objects.filter(errand=request.errand.key, pk__gt=request.after_call)
            if stored := since.filter(latency_ms=latency_ms, response=completion.response).first():
                return stored
        budget.release(request.claim)
        return store_attempt(
            request.errand,
            completion,
            self.catalogue,
            latency_ms=latency_ms,
            estimate=request.estimate,
            parameters=request.parameters,
        )


def _refusal(entrant: Entrant, error: str, status: int | None = None) -> str:
    who = "OpenRouter" if entrant.on_openrouter else f"The endpoint of {entrant.called.slug}"
    what = "refused the key or its credit" if status else "does not answer"
    return f"{who} {what} ({error}). No more calls were made to it in this run."


def run_errands(errands: Sequence[Errand], report: Report, noun: str = "forecast") -> None:
    """Those of a model that cannot be asked are skipped, and the summary says why."""
    obstacles = {each: roster.obstacle(each) for each in {errand.entrant for errand in errands}}
    skipped = " and ".join(sorted(set(filter(None, obstacles.values()))))
    runnable = [errand for errand in errands if not obstacles[errand.entrant]]
    if not runnable:
        if idle := roster.why_idle():
            report.summary = f"{idle}, so no model was asked."
            return
        report.summary = f"No {noun} is due."
    else:
        answered = _run_all(runnable, report)
        report.summary = f"Stored {answered} of {counted(len(runnable), noun)} due."
    if skipped:
        left_out = counted(sum(map(bool, obstacles.values())), "model")
        report.summary += f" Skipped {left_out}, because {skipped}."


def _run_all(errands: Sequence[Errand], report: Report) -> int:
    by_address: dict[str, list[Errand]] = {}
    for errand in errands:
        by_address.setdefault(errand.entrant.called.base_url, []).append(errand)
    with Claimant() as claimant, Clerk() as clerk, ThreadPoolExecutor(len(by_address)) as pool:
        run = _Run(errands, claimant, clerk, report)
        try:
            return sum(pool.map(run.run_at, by_address, by_address.values()))
        finally:
            run.stop()  # on Ctrl-C, calls in flight are stored and no more start
