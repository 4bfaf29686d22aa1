"""One import: all of it or none of it, and safe to repeat."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from brier_cup.core.db import take_turn
from brier_cup.core.errors import Refused
from brier_cup.core.text import printable
from brier_cup.fixtures_app.competitions import save_checked
from brier_cup.fixtures_app.models import Competition, Status
from brier_cup.fixtures_app.names import Alias, TeamNames, tidy
from brier_cup.fixtures_app.sports import SPORTS, Sport
from brier_cup.fixtures_app.sports.soccer import SOCCER
from brier_cup.forecasts.models import Forecast
from brier_cup.maths.markets import SECONDS
from brier_cup.settlement.archive.layouts import ForecastRow, OddsRow, ResultRow
from brier_cup.settlement.archive.outcomes import standing_results, store_results
from brier_cup.settlement.archive.prices import store_forecasts, store_odds
from brier_cup.settlement.archive.schedule import Schedule
from brier_cup.settlement.archive.summary import Summary
from brier_cup.settlement.models import Result


@dataclass(frozen=True)
class Contents:
    """The files, read in full before the transaction opens. None is a file that was not given."""

    aliases: Sequence[Alias] | None = None
    results: Sequence[ResultRow] | None = None
    odds: Sequence[OddsRow] | None = None
    forecasts: Sequence[ForecastRow] | None = None
    sport: Sport = SOCCER


@transaction.atomic
def import_archive(
    slug: str, contents: Contents, *, name: str = "", assume_in_time: bool = False
) -> Summary:
    schedule, summary = begin(slug, name, contents.aliases, contents.sport)
    if contents.results is not None:
        summary.results = store_results(schedule, contents.results)

    # Beside results, an unknown match is a misspelling that would silently never score.
    settled = Result.objects.filter(question__competition=schedule.competition)
    may_add = not (contents.results or settled.exists())
    if contents.odds is not None:
        summary.odds = store_odds(schedule, contents.odds, may_add_matches=may_add)
    if contents.forecasts is not None:
        summary.forecasts = store_forecasts(
            schedule, contents.forecasts, may_add_matches=may_add, assume_in_time=assume_in_time
        )
    files = (contents.results, contents.odds, contents.forecasts)
    # A table of games gives both results and odds.
    places = {id(rows[0].match.place.slips): rows[0].match.place for rows in files if rows}
    for place in places.values():
        if place.slips.found:
            summary.notes += [f"{place.file}:", *place.slips.lines()]
    return conclude(schedule, summary)


def begin(
    slug: str, name: str, aliases: Sequence[Alias] | None, sport: Sport = SOCCER
) -> tuple[Schedule, Summary]:
    """Open or create the archive, and hold it until the transaction ends."""
    # Arguments can hold bytes that no database can store.
    slug, name = printable(slug), printable(tidy(name))
    take_turn(f"archive {slug}")
    archive, created = _open(slug, name, sport)
    summary = Summary(slug, created)

    teams = TeamNames(archive)
    if aliases is not None:
        summary.aliases = teams.join(aliases)
    return Schedule(archive, teams), summary


def conclude(schedule: Schedule, summary: Summary) -> Summary:
    archive, standing = schedule.competition, standing_results(schedule)
    summary.twice_in_a_day = schedule.twice_in_a_day
    summary.notes += schedule.moved
    summary.matches_known = schedule.stored_before
    summary.matches_added = len(schedule.fixtures) - schedule.stored_before
    on_advance = Forecast.objects.filter(question__competition=archive, market__in=SECONDS.values())
    ties = set(on_advance.values_list("question", flat=True).distinct())
    for fixture in sorted(schedule.fixtures, key=lambda each: each.kickoff):
        result = standing.get(fixture.question_id)
        if result is None:
            summary.unsettled += [] if fixture.status == Status.POSTPONED else [fixture]
        elif fixture.question_id in ties and not (result.advanced or result.void):
            summary.undecided.append(fixture)
    return summary


def sport_of(slug: str, wanted: Sport | None) -> Sport:
    """An archive keeps its sport, and a new one is soccer's unless another is wanted."""
    archives = Competition.objects.filter(slug=printable(slug), kind=Competition.Kind.ARCHIVE)
    if not (archive := archives.first()):
        return wanted or SOCCER
    if not (sport := SPORTS.get(archive.family)):
        raise Refused(
            f"{slug!r} holds {archive.family} questions, not matches. Choose another slug."
        )
    if wanted and wanted is not sport:
        raise Refused(
            f"{slug!r} is an archive of {_told(sport)}, and cannot take {_told(wanted)}. "
            "An archive keeps its sport, so choose another slug."
        )
    return sport


def _told(sport: Sport) -> str:
    return f"{sport.name} ({'two' if sport.two_way else 'three'}-way)"


def _open(slug: str, name: str, sport: Sport) -> tuple[Competition, bool]:
    archive = Competition.objects.filter(slug=slug).first() or Competition(
        slug=slug, name=slug, kind=Competition.Kind.ARCHIVE, family=sport.name
    )
    sport_of(slug, sport)
    if archive.kind != Competition.Kind.ARCHIVE:
        raise Refused(
            f"{slug!r} is a {archive.kind} competition, and only an archive takes imports. "
            "Choose another slug."
        )
    created = archive.pk is None
    archive.name = name or archive.name
    return save_checked(archive), created
