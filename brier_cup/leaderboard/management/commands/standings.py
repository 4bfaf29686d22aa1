from argparse import ArgumentParser
from typing import Any

from brier_cup.core.commands import add_period_options
from brier_cup.core.errors import Refused
from brier_cup.leaderboard import marks, notices, rows, terminal, versus
from brier_cup.leaderboard.commands import ReportCommand
from brier_cup.leaderboard.scope import Scope


class Command(ReportCommand):
    help = "Print a competition's leaderboard."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add_period_options(parser)
        parser.add_argument("--by", choices=["lab", "model"], default="lab")
        parser.add_argument(
            "--versus",
            nargs=2,
            metavar=("A", "B"),
            help="two entrants, or labs as lab:NAME, head to head instead",
        )

    def report(self, scope: Scope, options: dict[str, Any]) -> None:
        if options["versus"]:
            self.head_to_head(scope, options)
        else:
            self.leaderboard(scope, options)
        if not (options["json"] or options["csv"] or options.get("without_notices")):
            for notice in (notices.hand_picked, notices.not_closing):
                self.note(notice(scope.record))
            if not scope.words.sport:
                self.note(notices.TWICE)

    def note(self, text: str) -> None:
        for line in terminal.wrapped(text):
            self.say(line)

    def leaderboard(self, scope: Scope, options: dict[str, Any]) -> None:
        by_lab = options["by"] == "lab"
        if not (options["json"] or options["csv"]):
            table = rows.brief_standings(scope.record, by_lab=by_lab)
            for line in terminal.standings(table):
                self.say(line)
            self.note("The gap is to the market, and lower is better. --json and --csv have more.")
            self.note(notices.shared_level(scope.record))
            for note in (
                notices.replayed(scope.record),
                *marks.notes(table, "entrant", scope.words),
            ):
                self.note(note)
            for line in terminal.early_read(table):
                self.say(line)
            return
        table = rows.standings(scope.record, by_lab=by_lab)
        if options["json"]:
            for row, each in zip(table, scope.record.board.standings(by_lab=by_lab), strict=True):
                row |= rows.diagnosis(scope.record, each)
        flat = [rows.flat_standing(row) for row in table]
        self.show(
            [*rows.STANDINGS_COLUMNS, *rows.LAST_STANDINGS_COLUMNS], table, options, flat=flat
        )

    def head_to_head(self, scope: Scope, options: dict[str, Any]) -> None:
        a, b = options["versus"]
        for slug in (a, b):
            if slug not in versus.sides(scope.record):
                known = ", ".join(sorted(scope.record.board.members)) or "none"
                raise Refused(f"There is no entrant {slug} here. Its entrants are: {known}.")
        if a == b:
            raise Refused("--versus needs two different entrants.")
        row = versus.row(scope.record, a, b)
        if options["json"] or options["csv"]:
            columns = [*versus.COLUMNS, *versus.LAST_COLUMNS]
            self.show(columns, [row], options, flat=[versus.flat(row)])
            return
        sides = " v ".join(marks.named(row[side]) for side in "ab")
        self.note(f"{sides}. {' '.join(versus.sentence(row, scope.words)).strip()}")
        if row["n"]:
            low, high = row["official"]["low"], row["official"]["high"]
            ends = "" if low is None else f" (range {low:+z.4f} to {high:+z.4f})"
            means = f"{row['a']['brier']:.4f} for {a} and {row['b']['brier']:.4f} for {b}"
            self.note(f"Mean Brier is {means}, a gap of {row['gap']:+z.4f}{ends}.")
