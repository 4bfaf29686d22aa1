from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from brier_cup.core.commands import CupCommand
from brier_cup.core.errors import Refused
from brier_cup.settlement.archive import layouts
from brier_cup.settlement.archive.importing import Contents, import_archive
from brier_cup.settlement.archive.times import DMY, MDY

FILES = {
    "results": "kickoff, home, away, home_goals_90, away_goals_90; optionally stage, "
    "home_goals_aet, away_goals_aet, home_pens, away_pens, advanced",
    "odds": "kickoff, home, away, odds_home, odds_draw, odds_away, observed_at; optionally source",
    "forecasts": "kickoff, home, away, entrant, p_home, p_draw, p_away, created_at; "
    "optionally lab, market, rationale",
    "aliases": "alias, team",
}


class Command(CupCommand):
    help = "Create an archive, or add to one, from CSV files. All or nothing, and safe to repeat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the archive")
        for kind, columns in FILES.items():
            # Appended only to notice a second file, which argparse would let replace the first.
            parser.add_argument(
                f"--{kind}", type=Path, action="append", metavar="FILE", help=f"with {columns}"
            )
        parser.add_argument("--name", default="", help="what readers see; the slug by default")
        parser.add_argument(
            "--date-order", choices=[DMY, MDY], help="for 01/02/2026, where a file does not show it"
        )
        parser.add_argument(
            "--assume-in-time",
            action="store_true",
            help="count forecasts whose created_at is missing, or is only the day of the match",
        )
        parser.add_argument(
            "--skip-bad-rows",
            action="store_true",
            help="leave out and report a few bad rows, in a file that is not yours to mend",
        )

    def handle(self, *_: Any, slug: str, name: str, date_order: str | None, **options: Any) -> None:
        results, odds, forecasts, aliases = files = [_one(kind, options[kind]) for kind in FILES]
        if not any(files):
            raise Refused("Give at least one of --results, --odds, --forecasts and --aliases.")
        assume, skip = options["assume_in_time"], options["skip_bad_rows"]
        contents = Contents(
            aliases=list(layouts.read_aliases(aliases)) if aliases else None,
            results=list(layouts.read_results(results, date_order, forgiving=skip))
            if results
            else None,
            odds=list(layouts.read_odds(odds, date_order, forgiving=skip)) if odds else None,
            forecasts=list(
                layouts.read_forecasts(forecasts, date_order, assume_in_time=assume, forgiving=skip)
            )
            if forecasts
            else None,
        )
        for line in import_archive(slug, contents, name=name, assume_in_time=assume).lines():
            self.say(line)


def _one(kind: str, paths: list[Path] | None) -> Path | None:
    if paths and len(paths) > 1:
        raise Refused(f"--{kind} takes one file. Run the command again for each of the others.")
    return paths[0] if paths else None
