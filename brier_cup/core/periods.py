"""A stretch of time that a reader picks: from `since` on, and strictly before `until`."""

from dataclasses import dataclass
from datetime import UTC, datetime, time

from brier_cup.core.tables import iso

EXAMPLES = "2026-06-11 or 2026-06-11T19:00:00Z"


def read_moment(text: str) -> datetime:
    """A date alone is its midnight, and no zone means UTC. Anything else is a `ValueError`."""
    found = datetime.fromisoformat(text.strip())
    try:
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except OverflowError as error:
        raise ValueError(f"{text} is outside the calendar") from error


def written(moment: datetime) -> str:
    """The shortest text that `read_moment` reads back as it."""
    moment = moment.astimezone(UTC)
    return moment.date().isoformat() if moment.time() == time() else iso(moment)


@dataclass(frozen=True)
class Period:
    """Either end may be open. With both open it is all time, and false."""

    since: datetime | None = None
    until: datetime | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.until <= self.since:
            raise ValueError("until must be later than since")

    def __bool__(self) -> bool:
        return bool(self.since or self.until)

    @property
    def query(self) -> dict[str, str]:
        ends = {"since": self.since, "until": self.until}
        return {name: written(moment) for name, moment in ends.items() if moment}

    def __str__(self) -> str:
        words = {"since": "from", "until": "before"}
        return " and ".join(f"{words[name]} {text}" for name, text in self.query.items())


ALWAYS = Period()
