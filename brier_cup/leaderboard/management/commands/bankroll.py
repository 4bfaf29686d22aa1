from argparse import ArgumentParser
from typing import Any

from brier_cup.leaderboard import bankrolls, ledgers, marks
from brier_cup.leaderboard.commands import ReportCommand
from brier_cup.leaderboard.scope import Scope


class Command(ReportCommand):
    help = "Print each entrant's quarter-Kelly bankroll."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--ledger", action="store_true", help="one row for every bet instead")

    def report(self, scope: Scope, options: dict[str, Any]) -> None:
        if not (scope.words.sport or options["json"] or options["csv"]):
            self.note(bankrolls.NO_BETS)
            return
        table = bankrolls.bankrolls(scope.record)
        if options["ledger"] or options["json"]:
            for row in table:
                folded = ledgers.folded(scope.record, row["entrant"])
                row["ledger"] = [bet | {"replay": row["replay"]} for bet in folded]
        if options["ledger"]:
            bets = [bet for row in table for bet in row["ledger"]]
            self.show([*ledgers.COLUMNS, "replay"], bets, options)
        else:
            columns = [*bankrolls.BANKROLL_COLUMNS, *bankrolls.LUCK_COLUMNS, *marks.COLUMNS]
            self.show(columns, table, options, flat=list(map(bankrolls.flat_bankroll, table)))
