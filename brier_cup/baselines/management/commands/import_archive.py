"""Django prefers this command to settlement's, which lies beneath the baselines."""

from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from brier_cup.baselines.backtest import walk_forward
from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Competition
from brier_cup.settlement.management.commands import import_archive


class Command(import_archive.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--baselines",
            action=BooleanOptionalAction,
            help="walk the baselines through the archive; the default for two-way results",
        )

    def handle(self, *args: Any, slug: str, **options: Any) -> None:
        super().handle(*args, slug=slug, **options)
        archive, wanted = Competition.objects.get(slug=slug), options["baselines"]
        if wanted is None:
            wanted = options["results"] and archive.sport.two_way
        if wanted:
            self.say(f"Baselines: {counted(walk_forward(archive, self.say), 'forecast')} added.")
