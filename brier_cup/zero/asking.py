"""Each roster model answers each open question once, within the `predict` job."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from brier_cup.core.db import database_now
from brier_cup.core.jobs import Report
from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.forecasts import predict, roster
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.families import Asked
from brier_cup.forecasts.models import Entrant, ModelCall, Purpose
from brier_cup.forecasts.setups.asking import Asker
from brier_cup.zero.models import Brief, Restatement
from brier_cup.zero.questions import FAMILY, still_open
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


class OperatorQuestions(Asked):
    """Only roster models are asked, and each restates the question before it answers."""

    noun = "Brier Zero forecast"

    def errands(
        self,
        question: Question,
        entrants: Sequence[Entrant],
        asker: Asker,
        now: datetime,
        closed: Collection[str],
    ) -> list[Errand]:
        models = (each for each in entrants if each.kind == Entrant.Kind.MODEL)
        errands = (errand_for(question.brief, each) for each in models)
        return [each for each in errands if each.key not in closed]


BRIER_ZERO = OperatorQuestions(FAMILY, slug=Competition.ZERO, page="zero")


def due() -> list[Errand]:
    return predict.errands_due(Question.objects.filter(brief__in=still_open()), scheduled=True)


def ask_after_the_matches(*, report: Report, **_: Any) -> None:
    predict.ask_next(BRIER_ZERO, report, scheduled=True)
