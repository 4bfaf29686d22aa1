"""The figures that an export publishes, from the site's own loaders."""

from collections.abc import Container
from typing import Any

from brier_cup.arena import portfolios
from brier_cup.audit.kinds import belonging
from brier_cup.audit.models import Seal
from brier_cup.core.tables import batches
from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.maths.record import QuestionRecord
from brier_cup.sealed.published import closing_values, general_figures, main_figures
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.record import Record

QUESTIONS_AT_ONCE = 250


def _questions(record: Record, hidden_forecasts: Container[int]) -> dict[int, QuestionRecord]:
    """A few at a time, so that the database's rows are never all in memory."""
    ids = list(record.question_rows().order_by("pk").values_list("pk", flat=True))
    found: dict[int, QuestionRecord] = {}
    for some in batches(ids, QUESTIONS_AT_ONCE):
        for pk, question in load_questions(Question.objects.filter(pk__in=some)).items():
            # Hidden ones score nothing, but could list an entrant that a verifier cannot find.
            shown = (each for each in question.entries if each.id not in hidden_forecasts)
            question.entries, found[pk] = list(shown), question
    return found


class Figures:
    """Reads at once and computes later, so that the snapshot is held briefly."""

    def __init__(self, competition: Competition, hidden_forecasts: Container[int]) -> None:
        self._record = Record([competition])
        self._record.questions = _questions(self._record, hidden_forecasts)
        self._members = self._record.members
        credits = belonging("origin", competition).values_list("credit", flat=True)
        self._general = general_figures(set(credits.distinct()), self._record.questions.values())
        self.credits: list[str] = self._general.get("credits", [])
        agents = belonging("agent", competition).order_by("pk")
        held = portfolios.load(agents)
        self._cash = [
            (cohort, pk, slug, held[pk].cash)
            for cohort, pk, slug in agents.values_list("cohort", "pk", "entrant__slug")
        ]

    def published(self, head: Seal) -> dict[str, Any]:
        record, chain = self._record, head.competition
        about = chain.slug, str(chain.kind), head.number, head.hash
        tables = record.standings(by_lab=True), record.standings(by_lab=False)
        found = main_figures(about, tables, record.members.keys(), record.scores, self._cash)
        return found | self._general | closing_values(*tables)
