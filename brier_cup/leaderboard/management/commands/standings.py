from argparse import ArgumentParser
from typing import Any

from brier_cup.core.commands import add_period_options
from brier_cup.core.errors import Refused
from brier_cup.leaderboard import notices, rows, versus
from brier_cup.leaderboard.commands import ReportCommand
from brier_cup.leaderboard.scope import Scope


class Command(ReportCommand):
    help = "Print a competition's leaderboard."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add_period_options(parser)
        parser.add_argument("--by", choices=["lab", "model"], default="lab")
        parser.add_argument(
            "--versus", nargs=2, metavar=("A", "B"), help="two entrants head to head instead"
        )

    def report(self, scope: Scope, options: dict[str, Any]) -> None:
        if options["versus"]:
            self.head_to_head(scope, options)
        else:
            self.leaderboard(scope, options)
        if not (options["json"] or options["csv"]) and (note := notices.not_closing(scope.record)):
            self.say(note)

    def leaderboard(self, scope: Scope, options: dict[str, Any]) -> None:
        by_lab = options["by"] == "lab"
        table = rows.standings(scope.record, by_lab=by_lab)
        if options["json"]:
            for row, each in zip(table, scope.record.board.standings(by_lab=by_lab), strict=True):
                row |= rows.diagnosis(scope.record, each)
        flat = [rows.flat_standing(row) for row in table]
        self.show(rows.STANDINGS_COLUMNS, table, options, flat=flat)

    def head_to_head(self, scope: Scope, options: dict[str, Any]) -> None:
        a, b = options["versus"]
        for slug in (a, b):
            if slug not in scope.record.board.members:
                known = ", ".join(sorted(scope.record.board.members)) or "none"
                raise Refused(f"There is no entrant {slug} here. Its entrants are: {known}.")
        if a == b:
            raise Refused("--versus needs two different entrants.")
        row = versus.row(scope.record, a, b)
        self.show(versus.COLUMNS, [row], options, flat=[versus.flat(row)])
