"""The command line. Django is loaded only once the data set is known."""

import json
import signal
import sys
import time
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.management import call_command

from benchmarks import environment, scratch
from brier_cup.core.errors import Refused

STARTED = time.monotonic()


def say(line: str) -> None:
    print(f"{time.monotonic() - STARTED:5.0f} s  {line}", file=sys.stderr)


def generate(given: Namespace) -> None:
    given.folder.mkdir(parents=True, exist_ok=True)
    environment.enter(given.folder, given.database_url)
    from benchmarks.generate import generate
    from brier_cup.audit.downloads import build_zips

    call_command("migrate", verbosity=0)
    generate(given.scale, competitions=given.competitions, seal=not given.no_seal, say=say)
    if not given.no_seal:
        build_zips()


def measure(given: Namespace) -> None:
    try:
        tenth = json.loads(given.tenth.read_text()) if given.tenth else {}
    except (OSError, ValueError) as error:
        raise Refused(f"--tenth takes a file that --save wrote: {error}") from None
    with scratch.copy_of(given.folder, given.database_url) as copy:
        environment.enter(*copy)
        from benchmarks.bench import Bench
        from benchmarks.measure import measure

        call_command("migrate", verbosity=0)
        with Bench(web_only=given.web_only, tenth=tenth, runs=max(given.runs, 1)) as bench:
            measure(bench, given.only, partial(print, flush=True))
    if given.save:
        given.save.write_text(json.dumps(bench.seconds))


def replay(given: Namespace) -> None:
    python = given.inspect and given.inspect.absolute()  # resolved, it would leave its environment
    with TemporaryDirectory(prefix="brier-cup-benchmark-") as folder:
        environment.enter(Path(folder), "")
        from benchmarks.measure import tabulate
        from benchmarks.replay import measure

        tabulate(list(measure(Path(folder), given.calls, python, say)), print)


def absolute(path: str) -> Path:
    """The working folder changes once Django is loaded."""
    return Path(path).resolve()


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks")
    commands = parser.add_subparsers(required=True)
    generating = commands.add_parser("generate", help="write a half year of heavy use")
    generating.set_defaults(run=generate)
    generating.add_argument("--scale", type=float, default=1, help="0.1 is a tenth")
    generating.add_argument("--competitions", type=int, default=0, help="1 makes one large export")
    generating.add_argument("--no-seal", action="store_true")
    measuring = commands.add_parser("measure", help="print figures against their targets")
    measuring.set_defaults(run=measure)
    measuring.add_argument("--only", nargs="+", default=[], metavar="NAME")
    measuring.add_argument("--runs", type=int, default=1, help="print the median of this many")
    measuring.add_argument("--web-only", action="store_true", help="serve with no jobs running")
    measuring.add_argument("--save", type=absolute, metavar="FILE", help="keep times for --tenth")
    measuring.add_argument("--tenth", type=absolute, metavar="FILE", help="compare with those")
    for each in commands.choices.values():
        each.add_argument("folder", type=absolute, help="the data folder")
        each.add_argument("--database-url", default="", help="PostgreSQL, in place of SQLite")
    replaying = commands.add_parser("replay", help="time a replay, on an archive of its own")
    replaying.set_defaults(run=replay)
    replaying.add_argument("--calls", type=int, default=3800, help="one for each match")
    replaying.add_argument("--inspect", type=Path, metavar="PYTHON", help="one that has inspect-ai")
    given = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped too
    try:
        given.run(given)
    except Refused as refusal:
        sys.exit(str(refusal))


if __name__ == "__main__":
    main()
