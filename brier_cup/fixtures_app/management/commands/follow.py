import re
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from brier_cup.core.commands import CupCommand
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app import competitions, sync
from brier_cup.fixtures_app.feeds import FEEDS


def month(text: str) -> str:
    if not re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", text):
        raise ArgumentTypeError(f"{text!r} is not a month such as 2026-06")
    return text.replace("-", "")


class Command(CupCommand):
    help = "Follow an ESPN league or cup, or Polymarket's daily questions, and sync it now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "league", help="ESPN's slug, such as eng.1, fifa.world or nba, or polymarket"
        )
        parser.add_argument(
            "--months", nargs="+", type=month, default=[], help="also read these, as 2026-06"
        )
        parser.add_argument(
            "--window", type=float, metavar="HOURS", help="ask the models this long before kickoff"
        )
        parser.add_argument("--stop", action="store_true", help="stop following; the record stays")

    def handle(self, *_: Any, league: str, **options: Any) -> None:
        if options["stop"]:
            competitions.unfollow(league)
            self.say(f"No longer following {league}. Its record stays.")
            return
        months, feed = options["months"], FEEDS.get(league.lower())
        if feed and months:
            raise Refused(f"{feed.slug} has no months to read: it poses only what is open now.")
        competition = competitions.follow(league, window_hours=options["window"])
        self.finish([feed.sync(self.say) if feed else sync.sweep(competition, months, self.say)])
