"""Storing downloads: all of them or none, and safe to repeat. A later one has the last word."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from django.db import transaction

from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.fixtures_app.names import Alias
from brier_cup.settlement.archive.football_data.calendar import NOMINAL_KICKOFF
from brier_cup.settlement.archive.football_data.reading import Download
from brier_cup.settlement.archive.importing import begin, conclude
from brier_cup.settlement.archive.layouts import OddsRow, ResultRow
from brier_cup.settlement.archive.outcomes import store_results
from brier_cup.settlement.archive.prices import JUST_BEFORE, differ, store_nominal
from brier_cup.settlement.archive.schedule import Schedule, described
from brier_cup.settlement.archive.summary import MOST_LISTED, Summary

Placed = tuple[Download, list[Fixture]]
"""A download, and the match that each of its rows means."""

EARLIER_LEAD = 3 * JUST_BEFORE
"""The files do not say when the price beside a closing one was collected. A guess such as a day
before could show it to a replay before it existed. This is late enough for no prompt to hold it,
and before any other nominal line, so that it is the first price after a forecast."""


@transaction.atomic
def import_downloads(
    slug: str,
    downloads: Sequence[Download],
    *,
    name: str = "",
    aliases: Sequence[Alias] | None = None,
) -> tuple[Competition, Summary]:
    schedule, summary = begin(slug, name, aliases)
    archive = schedule.competition
    if any(each.split_season for each in downloads):
        archive.split_season = True
        archive.save(update_fields=["split_season"])

    placed = [_place(schedule, each) for each in downloads]
    summary.results = store_results(schedule, _last_words(placed))
    summary.odds = store_nominal(schedule, (line for each in placed for line in _lines(*each)))
    if earlier := [line for each in placed for line in _earlier(*each)]:
        summary.earlier = store_nominal(schedule, earlier)
    summary.notes = [note for each in placed for note in _notes(*each)]
    return archive, conclude(schedule, summary)


def _place(schedule: Schedule, download: Download) -> Placed:
    """Without the rows that name an impossible match, or contradict an earlier row."""
    declared = schedule.declare([row.match for row in download.matches], may_drift=True)
    kept: dict[str, tuple[ResultRow, dict[str, Decimal] | None, Fixture]] = {}
    for row, odds, fixture in zip(download.matches, download.odds, declared, strict=True):
        if fixture is None:
            continue
        first, priced, _ = kept.get(fixture.external_id, (row, odds, fixture))
        other, earlier = f"{described(fixture)} has", f"in row {first.match.place.row}."
        with download.slips:
            if row.score_90 and first.score_90 and row.score_90 != first.score_90:
                raise row.match.place.refusal(f"{other} another result {earlier}")
            if row.score_90 and not first.score_90:
                first, priced = row, odds or priced
            if odds and priced and differ(odds, priced):
                raise row.match.place.refusal(f"{other} other odds {earlier}")
            kept[fixture.external_id] = first, priced or odds, fixture
    rows, prices = [each[0] for each in kept.values()], [each[1] for each in kept.values()]
    return replace(download, matches=rows, odds=prices), [each[2] for each in kept.values()]


def _last_words(placed: Sequence[Placed]) -> list[ResultRow]:
    """Each match's row from the last file to score it, or a rerun would correct it to and fro."""
    last: dict[str, ResultRow] = {}
    for download, fixtures in placed:
        for row, fixture in zip(download.matches, fixtures, strict=True):
            key = fixture.external_id
            if row.score_90 or key not in last or not last[key].score_90:
                last[key] = replace(row, match=replace(row.match, kickoff=fixture.kickoff))
    return list(last.values())


def _lines(download: Download, fixtures: Sequence[Fixture]) -> Iterator[tuple[OddsRow, Fixture]]:
    if download.quoter is None:
        return
    # An earlier price gives way to a closing one, whichever file comes first.
    lead = JUST_BEFORE if download.quoter.closing else 2 * JUST_BEFORE
    source = str(download.quoter)
    for row, odds, fixture in zip(download.matches, download.odds, fixtures, strict=True):
        if odds:
            yield OddsRow(row.match, source, odds, fixture.kickoff - lead), fixture


def _earlier(download: Download, fixtures: Sequence[Fixture]) -> Iterator[tuple[OddsRow, Fixture]]:
    source = str(download.quoter and download.quoter.earlier)
    for row, fixture in zip(download.matches, fixtures, strict=True):
        if odds := download.earlier.get(row.match.place.row):
            yield OddsRow(row.match, source, odds, fixture.kickoff - EARLIER_LEAD), fixture


def _notes(download: Download, fixtures: Sequence[Fixture]) -> Iterator[str]:
    rows = download.matches
    played = sum(row.score_90 is not None for row in rows)
    line = f"Line: {download.quoter}" if download.quoter else "It has no odds"
    yield f"{download.file}: {counted(len(rows), 'match', 'matches')}, {played:,} played. {line}."
    yield from download.slips.lines()
    bare = [
        str(row.match.place.row) for row, odds in zip(rows, download.odds, strict=True) if not odds
    ]
    if download.quoter and bare:
        more = f" and {len(bare) - MOST_LISTED:,} more" if bare[MOST_LISTED:] else ""
        listed = f"row{'s' * (len(bare) > 1)} {', '.join(bare[:MOST_LISTED])}{more}"
        yield f"  No line for {len(bare):,} of them: {listed}."
    yield from (f"  Left out the line in {each}." for each in download.broken_lines[:MOST_LISTED])
    if download.quoter and (beside := len(list(_earlier(download, fixtures)))):
        yield f"  For the early read, on {beside:,} of them: {download.quoter.earlier}."
    if untimed := sum(not each.time_known for each in fixtures):
        yield f"  No time for {untimed:,} of them: they lock at {NOMINAL_KICKOFF:%H:%M}, UK time."
    listings = zip((row.match for row in rows), fixtures, strict=True)
    if moved := sum(each.time_known and each.kickoff != its.kickoff for each, its in listings):
        yield f"  Another kickoff for {moved:,} of them: the archive keeps its own."
