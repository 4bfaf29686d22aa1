from argparse import ArgumentParser, ArgumentTypeError
from datetime import UTC
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from brier_cup.core.commands import CupCommand
from brier_cup.core.errors import Refused
from brier_cup.core.text import printable
from brier_cup.fixtures_app.names import tidy
from brier_cup.fixtures_app.sports import SPORTS
from brier_cup.settlement.archive import games, layouts
from brier_cup.settlement.archive.cells import LONGEST_TEXT
from brier_cup.settlement.archive.importing import Contents, import_archive, sport_of
from brier_cup.settlement.archive.listings import Dialect
from brier_cup.settlement.archive.odds_formats import AMERICAN, DECIMAL
from brier_cup.settlement.archive.times import DMY, MDY

FILES = {
    "results": "kickoff, home, away, home_goals_90, away_goals_90; optionally stage, "
    "home_goals_aet, away_goals_aet, home_pens, away_pens, advanced",
    "odds": "kickoff, home, away, odds_home, odds_draw, odds_away, observed_at; optionally source",
    "forecasts": "kickoff, home, away, entrant, p_home, p_draw, p_away, created_at; "
    "optionally lab, market, rationale",
    "aliases": "alias, team",
}
_SPORTS = SPORTS | {league: each for each in SPORTS.values() for league in each.leagues}


class Command(CupCommand):
    help = "Create an archive, or add to one, from CSV files. All or nothing, and safe to repeat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the archive")
        for kind, columns in FILES.items():
            # Appended only to notice a second file, which argparse would let replace the first.
            parser.add_argument(
                f"--{kind}", type=Path, action="append", metavar="FILE", help=f"with {columns}"
            )
        parser.add_argument(
            "--sport",
            type=str.lower,
            choices=list(_SPORTS),
            help="a new archive's sport or league; soccer by default. The others are two-way: "
            "their results have date, home, away, and home_score and away_score or winner, with "
            "odds_home and odds_away in the same file or their own. Nothing is priced for a draw",
        )
        parser.add_argument(
            "--odds-format",
            type=str.lower,
            choices=[DECIMAL, AMERICAN],
            help="for 150, where two-way odds do not show it; soccer's are decimal by default",
        )
        parser.add_argument(
            "--time-zone",
            type=_zone,
            metavar="ZONE",
            help="of times with no offset, such as America/New_York; UTC by default",
        )
        parser.add_argument(
            "--credit", default="", help="whose data it is: the source of odds that name none"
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
        sport = sport_of(slug, _SPORTS.get(options.get("sport") or ""))
        assume, credit = options["assume_in_time"], printable(tidy(options.get("credit", "")))
        if len(credit) > LONGEST_TEXT:
            raise Refused(f"--credit holds at most {LONGEST_TEXT} characters.")
        zone, forgiving = options.get("time_zone") or UTC, options["skip_bad_rows"]
        dialect = Dialect(sport, forgiving, zone, options.get("odds_format"), credit)
        played = lines = said = None
        names = list(layouts.read_aliases(aliases)) if aliases else None
        if sport.two_way:
            if results:
                played, lines = games.read_games(results, date_order, dialect, priced=not odds)
            lines = games.read_game_odds(odds, date_order, dialect) if odds else lines
        else:
            played = list(layouts.read_results(results, date_order, dialect)) if results else None
            lines = list(layouts.read_odds(odds, date_order, dialect)) if odds else None
        if forecasts:
            rows = layouts.read_forecasts(
                forecasts, date_order, assume_in_time=assume, dialect=dialect
            )
            said = list(rows)
        contents = Contents(names, played, lines, said, sport)
        for line in import_archive(slug, contents, name=name, assume_in_time=assume).lines():
            self.say(line)
        if credit and not any(each.source == credit for each in lines or ()):
            self.say(
                "--credit was not stored: it goes with odds that name no source, and there are "
                "none. To show it, import again with the credit in --name."
            )


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ArgumentTypeError(f"{name!r} is not a time zone such as America/New_York") from None


def _one(kind: str, paths: list[Path] | None) -> Path | None:
    if paths and len(paths) > 1:
        raise Refused(f"--{kind} takes one file. Run the command again for each of the others.")
    return paths[0] if paths else None
