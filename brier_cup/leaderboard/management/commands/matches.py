from typing import Any

from brier_cup.core.tables import in_batches
from brier_cup.leaderboard import matches, questions
from brier_cup.leaderboard.commands import ReportCommand
from brier_cup.leaderboard.scope import Scope


class Command(ReportCommand):
    help = "Print a competition's matches or questions, with their results and forecasts."

    def list_questions(self, scope: Scope, options: dict[str, Any]) -> None:
        ids = questions.of(scope).order_by("pk").values_list("pk", flat=True)
        listed = in_batches(ids, questions.question_rows)
        if options["json"]:
            self.show([], list(listed), options)
        else:
            columns = questions.COLUMNS if options["csv"] else questions.FEW_COLUMNS
            self.show(columns, list(map(questions.flat, listed)), options)

    def report(self, scope: Scope, options: dict[str, Any]) -> None:
        if not scope.words.sport:
            self.list_questions(scope, options)
            return
        table = matches.match_rows(matches.in_order(scope.fixtures()))
        flat = [matches.flat_match(row) for row in table]
        columns = [*matches.MATCH_COLUMNS, "replays"]
        if options["csv"]:  # too wide for a terminal
            stated = [matches.flat_forecasts(row) for row in table]
            columns += [*matches.LINE_COLUMNS, *{name: None for row in stated for name in row}]
            flat = [row | chances for row, chances in zip(flat, stated, strict=True)]
        self.show([*columns, "winner"], table, options, flat=flat)
