"""One import: all of it or none of it, and safe to repeat."""

from collections.abc import Iterator, Sequence

from django.db import transaction

from brier_cup.core.db import take_turn
from brier_cup.core.errors import Refused
from brier_cup.core.text import counted, printable
from brier_cup.fixtures_app.competitions import save_checked
from brier_cup.fixtures_app.models import Competition
from brier_cup.fixtures_app.names import tidy
from brier_cup.general.baselines import flip_coins
from brier_cup.general.family import FAMILY
from brier_cup.general.importing.contents import Contents
from brier_cup.general.importing.finding import Index
from brier_cup.general.importing.prices import store_forecasts, store_later_prices
from brier_cup.general.models import HeldResult
from brier_cup.general.posing import pose
from brier_cup.general.resolving import Resolution, resolve
from brier_cup.settlement.archive.summary import added, tallied
from brier_cup.settlement.models import Result


@transaction.atomic
def import_questions(
    slug: str, files: Sequence[Contents], *, name: str = "", baselines: bool = True
) -> list[str]:
    """Says what it did, in lines."""
    archive, created = _open(printable(slug), printable(tidy(name)))
    drafts = [each for file in files for each in file.drafts]
    posed = pose(archive, drafts)
    if not posed.ids:
        raise Refused(f"{archive.slug} has no question, nor do these files. Import some first.")
    index = Index(posed.ids)
    index.check_locks(drafts)
    told = [f"{'Created' if created else 'Imported into'} the archive {archive.slug}."]
    if drafts:
        told.append(added("Questions", posed.added, posed.known))
    if posed.known and (prices := store_later_prices(archive, index, drafts)):
        told.append(f"  Added {counted(prices, 'price')} to those that were there.")
    for file in files:
        if file.lock and file.lock not in index.locks:
            raise Refused(
                f"{file.file} is for the set due on {file.lock:%Y-%m-%d}, which {archive.slug} "
                "does not hold. Import that set's questions first."
            )
        about = [*file.notes]
        if file.results:
            about += _store_results(archive, index, file)
        if file.forecasts:
            about += tallied("Forecasts", store_forecasts(archive, index, file), "the lock")
        if about := [*about, *(each.strip() for each in file.slips.lines())]:
            told += [f"{file.file}:", *(f"  {each}" for each in about)]
    if baselines:
        told.append(f"Baselines: {counted(flip_coins(archive), 'forecast')} added.")
    return [*told, *_standing(archive), *sorted({each.credit for each in drafts} - {""})[:3]]


def _open(slug: str, name: str) -> tuple[Competition, bool]:
    take_turn(f"archive {slug}")
    kind = Competition.Kind.ARCHIVE
    archive = Competition.everything.filter(slug=slug).first()
    archive = archive or Competition(slug=slug, name=slug, kind=kind, family=FAMILY)
    if (archive.kind, archive.family) != (kind, FAMILY):
        raise Refused(
            f"{slug!r} is not an archive of general questions: its kind is {archive.kind} and its "
            f"family {archive.family}. Choose another slug."
        )
    created, archive.name = archive.pk is None, name or archive.name
    return save_checked(archive), created


def _store_results(archive: Competition, index: Index, file: Contents) -> Iterator[str]:
    resolutions = [
        Resolution(found[0], outcome, place=str(question.place))
        for question, outcome in file.results
        if (found := index.find(question))
    ]
    tally = resolve(archive, resolutions, source=Result.Source.ARCHIVE, as_of=file.as_of)
    yield added("Results", tally.added, tally.known)
    if tally.held:
        yield f"  Held {counted(tally.held, 'result')} that came before the scheduled close."
    if others := len(file.results) - len(resolutions):
        yield f"  Skipped {counted(others, 'result')} of questions that are not in the archive."
    for each in tally.overruled:
        yield f"  The operator's ruling stands against {each.place}."


def _standing(archive: Competition) -> Iterator[str]:
    # Not `exclude(results=None)`: on rows that it has yet to analyse, PostgreSQL takes minutes.
    ruled = Result.objects.filter(question__competition=archive).values("question")
    questions, results = archive.questions.count(), ruled.distinct().count()
    held = HeldResult.objects.filter(question__competition=archive).count()
    waiting = f", and {held:,} resolved early and will count once closed" if held else ""
    settled = counted(results, "has settled", "have settled")
    yield f"Of {counted(questions, 'question')} in the archive, {settled}{waiting}."
