"""The `seal` job, and when it cannot wait for its turn."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from brier_cup.audit import chains, kinds, timestamps
from brier_cup.audit.models import Seal, Timestamp
from brier_cup.audit.sealing import newest, seal_new, with_news
from brier_cup.core.db import database_now
from brier_cup.core.errors import Refused
from brier_cup.core.http import ServiceError
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Competition, Lock

NO_TIMESTAMP = "No timestamp"
LAST_CALL = timedelta(seconds=75)


def _awaiting_timestamp(competition: Competition) -> Seal | None:
    """Only the head needs one, as it covers every earlier seal."""
    head = newest(competition)
    return head if head and not Timestamp.objects.filter(seal=head).exists() else None


def is_urgent() -> bool:
    """A question is about to lock, and some fact about it may not have been witnessed."""
    now = database_now()
    locks = Lock.pending(now).filter(locks_at__lte=now + LAST_CALL)
    closing: dict[int, list[int]] = {}
    for home, question in locks.values_list("question__competition", "question"):
        closing.setdefault(home, []).append(question)
    return any(
        _awaiting_timestamp(competition)
        or any(
            kinds.absent(kind, competition).filter(question__in=closing[competition.pk]).exists()
            for kind in ("forecast", "line", "lock", "call")
        )
        for competition in Competition.everything.filter(pk__in=closing)
    )


def _seal_all(competitions: Sequence[Competition], report: Report) -> int:
    with suppress(Exception):  # each is then tried alone, and the broken one is named
        competitions = with_news(competitions)
    facts = 0
    for competition in competitions:
        try:
            new = seal_new(competition)
        except Exception as error:  # one broken chain must not leave the others unwitnessed
            report.fail(f"{competition.slug} was not sealed: {type(error).__name__}: {error}")
            continue
        if new:
            report.progress(f"{competition.slug}: sealed {counted(new, 'fact')}")
            facts += new
    return facts


def _stamp_all(competitions: Sequence[Competition], report: Report) -> int:
    stamped = 0
    for head in filter(None, map(_awaiting_timestamp, competitions)):
        try:
            timestamps.stamp(head)
        except Refused as refusal:
            report.fail(str(refusal))
        except ServiceError as error:
            report.fail(
                f"{NO_TIMESTAMP} from {timestamps.authority()}: {error}. The seals are kept, "
                "and the next run asks again. Check TSA_URL if this lasts."
            )
            break  # each further chain would wait as long
        else:
            stamped += 1
    return stamped


def seal(progress: Progress = quietly) -> Report:
    """Chains are sealed before any is timestamped, so a slow authority holds none back.

    Archives go last: they have no lock to beat, and a large one takes long.
    """
    with logged("seal", progress=progress) as report:
        every, facts, stamped = chains.every(), 0, 0
        for archives in (False, True):
            group = [each for each in every if (each.kind == Competition.Kind.ARCHIVE) == archives]
            facts += _seal_all(group, report)
            stamped += _stamp_all(group, report)
        report.summary = (
            f"Sealed {counted(facts, 'fact')}, and had {counted(stamped, 'seal')} timestamped."
        )
    return report
