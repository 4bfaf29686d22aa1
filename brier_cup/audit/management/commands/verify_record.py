import sys
from argparse import ArgumentParser
from typing import Any

from brier_cup.core.commands import CupCommand
from brier_cup.sealed import command


class Command(CupCommand):
    help = command.HELP
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        command.add_arguments(parser)

    def handle(self, *_: Any, **options: Any) -> None:
        if code := command.run(options, self.say):
            sys.exit(code)
