"""Adding a seal to a competition's chain.

Facts are found and hashed in a snapshot that is in nobody's way. Only storing the seal writes.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypeVar

from django.db import connection, transaction

from brier_cup.audit.census import Census
from brier_cup.audit.drafts import Draft, hashed
from brier_cup.audit.drafts import newest as newest
from brier_cup.audit.models import Note, Seal, SealedFact
from brier_cup.core.db import database_now, take_turn
from brier_cup.fixtures_app.models import Competition
from brier_cup.sealed.format import VERSION, seal_hash, time_text

MOST_FACTS = 5000

T = TypeVar("T")


def statement(seal: Seal, facts: Iterable[tuple[str, int, str]] | None = None) -> dict[str, Any]:
    """What the seal's hash covers."""
    if facts is None:
        facts = seal.facts.values_list("kind", "fact_id", "hash")
    return {
        "format": seal.format,
        "competition": seal.competition.slug,
        "kind": str(seal.competition.kind),
        "number": seal.number,
        "previous": seal.previous or None,
        "sealed_at": time_text(seal.sealed_at),
        "facts": sorted(map(list, facts)),
    }


@contextmanager
def _snapshot() -> Iterator[None]:
    """For reading only. `atomic` would take SQLite's write lock."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                connection.rollback()


@transaction.atomic
def _append(draft: Draft, now: datetime) -> Seal | None:
    """None if another seal was added since the draft was made."""
    competition, last = draft.competition, draft.last
    take_turn(f"seal:{competition.pk}")
    if newest(competition) != last:
        return None
    notes = Note.objects.bulk_create(draft.notes, batch_size=1000)
    facts = draft.facts + [hashed(each.kind, each.pk, each.body) for each in notes]
    seal = Seal(
        competition=competition,
        number=last.number + 1 if last else 1,
        format=VERSION,
        previous=last.hash if last else "",
        sealed_at=max(now, last.sealed_at) if last else now,
    )
    seal.hash = seal_hash(statement(seal, ((each.kind, each.id, each.hash) for each in facts)))
    seal.save()
    # `bulk_create` would hold the write lock five times as long.
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {SealedFact._meta.db_table} "
            "(competition_id, seal_id, kind, fact_id, salt, hash) VALUES (%s, %s, %s, %s, %s, %s)",
            [(competition.pk, seal.pk, *each) for each in facts],
        )
    return seal


def seal_and_read(competition: Competition, read: Callable[[], T]) -> tuple[Seal, int, T]:
    """Seal what is new. Returns the head, how many facts that was, and what `read` gave.

    `read` sees just the facts that the head covers.
    """
    # A live backlog takes one seal, since a fact left for the next would pass for backdated.
    most = None if competition.kind == Competition.Kind.LIVE else MOST_FACTS
    count = 0
    while True:
        with _snapshot():
            # Dated by the snapshot, so that no fact stored during the hashing looks backdated.
            now, draft = database_now(), Draft(competition, Census(), most)
            found = [read()] if draft.complete else []
        if head := _append(draft, now) if draft else draft.last:
            draft.sealed_as(head)
            count += len(draft)
            if found:
                return head, count, found[0]


def seal_new(competition: Competition) -> int:
    """How many facts were new. With none, the chain does not grow."""
    return seal_and_read(competition, lambda: None)[1]


def with_news(competitions: Sequence[Competition]) -> list[Competition]:
    """Those with something to seal. Asking for all at once counts each table only once."""
    found = []
    with _snapshot():
        census = Census()
        for competition in competitions:
            draft = Draft(competition, census, most=1)
            if draft or not draft.last:
                found.append(competition)
            else:
                draft.sealed_as(draft.last)
    return found
