"""This process's sheet of scores, brought up to date whenever it is asked for.

Facts are only ever appended, so a question needs scoring again only when a new one names it.
Nothing is stored, so nothing can be left stale by a crash, a restore or an upgrade.
"""

import gc
from collections import defaultdict
from collections.abc import Collection, Iterator

from django.db.models import QuerySet

from brier_cup.core.arrivals import Arrivals, Keeper
from brier_cup.core.db import id_list
from brier_cup.core.tables import batches
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.forecasts.models import Forecast, ModelCall, Purpose
from brier_cup.markets.models import Line
from brier_cup.maths.entry_prices import is_earlier_price
from brier_cup.maths.record import QuestionRecord
from brier_cup.maths.sheet import Reading, Sheet
from brier_cup.settlement.loading import as_text, load_questions
from brier_cup.settlement.models import Proof, Result
from brier_cup.settlement.verification import conflicts

QUESTIONS_AT_ONCE = 1000


def is_earlier(question: QuestionRecord) -> bool:
    """An archive of matches tells by a line's source, and a general question by its time."""
    line = question.locked_line() if question.archived else None
    return bool(line and is_earlier_price(line.source)) or question.price_is_earlier()


def costs_of(calls: QuerySet[ModelCall]) -> dict[tuple[int, str], float]:
    """By question and entrant. Summed here, since the database would sort them first."""
    costs: dict[tuple[int, str], float] = defaultdict(float)
    known = calls.exclude(cost=None)
    for question, slug, cost in known.values_list("question", "entrant__slug", as_text("cost")):
        costs[question, slug] += float(cost)
    return costs


def _readings(ids: Collection[int], competitions: Collection[int]) -> Iterator[Reading]:
    for batch in batches(sorted(ids), QUESTIONS_AT_ONCE):
        some = Question.objects.filter(pk__in=id_list(batch))
        homes = {
            pk: home for pk, home in some.values_list("pk", "competition") if home in competitions
        }
        if not homes:
            continue
        records = load_questions(Question.objects.filter(pk__in=id_list(homes)))
        calls = ModelCall.objects.filter(question__in=id_list(homes))
        costs, in_play = costs_of(calls), costs_of(calls.filter(purpose=Purpose.IN_PLAY))
        unruled = [pk for pk, each in records.items() if each.ruling is None]
        held = conflicts(Question.objects.filter(pk__in=id_list(unruled))) if unruled else {}
        earlier = {pk for pk, each in records.items() if each.ruling and is_earlier(each)}
        yield Reading(records.values(), homes, costs, held, earlier, in_play)


class _Scores:
    def __init__(self) -> None:
        self.sheet = Sheet()
        self._competitions: set[int] = set()
        self._proved: set[tuple[int, int]] = set()
        self._arrivals = [
            Arrivals(Question, "id"),
            *(Arrivals(each, "question") for each in (Lock, Line, Forecast, ModelCall, Result)),
        ]

    def catch_up(self, competitions: Collection[int]) -> Sheet:
        changed = set().union(*(each.subjects() for each in self._arrivals))
        # A proof stands or falls with how its fixture is matched, which is no fact.
        proved = set(Proof.standing().order_by().values_list("question", "pk"))
        changed |= {question for question, _ in proved ^ self._proved}
        if added := set(competitions) - self._competitions:
            changed |= set(
                Question.objects.filter(competition__in=added).values_list("pk", flat=True)
            )
        self._proved, self._competitions = proved, self._competitions | added
        self.sheet = self.sheet.updated(_readings(changed, self._competitions))
        return self.sheet


_keeper = Keeper(_Scores)


def current(competitions: Collection[int]) -> Sheet:
    """A sheet with every fact of these competitions, by id, that had been stored by now."""
    return _keeper.current(
        lambda scores: scores.catch_up(competitions), mark=lambda sheet: sheet.edition(competitions)
    )


def afresh(competitions: Collection[int]) -> Sheet:
    """`current` for one reader alone, who may be in a snapshot that the shared sheet has passed."""
    return _Scores().catch_up(competitions)


def warm() -> None:
    """Score everything now, so that no reader waits for it."""
    gc.disable()  # nothing here forms a cycle, and looking for them would add a third
    try:
        current(list(Competition.everything.values_list("pk", flat=True)))
    finally:
        gc.enable()
