from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.dispatch import Signal

from brier_cup.core import serving, supervisor
from brier_cup.core.commands import CupCommand
from brier_cup.core.db import is_migrated
from brier_cup.core.errors import Refused

serving_soon = Signal()
"""An app above `core` may answer with a line for the operator."""


class Command(CupCommand):
    help = "Migrate, then run the web server, the workers and the scheduler until stopped."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", default=serving.DEFAULT_BIND, metavar="HOST:PORT")
        one = parser.add_mutually_exclusive_group()
        one.add_argument("--only", choices=serving.ROLES, help="run one role; only web migrates")
        one.add_argument("--web-only", action="store_true", help="the same as --only web")

    def handle(self, *_: Any, bind: str, only: str | None, web_only: bool, **options: Any) -> None:
        only = serving.WEB if web_only else only
        if settings.DEMO_MODE:
            if only:
                raise Refused("The demo needs its workers, so it has no --web-only or --only.")
            call_command("demo", bind=bind)
            return
        roles = [only] if only else serving.ROLES
        if serving.WEB in roles:
            serving.check_bind(bind)
            call_command("migrate", verbosity=0)
        elif not is_migrated(connection):
            raise Refused("The database is not up to date. Run `brier-cup migrate` first.")
        for _receiver, remark in serving_soon.send(type(self)):
            if remark:
                self.say(remark)
        parts = serving.prepare(bind, roles, self.say)
        connection.close()
        # Forking spares the web server a second of loading Django again.
        supervisor.supervise(parts, self.say, forked=[serving.WEB_SERVER])
