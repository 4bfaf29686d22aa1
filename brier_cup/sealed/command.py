"""The command line that `verify_record` and `python -m brier_cup.sealed` share."""

from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from brier_cup.sealed.failure import Failed
from brier_cup.sealed.verify import verify

HELP = "Check an exported record, with no database and no network."
SUCCESS = "VERIFIED"
LONGEST_LINE = 1000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="as `export_record` wrote it")
    parser.add_argument(
        "--tsa-cert",
        type=Path,
        action="append",
        metavar="FILE",
        help="a timestamp authority's certificate that you trust, in PEM or DER; can be repeated",
    )
    parser.add_argument("--extends", metavar="HASH", help="an earlier head that it must contain")
    parser.add_argument(
        "--strict", action="store_true", help="fail unless a trusted timestamp covers every fact"
    )


def run(options: Mapping[str, Any], write: Callable[[str], object]) -> int:
    """The exit code."""

    def say(line: str) -> None:
        # Lines quote the record, which must not drive the terminal or announce its own success.
        shown = line[:LONGEST_LINE].encode("unicode_escape").decode()
        write(shown.replace(SUCCESS, SUCCESS.lower()))

    try:
        trusted, strict = options["tsa_cert"] or (), options.get("strict", False)
        verify(options["folder"], trusted, options["extends"], say, strict=strict)
    except Failed as failure:
        say(f"FAILED: {failure}")
        return 1
    write(SUCCESS)
    return 0
