from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from django.utils import timezone

from brier_cup.core.diagnosis import Finding, check
from brier_cup.core.http import ServiceError
from brier_cup.fixtures_app import competitions, sync
from brier_cup.fixtures_app.models import Competition

AT_ONCE = 32


def _league(competition: Competition) -> Finding:
    slug = competition.slug
    try:
        competition.sport.scoreboard(slug, timezone.now().strftime("%Y%m%d"))
    except ServiceError as error:
        fix = "Check the slug, ESPN_BASE_URL or ESPN_SPORTS_URL, and the network."
        return Finding(f"ESPN fails for {slug}: {error}.", fix)
    return Finding(f"ESPN answers for {slug}.")


@check
def _espn() -> Iterator[Finding]:
    if not competitions.followed():
        yield Finding("No competition is followed.", advice="Run `brier-cup follow LEAGUE`.")
    with ThreadPoolExecutor(AT_ONCE) as pool:
        yield from pool.map(_league, list(sync.followed()))
