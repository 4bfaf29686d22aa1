from argparse import ArgumentParser
from typing import Any

from brier_cup.core import serving, supervisor
from brier_cup.core.commands import CupCommand
from brier_cup.demo import stage


class Command(CupCommand):
    help = "Run everything against a simulated world. Each start begins the demo afresh."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", default=serving.DEFAULT_BIND, metavar="HOST:PORT")

    def handle(self, *_: Any, bind: str, **options: Any) -> None:
        serving.check_bind(bind)
        self.say("Setting up the demo: invented teams and models, no keys, no network.")
        with stage.opened(self.say) as play_history:
            parts = serving.prepare(bind, serving.ROLES, self.say)
            supervisor.supervise(parts, self.say, meanwhile=play_history)
