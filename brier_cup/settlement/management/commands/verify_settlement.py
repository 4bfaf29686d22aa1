import sys
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from django.db.models import Q

from brier_cup.chain.receipt import Receipt
from brier_cup.core.commands import CupCommand
from brier_cup.core.errors import Refused
from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Fixture
from brier_cup.settlement import proofs, rechecking
from brier_cup.settlement.management.commands.correct_result import score
from brier_cup.settlement.models import Proof

FILE_OPTIONS = ("proof", "account", "fixture", "score")
SIGNED = "SIGNED by TxODDS, with its record on chain. The score is not proved against the chain."
ONLY_SIGNED = 3  # 0 means "proved against the chain", and 2 is a usage error


class Command(CupCommand):
    help = "Check a final score against the root on Solana, step by step."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        form = parser.add_mutually_exclusive_group(required=True)
        form.add_argument("match", nargs="?", metavar="MATCH_ID", help="as `matches` prints it")
        form.add_argument("--all", action="store_true", help="every settled match that TxLINE has")
        form.add_argument("--proof", type=Path, metavar="FILE", help="a saved proof; no network")
        parser.add_argument("--account", type=Path, metavar="FILE", help="the day's saved account")
        parser.add_argument("--fixture", type=int, metavar="ID", help="TxLINE's fixture id")
        parser.add_argument("--score", type=score, help="the final score, participant 1 first")
        parser.add_argument("--demo", action="store_true", help="the saved files are the demo's")
        parser.add_argument("--allow-signed", action="store_true", help="exit 0 for SIGNED, not 3")

    def handle(self, *_: Any, **options: Any) -> None:
        files = [options[name] for name in FILE_OPTIONS]
        checks: list[Callable[[], Receipt]]
        if any(each is not None for each in files):
            if None in files:
                raise Refused("Saved files need all of --proof, --account, --fixture and --score.")
            checks = [partial(rechecking.check_files, *files, say=self.say, demo=options["demo"])]
        else:
            self.prepare_database()
            checks = [
                partial(rechecking.check_match, each, self.say) for each in self.chosen(options)
            ]

        failures = signed = 0
        for check in checks:
            try:
                receipt = check()
                self.say("VERIFIED" if receipt.verified else SIGNED)
                signed += receipt.signed_only
            except rechecking.Failed as failure:
                self.say(f"FAILED: {failure}")
                failures += 1
        if not checks:
            self.say(
                "FAILED: there is no such match."
                if options["match"]
                else "FAILED: no settled match is matched to TxLINE."
            )
        elif failures and len(checks) > 1:
            self.say(f"FAILED: {failures} of {counted(len(checks), 'match', 'matches')}.")
        elif signed and len(checks) > 1:
            self.say(f"SIGNED: {signed} of {len(checks)} matches are only signed, and none failed.")
        if failures or not checks:
            sys.exit(1)
        if signed and not options["allow_signed"]:
            sys.exit(ONLY_SIGNED)

    def chosen(self, options: dict[str, Any]) -> list[Fixture]:
        covered = Q(question__in=proofs.settled_fixtures().values("question"))
        asked = (
            covered | Q(question__in=Proof.standing().values("question"))
            if options["all"]
            else Q(external_id=options["match"])
        )
        return list(Fixture.objects.filter(asked).order_by("kickoff", "id"))
