"""States in words, for the pages that share them."""

from datetime import datetime

from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import Entrant


def utc(time: datetime) -> str:
    return f"{time:%d %b %Y, %H:%M} UTC"


def who(entrant: Entrant) -> str:
    """A replay can share its name with a live entrant."""
    return f"{entrant} (replay)" if entrant.kind == Entrant.Kind.REPLAY else str(entrant)


def feed_state(competition: Competition) -> str:
    if competition.kind == Competition.Kind.ARCHIVE:
        return "An archive has no feed."
    if not competition.following:
        return "Not followed."
    if competition.swept_at is None and not competition.feed_error:
        return "Waiting for its first sync."
    synced = competition.synced_at
    read = f"last read in full {utc(synced)}" if synced else "never read in full"
    if competition.stale:
        return f"Stale: {read}. {competition.feed_error}".strip()
    return f"Fresh: {read}."
