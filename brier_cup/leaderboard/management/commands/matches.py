from typing import Any

from brier_cup.leaderboard import matches
from brier_cup.leaderboard.commands import ReportCommand
from brier_cup.leaderboard.scope import Scope


class Command(ReportCommand):
    help = "Print a competition's matches, with their results and forecasts."

    def report(self, scope: Scope, options: dict[str, Any]) -> None:
        table = matches.match_rows(matches.in_order(scope.fixtures()))
        flat = [matches.flat_match(row) for row in table]
        columns = [*matches.MATCH_COLUMNS, "replays"]
        if options["csv"]:  # too wide for a terminal
            stated = [matches.flat_forecasts(row) for row in table]
            columns += [*matches.LINE_COLUMNS, *{name: None for row in stated for name in row}]
            flat = [row | chances for row, chances in zip(flat, stated, strict=True)]
        self.show([*columns, "winner"], table, options, flat=flat)
