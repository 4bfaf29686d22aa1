from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from brier_cup.core.backups import restore
from brier_cup.core.commands import CupCommand


class Command(CupCommand):
    help = "Replace the database with a backup. Stop `serve` first."
    needs_database = False  # it may be missing, old or damaged

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *_: Any, file: Path, **options: Any) -> None:
        notes: list[str] = []
        replaced = restore(file, notes.append)
        kept = f" What it replaced is kept in {replaced}." if replaced else ""
        self.say(f"Restored {file}.{kept}")
        for note in notes:
            self.say(note)
