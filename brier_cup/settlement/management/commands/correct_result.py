import re
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from brier_cup.core.commands import CupCommand
from brier_cup.fixtures_app import competitions
from brier_cup.settlement import possible, results


def score(text: str) -> tuple[int, int]:
    if not (goals := re.fullmatch(r"(\d+)-(\d+)", text)):
        raise ArgumentTypeError(f"{text!r} is not a score such as 2-1")
    return int(goals[1]), int(goals[2])


class Command(CupCommand):
    help = "Append the operator's ruling on a match. Every score and bankroll follows it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the competition")
        parser.add_argument("match", help="its id, as `matches` prints it")
        ruling = parser.add_mutually_exclusive_group(required=True)
        ruling.add_argument(
            "--score",
            type=score,
            help="home first, as 2-1: in football after 90 minutes, and else final",
        )
        ruling.add_argument("--void", action="store_true", help="the match counts for nobody")
        parser.add_argument("--final-score", type=score, help="after extra time, if it was played")
        parser.add_argument("--advanced", choices=["home", "away"], default="")
        parser.add_argument("--reason", required=True)

    def handle(self, *_: Any, slug: str, match: str, reason: str, **options: Any) -> None:
        fixture = competitions.find_match(slug, match)
        if options["void"]:
            result = results.void(fixture, reason=reason)
        else:
            result = results.correct(
                fixture,
                score_90=options["score"],
                final_score=options["final_score"],
                advanced=options["advanced"],
                reason=reason,
            )
        self.say(f"{fixture}: {result}. {possible.caution(fixture, result)}".strip())
