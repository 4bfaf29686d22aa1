"""What needs a person now. Each trouble has a key that stays the same for as long as it lasts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from brier_cup.core import disk, gone
from brier_cup.core.db import database_now
from brier_cup.core.weeks import week_of
from brier_cup.fixtures_app.models import Lock, Question
from brier_cup.forecasts import budget, predict, roster
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.cut_offs import cut_offs
from brier_cup.forecasts.models import Entrant, Purpose
from brier_cup.general.family import FAMILY
from brier_cup.monitoring.failing import failing
from brier_cup.monitoring.gaps import missing_answers, missing_forecasts
from brier_cup.settlement.verification import awaiting_rulings

NOTICE = timedelta(minutes=30)

Troubles = Iterator[tuple[str, str]]


def _disk() -> Troubles:
    """Told early, since a full disk cannot store an alert."""
    if (room := disk.room()).is_low:
        yield f"disk_low:{'short' if room.is_short else 'low'}", f"{room.warning} {disk.REMEDY}"


def _budgets() -> Troubles:
    """A budget of nothing is a choice. One that is raised and spent again is news."""
    now, today, week = database_now(), budget.spent_today(), budget.spent_this_week()
    for name, period, spent, halt in (
        ("daily", now.date(), today, today.halts(Purpose.FORECAST)),
        ("arena", week_of(now), week, week.halts()),
    ):
        if spent.limit and (notice := roster.budget_notice(halt)):
            yield f"budget_spent:{name}:{period}:{spent.limit}", notice


def _slugs() -> Troubles:
    catalogue = Catalogue()
    for model in roster.active(twins=True):
        if not model.twin_of and (text := catalogue.delisting(model)):
            yield f"slug_vanished:{model.slug}", text


def _cut_offs() -> Troubles:
    for each in cut_offs():
        yield f"replies_cut_off:{each.entrant.slug}", f"{each.text} {each.cure}"


def _tries() -> Troubles:
    """A model that fails again after it was mended is news."""
    for each in failing():
        if each.stalled:
            mended = each.entrant.called.mended_at
            since = f":{mended.isoformat()}" if mended else ""
            yield f"tries_used_up:{each.entrant.slug}{since}", f"{each.text} {each.cure}"


def _conflicts() -> Troubles:
    for question, text in awaiting_rulings():
        yield f"score_conflict:{question.pk}", text


def _endpoints() -> Troubles:
    for name, text, _ in gone.endpoints():
        yield f"endpoint_gone:{name}", text


def _locks() -> Troubles:
    now = database_now()
    # A model without its key is missed only if it used to play.
    expected = [
        each
        for each in roster.active(twins=True)
        if not roster.obstacle(each) or each.forecasts.exists()
    ]
    closing = predict.due_fixtures().filter(kickoff__lte=now + NOTICE)
    for fixture, missing in missing_forecasts(closing, expected):
        if fixture.kickoff - now <= fixture.competition.window / 2:  # else it has only just opened
            yield (
                f"forecasts_missing:{fixture.question_id}:{fixture.postponements}",
                f"{fixture} ({fixture.competition.slug}) locks at {fixture.kickoff:%d %b %H:%M} "
                f"UTC, with no forecast from {', '.join(each.slug for each in missing)}.",
            )
    yield from _question_locks(expected, now)


def _question_locks(expected: Sequence[Entrant], now: datetime) -> Troubles:
    """A day's questions lock together, and are one trouble."""
    soon = Lock.pending(now).filter(locks_at__lte=now + NOTICE)
    locks = dict(soon.values_list("question", "locks_at"))
    closing = Question.still_open().filter(competition__family=FAMILY, pk__in=locks)
    missed: dict[tuple[str, datetime], Counter[str]] = defaultdict(Counter)
    for question, entrant in missing_answers(closing, expected):
        missed[question.competition.slug, locks[question.pk]][entrant.slug] += 1
    for (slug, lock), counts in missed.items():
        who = ", ".join(f"{name} on {count}" for name, count in counts.items())
        yield (
            f"forecasts_missing:{slug}:{lock.isoformat()}",
            f"Questions of {slug} lock at {lock:%d %b %H:%M} UTC, with no forecast from {who}.",
        )


def current() -> dict[str, str]:
    """The most urgent first."""
    kinds = _locks, _disk, _endpoints, _budgets, _slugs, _tries, _cut_offs, _conflicts
    return dict(trouble for kind in kinds for trouble in kind())
