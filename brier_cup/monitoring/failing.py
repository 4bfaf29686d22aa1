"""Models that were asked for a forecast, failed, and could still make it before the lock."""

import re
from collections import defaultdict
from dataclasses import dataclass
from html import unescape

from django.db.models import Exists, F, OuterRef
from django.db.models.functions import Coalesce

from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.models import Entrant, Forecast, ModelCall, Purpose
from brier_cup.forecasts.runner import closed_errands, resting_errands

LONGEST_ERROR = 200
_PAGE = re.compile(r"<(!doctype|html|head|body|title|h1)\b", re.IGNORECASE)
_MARKUP = re.compile(r"<(style|script)\b.*?(</\1>|$)|<[^>]*>?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Failing:
    entrant: Entrant
    missing: int
    error: str
    """Its latest."""
    stalled: bool
    """It is out of tries for some of them, or has failed so often that it rests."""

    @property
    def text(self) -> str:
        error = self.error
        if _PAGE.search(error):  # a web server's error page, which may be cut off inside a tag
            error = " ".join(unescape(_MARKUP.sub(" ", error)).split())
        return (
            f"{self.entrant.slug} has no forecast for {counted(self.missing, 'open question')}. "
            f"Its last call failed: {error[:LONGEST_ERROR].rstrip('.:')}."
        )

    @property
    def cure(self) -> str:
        if not self.stalled:
            return "It will be asked again."
        return (
            "It has used up its tries. A change to its endpoint, key or tuning gives them back, "
            'and so does "Ask again" under Entrants in the admin, or: '
            f"brier-cup roster retry {self.entrant.called.slug}"
        )


def _failures(questions: list[int]) -> list[tuple[int, int, int, str, str]]:
    """The failed calls for forecasts that are still lacking, oldest first."""
    made = Forecast.everything.filter(
        question=OuterRef("question"), entrant=OuterRef("entrant"), asking=OuterRef("asking")
    )
    calls = (
        ModelCall.objects.filter(
            question__in=questions, purpose=Purpose.FORECAST, entrant__active=True
        )
        .annotate(asking=Coalesce(F("question__current_for__postponements"), 0))
        .filter(~Exists(made))
        .exclude(outcome=ModelCall.Outcome.ANSWERED)
    )
    rows = calls.values_list("id", "entrant", "question", "errand", "error", "asking")
    # A match's errand ends in its postponements, and those from before the last are void.
    return sorted(row[:5] for row in rows if row[3].split(":")[3:4] in ([], [str(row[5])]))


def failing() -> list[Failing]:
    questions = list(Question.still_open().values_list("pk", flat=True))
    by_entrant = defaultdict(list)
    for _, entrant_id, *rest in _failures(questions):
        by_entrant[entrant_id].append(rest)
    found = []
    for entrant in (
        Entrant.objects.filter(pk__in=by_entrant).select_related("twin_of").order_by("slug")
    ):
        asked, errands, errors = zip(*by_entrant[entrant.pk], strict=True)
        calls = ModelCall.objects.filter(errand__in=set(errands))
        stalled = bool(closed_errands(calls) | resting_errands(calls))
        found.append(Failing(entrant, len(set(asked)), errors[-1], stalled))
    return found
