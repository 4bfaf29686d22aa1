"""Each roster model answers each open question once, within the `predict` job."""

from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import Max

from brier_cup.core.db import database_now
from brier_cup.core.jobs import Report
from brier_cup.fixtures_app.models import Lock
from brier_cup.forecasts import roster
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.models import Entrant, ModelCall, Purpose
from brier_cup.forecasts.predict import NO_REST_WITHIN
from brier_cup.forecasts.runner import closed_errands, resting_errands, run_errands
from brier_cup.zero.models import Brief, Restatement
from brier_cup.zero.questions import still_open
from brier_cup.zero.replies import Considered, read_reply, write_prompt


def errand_key(brief: Brief, entrant: Entrant) -> str:
    return f"zero:{brief.question_id}:{entrant.pk}"


def errand_for(brief: Brief, entrant: Entrant, at: datetime | None = None) -> Errand:
    """Only the demo's history passes `at`."""
    question = brief.question

    def wanted() -> bool:
        seated = roster.models().filter(pk=entrant.pk, active=True).exists()
        return seated and (at is not None or still_open().filter(pk=brief.pk).exists())

    def keep(call: ModelCall, answer: Considered) -> None:
        forecast = question.forecasts.create(
            entrant=entrant, call=call, asking=0, supplied_at=at, **answer.stated.fields()
        )
        Restatement.objects.create(
            forecast=forecast, text=answer.restatement, assumptions=answer.assumptions
        )

    return Errand(
        key=errand_key(brief, entrant),
        label=f"{entrant.slug} on {question}",
        entrant=entrant,
        question=question,
        purpose=Purpose.FORECAST,
        prompt=write_prompt(brief, at or database_now()),
        wanted=wanted,
        read=partial(read_reply, named=brief.named),
        keep=keep,
    )


def due() -> list[Errand]:
    """Soonest lock first. An errand that keeps failing rests, except near its lock."""
    briefs = still_open().select_related("question")
    calls = ModelCall.objects.filter(question__brief__in=briefs)
    distant = Lock.pending(database_now() + NO_REST_WITHIN).values("question")
    closed = closed_errands(calls) | resting_errands(calls.filter(question__in=distant))
    active = roster.active()
    errands = (
        errand_for(brief, entrant)
        for brief in briefs.alias(closes=Max("question__locks__locks_at")).order_by("closes", "pk")
        for entrant in active
    )
    return [errand for errand in errands if errand.key not in closed]


def ask_after_the_matches(*, report: Report, **_: Any) -> None:
    if errands := due():
        own = Report(report.progress)
        run_errands(errands, own, "Brier Zero forecast")
        for problem in own.problems:
            report.fail(problem)
        if own.summary not in report.summary:
            report.summary += f" {own.summary}"
