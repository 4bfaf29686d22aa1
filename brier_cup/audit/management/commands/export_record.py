from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from brier_cup.audit import chains
from brier_cup.audit.export import export
from brier_cup.audit.heads import head
from brier_cup.core.commands import CupCommand
from brier_cup.core.text import counted


class Command(CupCommand):
    help = "Write a competition's whole sealed record to a folder, as JSON Lines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="a competition, arena or brier-zero")
        parser.add_argument("folder", type=Path, help="new, empty, or an earlier export of it")

    def handle(self, *_: Any, **options: Any) -> None:
        competition, folder = chains.named(options["slug"]), Path(options["folder"])
        seal = export(competition, folder)
        self.say(f"Exported {counted(seal.number, 'seal')} of {competition.slug} to {folder}.")
        self.say(f"Head: {seal.hash}")
        if (now := head(competition)) and now.unstamped:
            waiting = counted(now.unstamped, "seal has", "seals have")
            self.say(f"{waiting} no timestamp yet. Run `brier-cup seal`, then export again.")
