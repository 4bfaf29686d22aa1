from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from brier_cup.baselines.backtest import walk_forward
from brier_cup.core.commands import CupCommand
from brier_cup.core.errors import Refused
from brier_cup.core.text import counted
from brier_cup.settlement.archive.football_data import fetching
from brier_cup.settlement.archive.football_data.importing import import_downloads
from brier_cup.settlement.archive.football_data.reading import read_download
from brier_cup.settlement.archive.layouts import read_aliases
from brier_cup.settlement.archive.spreadsheet import MOST_MEGABYTES
from brier_cup.settlement.archive.times import DMY, MDY


class Command(CupCommand):
    help = (
        "Create an archive, or add to one, from football-data.co.uk's CSV files, and walk the "
        "baselines through it. All or nothing, and safe to repeat."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the archive")
        files = parser.add_argument(
            "files", type=Path, nargs="+", metavar="FILE", help=f"up to {MOST_MEGABYTES} MiB each"
        )
        files.required = False  # with nargs="*", files could not follow an option
        parser.add_argument(
            "--download",
            nargs="+",
            metavar=("DIVISION", "SEASON"),
            help="fetch the files in place of FILE, such as E0 2024 2025, or USA with no season",
        )
        parser.add_argument("--name", default="", help="the archive's title; its slug by default")
        parser.add_argument("--aliases", type=Path, metavar="FILE", help="with alias, team")
        parser.add_argument(
            "--date-order",
            choices=[DMY, MDY],
            help="dmy for a download whose dates do not show it, mdy for one saved month first",
        )
        parser.add_argument(
            "--no-baselines", action="store_true", help="store only the results and lines"
        )

    def handle(self, *_: Any, slug: str, files: list[Path], name: str, **options: Any) -> None:
        wanted, order = options.get("download"), options["date_order"]
        if bool(files) == bool(wanted):
            raise Refused("Give either files or --download DIVISION SEASON, such as E0 2024.")
        aliases = list(read_aliases(options["aliases"])) if options["aliases"] else None
        if wanted:
            # No spreadsheet has been at these, so even a season's first days are day first.
            fetched = map(fetching.fetch, fetching.addresses(wanted[0], wanted[1:]))
            downloads = [read_download(each, order or DMY) for each in fetched]
        else:
            downloads = [read_download(path, order) for path in files]
        archive, summary = import_downloads(slug, downloads, name=name, aliases=aliases)
        for line in summary.lines():
            self.say(line)
        if not options["no_baselines"]:
            self.say(f"Baselines: {counted(walk_forward(archive, self.say), 'forecast')} added.")
