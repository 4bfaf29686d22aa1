from argparse import ArgumentParser
from typing import Any

from brier_cup.core.commands import CupCommand
from brier_cup.fixtures_app import competitions
from brier_cup.settlement import locks


class Command(CupCommand):
    help = "Lock a match for good at an earlier time. Every score and bankroll follows."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the competition")
        parser.add_argument("match", help="its id, as `matches` prints it")
        parser.add_argument(
            "--to", required=True, metavar="TIME", help="when play began, as 2026-06-11T15:00Z"
        )
        parser.add_argument("--reason", required=True, help="shown on the match's page")

    def handle(self, *_: Any, slug: str, match: str, to: str, reason: str, **__: Any) -> None:
        fixture = competitions.find_match(slug, match)
        self.say(str(locks.move_earlier(fixture, locks.read_time(to), reason=reason)))
