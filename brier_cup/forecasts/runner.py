"""Running many errands at once, each under a claim, with backoff and within the budget."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import Any, Literal

import stamina
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, F, Max, Q, QuerySet
from django.db.models.functions import Coalesce, Now

from brier_cup.core.claims import Claimant
from brier_cup.core.clerk import OUTAGE, Clerk
from brier_cup.core.db import database_now
from brier_cup.core.jobs import Report
from brier_cup.core.models import Claim
from brier_cup.core.text import counted
from brier_cup.forecasts import budget, endpoints, openrouter, roster
from brier_cup.forecasts.amendments import overlaid
from brier_cup.forecasts.attempts import Errand, store_attempt
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.models import Entrant, ModelCall, Purpose
from brier_cup.forecasts.steward import Steward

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


def _that_count(calls: QuerySet[ModelCall]) -> QuerySet[ModelCall]:
    """A model that is mended gets its tries back. An answer counts for ever, so none is redrawn."""
    return calls.alias(mended=Coalesce("entrant__twin_of__mended_at", "entrant__mended_at")).filter(
        Q(mended=None) | Q(recorded_at__gt=F("mended")) | Q(outcome=ModelCall.Outcome.ANSWERED)
    )


def closed_errands(calls: QuerySet[ModelCall]) -> set[str]:
    """Errands that are answered, or have failed too often to be tried now."""
    error = Q(outcome=ModelCall.Outcome.ERROR)
    history = (
        _that_count(calls)
        .values("errand")
        .annotate(
            answered=Count("id", filter=Q(outcome=ModelCall.Outcome.ANSWERED)),
            malformed=Count("id", filter=Q(outcome=ModelCall.Outcome.MALFORMED)),
            billed=Count("id", filter=error & Q(cost__gt=0)),
            unpriced=Count("id", filter=error & Q(cost=None)),
            last=Max("recorded_at"),
        )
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
    history = (
        _that_count(calls).values("errand").annotate(tries=Count("id"), last=Max("recorded_at"))
    )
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

    def __init__(self, steward: Steward, clerk: Clerk) -> None:
        self.steward, self.clerk, self.report = steward, clerk, steward.report
        self.halted: dict[tuple[str, str], threading.Event] = defaultdict(threading.Event)
        self.slots: dict[str, threading.Semaphore] = {}
        self.stopped = False
        self.catalogue = Catalogue()

    def halt(self, errand: Errand, reason: str) -> None:
        if not self._halted(errand).is_set():
            self._halted(errand).set()
            self.report.fail(reason)

    def stop(self) -> None:
        self.stopped = True
        for halted in list(self.halted.values()):
            halted.set()

    def _halted(self, errand: Errand) -> threading.Event:
        return self.halted[_provider(errand.entrant)]

    def _is_over(self, errand: Errand) -> bool:
        return self.stopped or self._halted(errand).is_set()

    def _draw(self, errands: Iterator[Errand]) -> tuple[Errand, Claim | None] | None:
        """The next errand, with its claim if it is ours to run."""
        if self.stopped or (errand := next(errands, None)) is None:
            return None
        if self._halted(errand).is_set():
            return errand, None
        try:
            return errand, self.steward.take(errand)
        except Exception as error:
            self._crashed(errand, error)
            return errand, None

    def _crashed(self, errand: Errand, error: Exception) -> None:
        self.report.fail(f"{errand.label}: stopped by {type(error).__name__}: {error}")

    def run_at(self, address: str, queue: Iterable[Errand]) -> int:
        """Run one address's errands at its own pace, and count the answers."""
        errands = iter(queue)
        if (first := self.clerk.do(next, errands, None)) is None:
            return 0
        with ExitStack() as stack:
            stack.callback(lambda: connection.close())  # this thread's, looked up at the end
            if not address:
                self.catalogue, at_once = Catalogue.current(self.report), settings.MODEL_CONCURRENCY
            elif stack.enter_context(self.steward.turn(address, first.purpose)):
                at_once = settings.ENDPOINT_CONCURRENCY
            else:
                self.report.progress(f"Another run is asking {first.entrant.slug}.")
                return 0
            connection.close()
            self.slots[address] = threading.Semaphore(at_once)
            workers = at_once + self.steward.ready_ahead(at_once)
            if isinstance(queue, Sized):
                workers = min(workers, len(queue))
            pool = stack.enter_context(ThreadPoolExecutor(workers))
            return sum(pool.map(self._work, [chain([first], errands)] * workers))

    def _work(self, errands: Iterator[Errand]) -> int:
        """Errands are drawn as they are needed, so a long queue can make them as it goes."""
        answered = 0
        while drawn := self.clerk.do(self._draw, errands):
            errand, claim = drawn
            try:
                answered += bool(claim and self.run(errand, claim))
            except Exception as error:
                self._crashed(errand, error)
        return answered

    def run(self, errand: Errand, claim: Claim) -> bool:
        """Was it answered?"""
        calls: list[ModelCall] = []
        try:
            self._persist(errand, claim, calls)
        except _TryAgain:  # out of tries for this run; the last call says why
            if not errand.entrant.on_openrouter and calls[-1].http_status is None:
                self.halt(errand, _refusal(errand.entrant, calls[-1].error))
        except budget.BudgetSpent as spent:
            self.halt(errand, str(spent))
        finally:
            self.clerk.do(self._end, errand, claim, calls)
        return _is_answered(calls)

    def _end(self, errand: Errand, claim: Claim, calls: Sequence[ModelCall]) -> None:
        if calls:
            self.steward.ended(errand, calls[-1])
        self.steward.release(errand, claim)

    def _persist(self, errand: Errand, claim: Claim, calls: list[ModelCall]) -> None:
        pause = settings.BACKOFF_SECONDS
        for attempt in stamina.retry_context(
            on=_backoff, attempts=TRIES_PER_RUN, timeout=None, wait_initial=pause, wait_jitter=pause
        ):
            with attempt:
                # A malformed reply goes round again, told what was wrong, until it is closed.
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
        tried = sorted(history.values_list("id", flat=True))
        if self._is_over(errand) or (tried and closed_errands(history)) or not errand.wanted():
            return None
        if entrant.on_openrouter:
            usual = self.catalogue.parameters(entrant)
            estimate = self.steward.reserve(errand, claim, self.catalogue.dearest_call(entrant))
            if estimate is None:
                return budget.Grant.WAIT
        else:  # nobody knows its price, so it is outside the budget
            usual, estimate = endpoints.parameters(entrant.called, errand.key), Decimal(0)
        malformed = _that_count(history).filter(outcome=ModelCall.Outcome.MALFORMED).order_by("id")
        if tried and (fault := malformed.values_list("error", flat=True).last()):
            errand = errand.corrected(fault)
        parameters = overlaid(usual, errand.parameters)
        last = tried[-1] if tried else 0
        return _Request(errand, claim, parameters, estimate, errand.full_prompt, last)

    def _attempt(self, request: _Request, calls: list[ModelCall]) -> openrouter.Fault | None:
        errand, entrant = request.errand, request.errand.entrant
        deadline = settings.MODEL_DEADLINE_SECONDS
        if errand.purpose == Purpose.IN_PLAY:  # play moves on, and a hung call holds a worker
            deadline = min(deadline, IN_PLAY_DEADLINE_SECONDS)
        complete = openrouter.complete
        if not entrant.on_openrouter:
            complete = partial(endpoints.complete, entrant.called, fixed=errand.parameters)
        with self.slots[entrant.called.base_url]:
            if self._is_over(errand):
                return None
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
        call = store_attempt(
            request.errand,
            completion,
            self.catalogue,
            latency_ms=latency_ms,
            estimate=request.estimate,
            parameters=request.parameters,
        )
        self.steward.settle(request.errand, request.claim, call)
        return call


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
        by_address: dict[str, list[Errand]] = {}
        for errand in runnable:
            by_address.setdefault(errand.entrant.called.base_url, []).append(errand)
        with Claimant() as claimant:
            answered = run_queues(by_address, Steward(claimant, report))
        report.summary = f"Stored {answered} of {counted(len(runnable), noun)} due."
    if skipped:
        left_out = counted(sum(map(bool, obstacles.values())), "model")
        report.summary += f" Skipped {left_out}, because {skipped}."


def run_queues(by_address: Mapping[str, Iterable[Errand]], steward: Steward) -> int:
    """Run each address's errands in their order, and count the answers. OpenRouter's is empty."""
    with Clerk() as clerk, ThreadPoolExecutor(len(by_address) or 1) as pool:
        run = _Run(steward, clerk)
        try:
            return sum(pool.map(run.run_at, by_address, by_address.values()))
        finally:
            run.stop()  # on Ctrl-C, calls in flight are stored and no more start
