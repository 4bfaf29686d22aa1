from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.dispatch import Signal

from brier_cup.core import serving
from brier_cup.core.commands import CupCommand
from brier_cup.core.errors import Refused

serving_soon = Signal()
"""An app above `core` may answer with a line for the operator."""


class Command(CupCommand):
    help = "Migrate, then run the web server, the workers and the scheduler until stopped."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", default=serving.DEFAULT_BIND, metavar="HOST:PORT")
        parser.add_argument("--web-only", action="store_true", help="run no jobs on this host")

    def handle(self, *_: Any, bind: str, web_only: bool, **options: Any) -> None:
        if settings.DEMO_MODE:
            if web_only:
                raise Refused("The demo needs its workers, so it has no --web-only.")
            call_command("demo", bind=bind)
            return
        serving.check_bind(bind)
        call_command("migrate", verbosity=0)
        for _receiver, remark in serving_soon.send(type(self)):
            if remark:
                self.say(remark)
        serving.serve(bind, web_only=web_only, say=self.say)
