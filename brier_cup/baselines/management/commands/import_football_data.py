from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from brier_cup.baselines.backtest import walk_forward
from brier_cup.core.commands import CupCommand
from brier_cup.core.text import counted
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
        parser.add_argument(
            "files", type=Path, nargs="+", metavar="FILE", help=f"up to {MOST_MEGABYTES} MiB each"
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
        downloads = [read_download(path, options["date_order"]) for path in files]
        aliases = list(read_aliases(options["aliases"])) if options["aliases"] else None
        archive, summary = import_downloads(slug, downloads, name=name, aliases=aliases)
        for line in summary.lines():
            self.say(line)
        if not options["no_baselines"]:
            self.say(f"Baselines: {counted(walk_forward(archive, self.say), 'forecast')} added.")
