"""What a reader should know before trusting the numbers."""

from collections.abc import Collection

from brier_cup.core.changes import depend_on
from brier_cup.core.db import database_now
from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts import budget, roster
from brier_cup.forecasts.models import Purpose
from brier_cup.leaderboard import words
from brier_cup.maths.field import REPLAY
from brier_cup.maths.record import MARKET
from brier_cup.settlement.record import Record

SUPPLIED_TIMES = {
    Competition.Kind.ARCHIVE: (
        "This is an archive: its times were supplied by the imported files, not stamped by the "
        "database, so they are no proof that a forecast came first."
    ),
    Competition.Kind.DEMO: (
        "This is a demo: the teams, models and prices are invented, and past times were supplied."
    ),
}

TWICE = (
    "Brier sums over every outcome, so on a yes/no question it is twice what ForecastBench and "
    "Metaculus print."
)

_spending = budget.Tally()


def provenance(competition: Competition) -> str:
    return SUPPLIED_TIMES.get(Competition.Kind(competition.kind), "")


def earlier_prices(record: Record) -> int:
    """How many scored lines are not closing prices."""
    return record.board.count("earlier")


def not_closing(record: Record) -> str:
    if not (earlier := earlier_prices(record)):
        return ""
    scored = counted(len(record.board.scores(MARKET)), "scored line")
    what = "is an earlier price" if earlier == 1 else "are earlier prices"
    return (
        f"{earlier:,} of {scored} {what}, not the closing line. An earlier price is usually "
        "easier to beat, so the gap to The Market may flatter an entrant."
    )


def hand_picked(record: Record) -> str:
    if not record.period:
        return ""
    return (
        f"This covers only {words.of(record).many} that lock {record.period} (UTC). It is no "
        "verdict on the whole record: try enough ranges, and one will look decided by luck."
    )


def shared_level(record: Record) -> str:
    if (entrants := record.board.entrants) < 2:
        return ""
    return f"Verdicts allow for there being {entrants:,} entrants, of whom one may just be lucky."


def replayed(record: Record) -> str:
    if not any(each.kind == REPLAY for each in record.board.members.values()):
        return ""
    wording = words.of(record)
    state = "to be played" if wording.sport else "open"
    return f"A replay was asked after the event, as if each {wording.one} were still {state}."


def _halt() -> str:
    return _spending.spent(Purpose.IN_PLAY, database_now()).halts(Purpose.IN_PLAY)


def warnings(competitions: Collection[Competition], record: Record | None = None) -> list[str]:
    """`record` saves reading theirs again."""
    followed = [each for each in competitions if each.following]
    record = record or Record(list(competitions))
    found = [note for note in (hand_picked(record), not_closing(record)) if note]
    if held := record.board.count("held"):
        found.append(
            f"{counted(held, 'match is', 'matches are')} held out of the standings, because "
            "ESPN and the chain disagree on the score. The operator can rule in the admin."
        )
    for each in followed:
        if each.stale and (each.swept_at or each.synced_at):
            since = f" since {each.synced_at:%d %b %H:%M} UTC" if each.synced_at else ""
            found.append(
                f"{each.name} is stale: its feed has not been read in full{since}, so this is the "
                "last good data. The operator can run `brier-cup doctor` to see why."
            )
    if unread := [each.name for each in followed if not (each.swept_at or each.synced_at)]:
        found.append(
            f"Waiting for the first sync of {', '.join(unread)}. It takes seconds once "
            "`brier-cup serve` is running with its workers."
        )
    if followed and (idle := roster.why_idle()):
        found.append(f"No model is being asked, because {idle}.")
    elif followed and (halt := roster.budget_notice(depend_on(_halt, mark=str))):
        found.append(halt)
    return found
