"""An archive's questions, and how each stood on the day before its lock."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from brier_cup.core.db import database_now
from brier_cup.core.facts import MADE_AT
from brier_cup.core.tables import batches
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.forecasts.families import RELATED, Matches, asked
from brier_cup.forecasts.setups import subjects
from brier_cup.markets.models import Line
from brier_cup.settlement.models import Result

LEAD = timedelta(days=1)
"""How long before its lock a replayed forecast is dated."""
BATCH = 200


def locks(archive: Competition) -> dict[int, datetime]:
    """By question, in time order. Void ones cannot score, and a match to come has no form yet."""
    own = {"question__in": archive.questions.exclude(fixture__isnull=False, current_for=None)}
    stored = Lock.objects.filter(**own).order_by("id").values_list("question", "locks_at")
    results = dict(Result.objects.filter(**own).order_by("id").values_list("question", "outcome"))
    now = database_now()
    to_come = not isinstance(archive.traits, Matches)
    in_order = sorted((time, question) for question, time in dict(stored).items())
    return {pk: time for time, pk in in_order if results.get(pk, to_come or time <= now)}


def priced(archive: Competition, locked: dict[int, datetime]) -> set[int]:
    """Those of `locked` that The Market plays."""
    lines = Line.objects.filter(question__competition=archive, in_play=False)
    return {pk for pk, at in lines.values_list("question", MADE_AT) if at < locked.get(pk, at)}


def as_they_stood(
    questions: Sequence[int], locked: dict[int, datetime]
) -> Iterator[subjects.Subject]:
    """A few at a time, so that memory does not grow with their number."""
    for batch in batches(questions, BATCH):
        found = Question.objects.select_related(*RELATED).in_bulk(batch)
        now = database_now()
        for pk in batch:
            question, at = found[pk], locked[pk] - LEAD
            yield asked(question).subject(question, at if question.fixture else min(at, now))
