"""The command line. Django is loaded only once the data set is known."""

import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from django.core.management import call_command

from benchmarks import environment
from brier_cup.core.errors import Refused

STARTED = time.monotonic()


def say(line: str) -> None:
    print(f"{time.monotonic() - STARTED:5.0f} s  {line}", file=sys.stderr)


def generate(given: Namespace) -> None:
    given.folder.mkdir(parents=True, exist_ok=True)
    environment.enter(given.folder.resolve(), given.database_url)
    from benchmarks.generate import generate

    call_command("migrate", verbosity=0)
    generate(given.scale, competitions=given.competitions, seal=not given.no_seal, say=say)


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks")
    commands = parser.add_subparsers(required=True)
    generating = commands.add_parser("generate", help="write a half year of heavy use")
    generating.set_defaults(run=generate)
    generating.add_argument("--scale", type=float, default=1, help="0.1 is a tenth")
    generating.add_argument("--competitions", type=int, default=0, help="1 makes one large export")
    generating.add_argument("--no-seal", action="store_true")
    for each in commands.choices.values():
        each.add_argument("folder", type=Path, help="the data folder")
        each.add_argument("--database-url", default="", help="PostgreSQL, in place of SQLite")
    given = parser.parse_args()
    try:
        given.run(given)
    except Refused as refusal:
        sys.exit(str(refusal))


if __name__ == "__main__":
    main()
