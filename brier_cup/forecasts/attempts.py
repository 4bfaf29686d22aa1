"""Judging one reply and storing it, together with the answer that it holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from typing import Any

from django.db import DataError, IntegrityError, transaction

from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.answers import Malformed
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.models import Entrant, ModelCall, Prompt, Setup
from brier_cup.forecasts.openrouter import Completion, Fault


@dataclass(frozen=True)
class Errand:
    """One answer wanted from one model."""

    key: str
    label: str
    entrant: Entrant
    question: Question | None
    purpose: str
    prompt: str
    wanted: Callable[[], bool]
    """Asked before each attempt, since things may have moved on."""
    read: Callable[[str], Any]
    """Finds the answer in a reply, or raises `Malformed`."""
    keep: Callable[[ModelCall, Any], object]
    """Stores the answer, in the same transaction as its call. It must not use the network."""
    preamble: Prompt | None = None
    """Sent before `prompt`, and stored once however many errands share it."""
    parameters: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Sent as they are, over the model's usual ones."""
    after: Callable[[], object] | None = None
    """Called in the transaction of every attempt, however that ended."""

    def corrected(self, fault: str) -> "Errand":
        """The same words at temperature 0 would get the same reply, so the retry says more."""
        told = f"Your last reply could not be used: {' '.join(fault.split())}."
        return replace(self, prompt=f"{self.prompt}\n\n{told} Answer again, as asked above.")

    @property
    def full_prompt(self) -> str:
        return Prompt(preamble=self.preamble, text=self.prompt).full_text


def _edited(model: Entrant) -> str:
    """What is no longer as it was when the model was asked, if anything."""
    if model.setup:  # its content names the model
        return "setup" * Setup.objects.filter(entrant=model.pk, pk__gt=model.setup.pk).exists()
    as_asked = Entrant.objects.filter(
        pk=model.pk, slug=model.slug, endpoint_model=model.endpoint_model
    )
    withdrawn = as_asked.values_list("withdrawn_at", flat=True)
    return "slug" if not withdrawn else "seat" * any(withdrawn)


@transaction.atomic(savepoint=False)
def store_attempt(
    errand: Errand,
    completion: Completion,
    catalogue: Catalogue,
    *,
    latency_ms: int,
    estimate: Decimal,
    parameters: dict[str, Any] | None = None,
) -> ModelCall:
    """Without `parameters`, the request is taken to have been the catalogue's."""
    model, served = errand.entrant.called, completion.about.get("model", "")
    slug, listed = model.model_name, model.on_openrouter
    if listed and completion.fault is None and catalogue.is_another_model(slug, served):
        completion.fault = Fault(f"another model answered: {served}")

    if edited := _edited(model):
        completion.fault = Fault(f"the {edited} was edited while {model.slug} was being asked")

    stated, outcome, error = None, ModelCall.Outcome.MALFORMED, completion.unusable
    if completion.fault:
        outcome, error = ModelCall.Outcome.ERROR, completion.fault.message
    elif not error:
        try:
            stated = errand.read(completion.content)
            outcome = ModelCall.Outcome.ANSWERED
        except Malformed as malformed:
            error = str(malformed)

    record = partial(
        ModelCall.objects.create,
        entrant=errand.entrant,
        question=errand.question,
        purpose=errand.purpose,
        errand=errand.key,
        prompt=Prompt.of(errand.prompt, errand.preamble),
        parameters=parameters or catalogue.parameters(errand.entrant),
        http_status=completion.status,
        reply=completion.content,
        response=completion.response,
        served_model=served,
        served_unexpected=listed and not catalogue.is_expected(slug, served),
        provider=completion.about.get("provider", ""),
        generation_id=completion.about.get("id", ""),
        latency_ms=latency_ms,
        cost=completion.cost,
        charged=estimate if completion.cost is None else completion.cost,
    )
    if stated is None and errand.after is None:
        return record(outcome=outcome, error=error)
    try:
        with transaction.atomic():
            call = record(outcome=outcome, error=error)
            if stated is not None:
                errand.keep(call, stated)
            if errand.after:
                errand.after()
    except (DataError, IntegrityError) as refusal:
        # The call was paid for, so it stays in the record and the budget whatever else fails.
        return record(outcome=ModelCall.Outcome.ERROR, error=f"not stored: {refusal}")
    return call
