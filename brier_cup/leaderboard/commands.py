"""What `matches`, `standings` and `bankroll` share."""

from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

from brier_cup.core.commands import CupCommand, add_format_options, period_of
from brier_cup.core.tables import Row
from brier_cup.fixtures_app import competitions
from brier_cup.leaderboard.notices import provenance
from brier_cup.leaderboard.scope import Scope


class ReportCommand(CupCommand):
    stealth_options = ("without_notices",)  # for a caller that has printed them already
    credit = ""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the competition")
        parser.add_argument("--season", type=int, metavar="YEAR", help="only this season")
        add_format_options(parser)

    def handle(self, *_: Any, slug: str, season: int | None, **options: Any) -> None:
        competition = competitions.find(slug)
        scope = Scope([competition], competition, season, period=period_of(options))
        self.credit = scope.credit
        self.report(scope, options)
        if not (options["json"] or options["csv"] or options.get("without_notices")):
            for note in filter(None, (provenance(competition), self.credit)):
                self.note(note)
            if competition.stale:
                self.note(f"This may be stale. {competition.feed_error or 'No recent sync.'}")

    def show(
        self,
        columns: Sequence[str],
        rows: Sequence[Row],
        options: dict[str, Any],
        *,
        flat: Sequence[Row] | None = None,
    ) -> None:
        """A file travels without the notes, so each of its rows carries the credit."""
        if self.credit and (options["json"] or options["csv"]):
            columns = list(dict.fromkeys([*columns, "credit"]))
            shown = rows if flat is None or options["json"] else flat
            rows, flat = [{**row, "credit": row.get("credit", self.credit)} for row in shown], None
        super().show(columns, rows, options, flat=flat)

    def note(self, text: str) -> None:
        self.say(text)

    def report(self, scope: Scope, options: dict[str, Any]) -> None:
        raise NotImplementedError
