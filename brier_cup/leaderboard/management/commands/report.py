from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from brier_cup.audit import chains
from brier_cup.core.commands import CupCommand
from brier_cup.leaderboard.reporting import writing


class Command(CupCommand):
    help = "Write a competition's forecasts, standings, figures and data card to a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="a competition, arena or brier-zero")
        parser.add_argument("folder", type=Path, help="new, empty, or an earlier report of it")

    def handle(self, *_: Any, **options: Any) -> None:
        competition, folder = chains.named(options["slug"]), Path(options["folder"])
        head = writing.write(competition, folder)
        self.say(f"Wrote the report of {competition.slug} to {folder}. Start with {writing.CARD}.")
        self.say(f"Head: {head.hash}")
