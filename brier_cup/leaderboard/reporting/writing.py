"""A report's files, and the two places that they go: a folder, or the site's zip."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.db.models import Exists, OuterRef, QuerySet

from brier_cup import __version__
from brier_cup.audit import zips
from brier_cup.audit.models import Seal
from brier_cup.audit.sealing import seal_and_read
from brier_cup.core.errors import Refused
from brier_cup.core.staging import staged
from brier_cup.fixtures_app.models import Competition
from brier_cup.leaderboard import plots
from brier_cup.leaderboard.reporting import card
from brier_cup.leaderboard.reporting.forecasts import Forecasts
from brier_cup.leaderboard.reporting.standings import Table
from brier_cup.leaderboard.scope import Scope
from brier_cup.sealed.format import digest
from brier_cup.settlement.models import Result
from brier_cup.settlement.record import Record

CARD, FORECASTS, MARKDOWN, LATEX = "README.md", "forecasts.csv", "standings.md", "standings.tex"
FIGURES = {
    "forest.svg": "Each entrant's gap to The Market",
    "calibration.svg": "Calibration",
    "record.svg": "The record over time",
    "cost.svg": "Skill against cost",
}
FILES = [CARD, FORECASTS, MARKDOWN, LATEX, *FIGURES]
STAGING = ".brier-cup-report-"


def reportable() -> QuerySet[Competition]:
    """Those with a result."""
    ruled = Result.objects.filter(question__competition=OuterRef("pk"))
    return Competition.everything.filter(Exists(ruled))


def _save(path: Path, pieces: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


def _fill(competition: Competition, folder: Path) -> Seal:
    """Seal what is new, and write the files from just the facts that the head covers."""

    def read() -> dict[str, str]:
        scope = Scope([competition], competition, by_lab=False)
        scope.record = Record([competition], afresh=True)
        forecasts, table = Forecasts(scope.record), Table.of(scope)
        _save(folder / FORECASTS, forecasts.lines())
        _save(folder / MARKDOWN, [table.markdown()])
        _save(folder / LATEX, [table.latex()])
        for name, drawn in plots.files(scope).items():
            _save(folder / f"{name}.svg", [drawn])
        return card.parts(scope, competition, forecasts, table, FIGURES)

    head, _, parts = seal_and_read(competition, read)
    _save(folder / CARD, [card.card(head, parts)])
    return head


def _holds_its_card(competition: Competition, folder: Path) -> bool:
    opening = card.opening(competition).encode()
    return (folder / CARD).is_file() and (folder / CARD).read_bytes().startswith(opening)


def _refuse_other_contents(competition: Competition, folder: Path) -> None:
    own = FILES if _holds_its_card(competition, folder) else []
    for each in sorted(folder.iterdir()) if os.path.lexists(folder) else ():
        if not (each.name.startswith(STAGING) or (each.name in own and each.is_file())):
            raise Refused(
                f"{folder} holds {each.name}, which is no part of a report of {competition.slug}. "
                "Choose an empty folder."
            )


def write(competition: Competition, folder: Path) -> Seal:
    """Into a new or empty folder, or over its earlier report. A failure changes neither."""
    if competition not in reportable():
        raise Refused(f"{competition.slug} has no result yet, so there is nothing to report.")
    try:
        _refuse_other_contents(competition, folder)
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        with staged(nearest, STAGING) as staging:
            (made := staging / "report").mkdir()
            head = _fill(competition, made)
            if folder.exists():
                # The card goes first: by it the next run knows the folder, if this one dies.
                for name in FILES:
                    (made / name).replace(folder / name)
            else:
                folder.parent.mkdir(parents=True, exist_ok=True)
                made.rename(folder)
    except OSError as error:
        raise Refused(f"Cannot write a report to {folder}: {error.strerror}.") from error
    return head


def _opened(folder: Path) -> Iterator[tuple[str, Iterator[bytes]]]:
    for name in FILES:
        with (folder / name).open("rb") as file:
            yield name, file


class _Report(zips.Kind):
    name, folder, suffix = "report", "downloads/reports", "-report"
    # Few competitions' reports are ever asked for, so the schedule builds none.
    longest_behind, longest_wait = 600, 20

    def withheld(self, competition: Competition) -> zips.Withheld:
        """It holds only settled questions, which can never open again."""
        return {}

    def edition(self, head: Seal, withheld: zips.Withheld) -> str:
        return digest([head.hash, head.competition.name, __version__])

    def take(self, competition: Competition, staging: Path) -> zips.Contents:
        return zips.Contents(_fill(competition, staging), {}, _opened(staging))


REPORT = _Report()
