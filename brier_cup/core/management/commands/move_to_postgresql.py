from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from brier_cup.core.commands import CupCommand
from brier_cup.core.moving import move
from brier_cup.core.text import counted


class Command(CupCommand):
    help = "Copy a SQLite install into the empty database at DATABASE_URL. Stop `serve` first."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        about = "a SQLite database or backup; by default the one in the data folder"
        parser.add_argument("file", type=Path, nargs="?", default=settings.SQLITE_FILE, help=about)

    def handle(self, *_: Any, file: Path, **options: Any) -> None:
        self.say(f"Moved and checked {counted(move(file, self.say), 'row')}. {file} is unchanged.")
