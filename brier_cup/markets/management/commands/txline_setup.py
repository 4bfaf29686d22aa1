import sys
from argparse import ArgumentParser
from typing import Any

from brier_cup.core.commands import CupCommand
from brier_cup.core.errors import Refused
from brier_cup.markets.subscription.flow import Setup


class Command(CupCommand):
    help = "Subscribe a Solana wallet to TxLINE's free tier, and print the API token."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--keypair", required=True, metavar="FILE", help="from solana-keygen")
        parser.add_argument("--level", type=int, metavar="N", help="1, the only free one")
        parser.add_argument("--weeks", type=int, metavar="N", help="a multiple of 4 (default 4)")
        parser.add_argument("--yes", action="store_true", help="sign without asking")
        parser.add_argument(
            "--signature", metavar="TXSIG", help="activate a transaction that was already sent"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        level, weeks = options["level"], options["weeks"]
        setup = Setup(options["keypair"], say=self.say, agrees=lambda: options["yes"] or self.ask())
        if options["signature"] is None:
            setup.subscribe(
                level=1 if level is None else level, weeks=4 if weeks is None else weeks
            )
        elif level is None and weeks is None:
            setup.resume(options["signature"])
        else:
            raise Refused("With --signature, the level and weeks are those of that transaction.")

    def ask(self) -> bool:
        if not (sys.stdin and sys.stdin.isatty()):
            return False
        self.stdout.write("Sign? [y/N] ", ending="")
        self.stdout.flush()
        return sys.stdin.readline().strip().lower() in {"y", "yes"}
