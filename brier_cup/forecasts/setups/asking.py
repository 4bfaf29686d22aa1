"""Turning a question into errands. Live or replayed, every setup is asked through here."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from brier_cup.core.db import take_turn
from brier_cup.forecasts.answers import Stated, read_forecast
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.models import Entrant, Forecast, ModelCall
from brier_cup.forecasts.prompts import HEAVIEST
from brier_cup.forecasts.runner import TRIES_PER_RUN, closed_errands
from brier_cup.forecasts.setups import briefings, wording
from brier_cup.forecasts.setups.spec import Spec
from brier_cup.forecasts.setups.subjects import Subject

LONGEST_ASKED_RATIONALE = 200
"""A small model that may go on does so until the token limit."""


def spec_of(entrant: Entrant) -> Spec:
    """A roster model is the plainest setup, and its twin the one with just the price."""
    if entrant.setup:
        return entrant.setup.spec
    shown = ["price"] if entrant.kind == Entrant.Kind.TWIN else []
    return Spec(model=entrant.model_name, briefing=shown)


def needs_a_match(spec: Spec) -> tuple[str, str] | None:
    """The key that keeps it from any other question, and why."""
    for each in briefings.named(spec.briefing):
        if each.for_matches:
            return (
                "briefing",
                f"{each.name} tells of a match's sides, and these questions have none",
            )
    if spec.anonymous:
        return "anonymous", "only a match can be asked without names. A question is its own text"
    if wording.is_for_matches(spec):
        return "prompt", "these questions need {facts}, and have no {home}, {away} or the like"
    return None


def keys_of(entrant: Entrant, purpose: str, question: int, asking: int = 0) -> list[str]:
    """One for each sample. A setup that is mended before its first answer starts afresh."""
    key = f"{purpose}:{question}:{entrant.pk}:{asking}"
    if entrant.setup is None:
        return [key]
    return [f"{key}:{entrant.setup.pk}:{sample}" for sample in range(entrant.setup.spec.samples)]


class Asker:
    """For one run, since its briefings may keep what they have read."""

    def __init__(self) -> None:
        self._writers: dict[str, briefings.Writer] = {}

    def _told(self, briefing: briefings.Briefing, spec: Spec, subject: Subject) -> str | None:
        if briefing.writer is None:
            return ""
        if briefing.name not in self._writers:
            self._writers[briefing.name] = briefing.writer()
        return self._writers[briefing.name](subject, spec.anonymous)

    def lacks(self, entrant: Entrant, subject: Subject) -> str:
        """What its briefings need and this question has not, or nothing."""
        spec = spec_of(entrant)
        if subject.fixture is None and needs_a_match(spec):
            return "two sides"
        choosy = (each for each in briefings.named(spec.briefing) if each.needs)
        return next((each.needs for each in choosy if self._told(each, spec, subject) is None), "")

    def prompt(self, entrant: Entrant, subject: Subject) -> str | None:
        """None if a briefing has nothing to tell: an entrant is never asked without it."""
        spec = spec_of(entrant)
        if subject.fixture is None and needs_a_match(spec):
            return None
        told = [self._told(each, spec, subject) for each in briefings.named(spec.briefing)]
        if None in told:
            return None
        return wording.write(spec, subject, "\n".join(filter(None, told)))

    def errands(
        self,
        entrant: Entrant,
        subject: Subject,
        *,
        purpose: str,
        wanted: Callable[[], bool],
        asking: int = 0,
        backdated: bool = False,
        closed: Collection[str] = (),
    ) -> list[Errand]:
        """One for each sample that is not `closed`."""
        spec, question = spec_of(entrant), subject.question
        keys = keys_of(entrant, purpose, question.pk, asking)
        still_open = [key for key in keys if key not in closed]
        if not still_open or (prompt := self.prompt(entrant, subject)) is None:
            return []
        weights = spec.answer == "weights"
        read = partial(read_forecast, market=subject.market, weights=weights, labels=subject.labels)

        def keep(call: ModelCall, stated: Stated) -> None:
            Forecast.everything.create(
                question=question,
                entrant=entrant,
                call=call,
                asking=asking,
                supplied_at=subject.at if backdated else None,
                **stated.fields(),
            )

        sampled = len(keys) > 1
        return [
            Errand(
                key=key,
                label=f"{entrant.slug} on {question}",
                entrant=entrant,
                question=question,
                purpose=purpose,
                prompt=prompt,
                wanted=wanted,
                read=read,
                keep=(lambda call, stated: None) if sampled else keep,
                parameters=_parameters(spec, subject),
                after=partial(_conclude, keys, read, keep) if sampled else None,
            )
            for key in still_open
        ]


def _parameters(spec: Spec, subject: Subject) -> dict[str, Any]:
    demanded: dict[str, Any] = {}
    if spec.answer == "weights":
        demanded["response_format"] = _weights_schema(subject.answer_keys)
    for briefing in briefings.named(spec.briefing):
        demanded |= briefing.parameters
    return demanded | spec.parameters


def _weights_schema(outcomes: Sequence[str]) -> dict[str, Any]:
    """From 1, because a small model that may write 0 writes nothing else."""
    fields: dict[str, Any] = {
        outcome: {"type": "integer", "minimum": 1, "maximum": HEAVIEST} for outcome in outcomes
    }
    fields["rationale"] = {"type": "string", "maxLength": LONGEST_ASKED_RATIONALE}
    schema = {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }
    named = {"name": "forecast", "strict": True, "schema": schema}
    return {"type": "json_schema", "json_schema": named}


def _conclude(
    keys: Sequence[str], read: Callable[[str], Stated], keep: Callable[[ModelCall, Stated], None]
) -> None:
    """Once no sample is left to ask, store the mean of the valid ones."""
    take_turn(keys[0])  # or two runs could each store a last sample, and neither see the other's
    calls = ModelCall.objects.filter(errand__in=keys)
    tries = Counter(calls.values_list("errand", flat=True))
    hopeless = {key for key in keys if tries[key] > TRIES_PER_RUN}  # it failed in two runs at least
    if len(closed_errands(calls) | hopeless) < len(keys):
        return
    valid = list(calls.filter(outcome=ModelCall.Outcome.ANSWERED).order_by("id"))
    if not valid or Forecast.everything.filter(call__in=valid).exists():
        return
    samples = [read(call.reply) for call in valid]
    last = samples[-1]
    mean = {
        outcome: sum((each.probabilities[outcome] for each in samples[:-1]), chance) / len(samples)
        for outcome, chance in last.probabilities.items()
    }
    rationale = f"The mean of the valid samples, {len(samples)} of {len(keys)}."
    if last.rationale:
        rationale += f" The last said: {last.rationale}"
    keep(valid[-1], Stated(mean, rationale, last.market))
