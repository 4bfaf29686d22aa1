import re
from argparse import ArgumentParser
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from brier_cup.core.commands import CupCommand
from brier_cup.core.errors import Refused
from brier_cup.general.importing import tables
from brier_cup.general.importing.contents import Contents
from brier_cup.general.importing.fetching import fetch_set
from brier_cup.general.importing.forecastbench import read_set
from brier_cup.general.importing.storing import import_questions
from brier_cup.settlement.archive.times import DMY, MDY

FILES = {
    "questions": "CSV or JSON Lines with id, text, lock; optionally outcomes, criteria, "
    "background, event, close, price, price_time, result, source, url, credit",
    "forecasts": "CSV or JSON Lines with id, entrant, probability, created_at; optionally lab, "
    "rationale, source, lock, resolution_date. Or one of ForecastBench's forecast sets",
}
SWITCHES = {
    "assume-in-time": "count forecasts and prices whose time is missing, or only the lock's day",
    "skip-bad-rows": "leave out and report a few bad rows, in a file that is not yours to mend",
    "no-baselines": "leave out the coin flip",
}


class Command(CupCommand):
    help = (
        "Create an archive of general questions, or add to one, from ForecastBench or your own "
        "files. All or nothing, and safe to repeat."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the archive")
        parser.add_argument(
            "--forecastbench",
            nargs="+",
            action="append",
            metavar=("QUESTIONS", "RESOLUTIONS"),
            help="a question set and its resolution file, or a due date to fetch, such as "
            "2026-03-01. Give it again for each set",
        )
        for kind, about in FILES.items():
            parser.add_argument(f"--{kind}", type=Path, action="append", metavar="FILE", help=about)
        parser.add_argument("--name", default="", help="what readers see; the slug by default")
        parser.add_argument(
            "--date-order", choices=[DMY, MDY], help="for 01/02/2026, where a file does not show it"
        )
        for switch, about in SWITCHES.items():
            parser.add_argument(f"--{switch}", action="store_true", help=about)

    def handle(self, *_: Any, slug: str, name: str, **given: Any) -> None:
        rules = tables.Rules(given["date_order"], given["assume_in_time"], given["skip_bad_rows"])
        files = [
            *(each for words in given["forecastbench"] or () for each in _sets(words, rules)),
            *(tables.read_questions(path, rules) for path in given["questions"] or ()),
            *(tables.read_forecasts(path, rules) for path in given["forecasts"] or ()),
        ]
        if not files:
            raise Refused("Give at least one of --forecastbench, --questions and --forecasts.")
        for line in import_questions(slug, files, name=name, baselines=not given["no_baselines"]):
            self.say(line)


def _sets(words: list[str], rules: tables.Rules) -> Iterator[Contents]:
    if not all(re.fullmatch(r"[\d-]+", each) for each in words):
        yield from read_set([Path(each) for each in words], forgiving=rules.forgiving)
        return
    for word in words:
        try:
            due = date.fromisoformat(word)
        except ValueError:
            raise Refused(f"{word!r} is not a due date such as 2026-03-01.") from None
        files = read_set(fetch_set(due), forgiving=rules.forgiving)
        if len(files) == 1:
            files[0].notes.append("It has no resolution file yet. Run this again later.")
        yield from files
