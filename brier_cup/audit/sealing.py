"""Adding a seal to a competition's chain."""

import secrets
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import stamina
from django.db import IntegrityError, connection, transaction

from brier_cup.audit import kinds
from brier_cup.audit.models import Seal, SealedFact
from brier_cup.audit.notes import note_changes
from brier_cup.core.db import database_now, take_turn
from brier_cup.fixtures_app.models import Competition
from brier_cup.sealed.format import KINDS, VERSION, fact_hash, seal_hash, time_text

T = TypeVar("T")


def newest(competition: Competition) -> Seal | None:
    return competition.seals.order_by("number").last()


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


def _append(competition: Competition) -> tuple[Seal, int]:
    note_changes(competition)
    facts = []
    # A bot's receipt has already named its forecast's hash, so that salt is kept.
    promised = dict(
        kinds.unsealed("forecast", competition).exclude(salt="").values_list("pk", "salt")
    )
    for kind in KINDS:
        for pk, body in kinds.bodies(kind, kinds.unsealed(kind, competition)):
            salt = (kind == "forecast" and promised.get(pk)) or secrets.token_hex(16)
            digest = fact_hash(kind, pk, salt, body)
            facts.append(
                SealedFact(competition=competition, kind=kind, fact_id=pk, salt=salt, hash=digest)
            )
    last = newest(competition)
    if last and not facts:
        return last, 0
    seal = Seal(
        competition=competition,
        number=last.number + 1 if last else 1,
        format=VERSION,
        previous=last.hash if last else "",
        sealed_at=max(database_now(), last.sealed_at) if last else database_now(),
    )
    seal.hash = seal_hash(statement(seal, ((each.kind, each.fact_id, each.hash) for each in facts)))
    seal.save()
    for each in facts:
        each.seal = seal
    SealedFact.objects.bulk_create(facts, batch_size=1000)
    return seal, len(facts)


# PostgreSQL takes the snapshot before it grants the turn, so whoever had to wait may not see the
# newest seal. The unique keys then refuse its own, and it looks again.
@stamina.retry(on=IntegrityError, attempts=10, timeout=None, wait_max=0.2, wait_jitter=0.1)
def seal_and_read(competition: Competition, read: Callable[[Seal, int], T]) -> T:
    """Seal what is new, and call `read` with the head and how many facts that was.

    Both see one snapshot, so no fact is sealed without those that it refers to, and `read`
    finds nothing unsealed.
    """
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost and connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        take_turn(f"seal:{competition.pk}")
        return read(*_append(competition))


def seal_new(competition: Competition) -> int:
    """How many facts were new. With none, the chain does not grow."""
    return seal_and_read(competition, lambda _, count: count)
