"""What the management commands share."""

import json
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from io import StringIO
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import OperationalError, connection
from rest_framework.utils.encoders import JSONEncoder
from rich.console import Console
from rich.table import Table
from rich.text import Text

from brier_cup.core.db import is_migrated
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Report
from brier_cup.core.migrating import is_unborn
from brier_cup.core.periods import EXAMPLES, Period, read_moment
from brier_cup.core.redaction import redact
from brier_cup.core.tables import Row, iso, to_csv
from brier_cup.core.text import printable


def add_format_options(parser: ArgumentParser) -> None:
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print an array of rows")
    formats.add_argument("--csv", action="store_true", help="print a spreadsheet")


def moment(text: str) -> datetime:
    """The type of `--since` and `--until`: an ISO date, which is its midnight in UTC, or time."""
    try:
        return read_moment(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a date or time such as {EXAMPLES}") from None


def add_period_options(parser: ArgumentParser) -> None:
    for name, which in (("--since", "at or after"), ("--until", "before")):
        about = f"only questions that lock {which} this date or time (UTC)"
        parser.add_argument(name, type=moment, metavar="DATE", help=about)


def period_of(options: dict[str, Any]) -> Period:
    try:
        return Period(options.get("since"), options.get("until"))
    except ValueError:
        raise Refused("--until must be later than --since.") from None


def _shown(value: object) -> Text:
    if isinstance(value, datetime):
        value = iso(value)
    elif isinstance(value, float):
        value = f"{value:z.4f}"
    return Text(printable("" if value is None else str(value)))


class CupCommand(BaseCommand):
    """Sets up a brand-new database, and turns refusals into plain errors."""

    needs_database = True
    # Django's checks are of the code, so `make check` runs them. They import every page.
    requires_system_checks = ()

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        # Django offers this only beside checks to skip, but scripts may still pass it.
        parser.add_argument("--skip-checks", action="store_true", help=SUPPRESS)
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_database:
                self.prepare_database()
            return super().execute(*args, **options)
        except Refused as refusal:
            raise CommandError(printable(redact(str(refusal)))) from refusal
        except OperationalError as error:
            raise CommandError(redact(f"The database is not usable: {error}")) from error

    def prepare_database(self) -> None:
        if is_migrated(connection):
            return
        # Or another command has just finished setting it up.
        if not (is_unborn(connection) or is_migrated(connection)):
            raise Refused("The database is from an older version. Run `brier-cup migrate`.")
        call_command("migrate", verbosity=0)

    def say(self, line: str) -> None:
        self.stdout.write(printable(line))
        self.stdout.flush()

    def finish(self, reports: Iterable[Report]) -> None:
        """Print how the work went, and exit non-zero if any of it failed."""
        problems = []
        for report in reports:
            if report.summary:
                self.say(report.summary)
            problems += report.problems
        if problems:
            raise Refused("\n".join(problems))

    def show(
        self,
        columns: Sequence[str],
        rows: Sequence[Row],
        options: dict[str, Any],
        *,
        flat: Sequence[Row] | None = None,
    ) -> None:
        """Print rows as a table, JSON or CSV. `flat` stands in for them where they cannot nest."""
        flat = rows if flat is None else flat
        if options["json"]:
            self.stdout.write(json.dumps(rows, cls=JSONEncoder, indent=2))
        elif options["csv"]:
            self.stdout.write(to_csv(columns, flat), ending="")
        else:
            table, out = Table(*columns, box=None, pad_edge=False), StringIO()
            for row in flat:
                table.add_row(*(_shown(row.get(column)) for column in columns))
            Console(file=out, width=1000).print(table)  # ids and slugs must never be cut
            self.stdout.write(out.getvalue(), ending="")


class JobCommand(CupCommand):
    """Runs one job, and prints its progress."""

    job: Callable[..., Report]

    def handle(self, *_: Any, **options: Any) -> None:
        self.finish([self.job(progress=self.say)])
