"""The figures that an export publishes, from the site's own loaders."""

from collections.abc import Container
from typing import Any

from brier_cup.arena import portfolios
from brier_cup.audit.kinds import belonging
from brier_cup.audit.models import Seal
from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.maths.record import MARKET, QuestionRecord
from brier_cup.sealed import format
from brier_cup.sealed.format import body_of
from brier_cup.sealed.published import bankroll_row, closing_values, general_figures, standing_row
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.record import Record

QUESTIONS_AT_ONCE = 250


def _questions(record: Record, hidden_forecasts: Container[int]) -> dict[int, QuestionRecord]:
    """A few at a time, so that the database's rows are never all in memory."""
    ids = list(record.question_rows().order_by("pk").values_list("pk", flat=True))
    found: dict[int, QuestionRecord] = {}
    for start in range(0, len(ids), QUESTIONS_AT_ONCE):
        some = Question.objects.filter(pk__in=ids[start : start + QUESTIONS_AT_ONCE])
        for pk, question in load_questions(some).items():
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
        record = self._record
        bankrolls = [
            bankroll_row(slug, record.scores.get(slug, ()))
            for slug in sorted(record.members.keys() - {MARKET})
        ]
        return {
            "format": format.VERSION,
            "competition": head.competition.slug,
            "kind": str(head.competition.kind),
            "seal": head.number,
            "head": head.hash,
            "standings_by_lab": [standing_row(row) for row in record.standings(by_lab=True)],
            "standings_by_model": [standing_row(row) for row in record.standings(by_lab=False)],
            "bankrolls": bankrolls,
            "cash": [body_of(format.CASH_FIELDS, row) for row in self._cash],
            **self._general,
            **closing_values(record.standings(by_lab=True), record.standings(by_lab=False)),
        }
