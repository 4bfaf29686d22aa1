import signal
import threading
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from itertools import combinations
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command

from brier_cup.core.commands import CupCommand, moment, period_of
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Report
from brier_cup.core.periods import Period
from brier_cup.core.redaction import redact
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.setups import files
from brier_cup.general.submitting import Submission
from brier_cup.replay import running
from brier_cup.replay.plan import Selection


def _dollars(text: str) -> Decimal:
    with suppress(ArithmeticError):
        if 0 <= (amount := Decimal(text.removeprefix("$"))) <= 1_000_000:
            return amount
    raise ArgumentTypeError(f"{text!r} is not an amount of dollars from 0 to a million")


class Command(CupCommand):
    help = "Ask setups about an archive's questions, as if each were still open, and score them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug", help="an archive")
        add("setups", nargs="+", metavar="SETUP", help="a TOML file, or an OpenRouter slug")
        add("--since", type=moment, metavar="DATE", help="questions that locked then or later")
        add("--until", type=moment, metavar="DATE", help="questions that locked before then")
        add("--limit", type=int, metavar="N", help="questions for each setup in this run")
        add("--budget", type=_dollars, metavar="USD", help="for this run (DAILY_BUDGET_USD)")
        add("--dry-run", action="store_true", help="print the count, the cost and a prompt")
        add("--include-seen", action="store_true", help="also ask what the model may remember")
        add("--priced", action="store_true", help="only the questions that have a price")
        add("--forecast-set", type=Path, metavar="FILE", help="write answers for ForecastBench")
        add("--question-set", default="", metavar="NAME", help="the set to answer (the newest)")
        add("--organization", default="", metavar="NAME", help="who submits the forecast set")
        add("--model-organization", default="", metavar="NAME", help="who made the model")

    def handle(self, *_: Any, slug: str, **options: Any) -> None:
        archive = Competition.everything.filter(slug=slug).first()
        if archive is None:
            known = Competition.objects.filter(kind=Competition.Kind.ARCHIVE).order_by("slug")
            listed = ", ".join(each.slug for each in known) or "none yet, so import one"
            raise Refused(f"There is no archive {slug!r}. The archives are: {listed}.")
        setups = [files.given(each) for each in options["setups"]]
        submission = self.submission(archive, setups, options)
        chosen = {key: options[key] for key in ("limit", "include_seen", "priced")}
        only = submission.questions if submission else None
        selection = Selection(period_of(options), **chosen, only=only)
        report = Report(lambda line: self.say(redact(line)))
        if options["dry_run"]:
            running.dry_run(archive, setups, selection, report)
            return
        limit = settings.DAILY_BUDGET_USD if options["budget"] is None else options["budget"]
        with self.stopping_gently():
            running.replay(archive, setups, selection, Decimal(limit), report)
        if submission:
            submission.write(report)
        else:
            self.standings(archive, [each.name for each in setups], selection.period)
        self.finish([report])

    def submission(
        self, archive: Competition, setups: Sequence[files.SetupFile], options: dict[str, Any]
    ) -> Submission | None:
        about = {
            key: options[key] for key in ("question_set", "organization", "model_organization")
        }
        if options["forecast_set"] is None:
            if given := next((key for key, value in about.items() if value), ""):
                raise Refused(f"--{given.replace('_', '-')} goes with --forecast-set FILE.")
            return None
        if len(setups) > 1:
            raise Refused("A forecast set holds one setup's answers. Give one setup.")
        return Submission(archive, setups[0], options["forecast_set"], **about)

    def standings(self, archive: Competition, names: Sequence[str], period: Period) -> None:
        played = archive.imported_entrants.filter(slug__in=names, forecasts__isnull=False)
        scored = set(played.values_list("slug", flat=True).distinct())
        shared = {"since": period.since, "until": period.until, "stdout": self.stdout}
        if scored:
            self.say("")
            call_command("standings", archive.slug, **shared)
            self.say(f"On the site, this is /?competition={archive.slug}")
        for pair in combinations([name for name in names if name in scored], 2):
            self.say("")
            call_command("standings", archive.slug, versus=pair, without_notices=True, **shared)

    @contextmanager
    def stopping_gently(self) -> Iterator[None]:
        """The first Ctrl-C or `kill` lets calls in flight be stored. The second does not wait."""
        on_main = threading.current_thread() is threading.main_thread()
        stops = (signal.SIGINT, signal.SIGTERM) if on_main else ()

        def stop(*_: object) -> None:
            for each in stops:
                signal.signal(each, signal.SIG_DFL)
            self.stderr.write("Stopping, once the calls in flight are stored.")
            raise KeyboardInterrupt

        before = [signal.signal(each, stop) for each in stops]
        try:
            yield
        finally:
            for each, handler in zip(stops, before, strict=True):
                signal.signal(each, handler)
