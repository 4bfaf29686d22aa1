"""A chain as of one seal, as the files of an export."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby, islice
from operator import itemgetter

from brier_cup.audit import kinds
from brier_cup.audit.figures import Figures
from brier_cup.audit.hiding import hidden
from brier_cup.audit.models import Seal, SealedFact, Timestamp
from brier_cup.audit.readme import readme
from brier_cup.audit.sealing import seal_and_read, statement
from brier_cup.core.db import database_now
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Competition
from brier_cup.sealed import format

BATCH = 500


@dataclass(frozen=True)
class Snapshot:
    """Sealed facts cannot change, so they are read later, with no transaction in anyone's way."""

    head: Seal
    hidden: dict[str, set[int]]
    figures: Figures

    @classmethod
    def take(cls, competition: Competition) -> "Snapshot":
        def read() -> tuple[dict[str, set[int]], Figures]:
            withheld = hidden(competition, database_now())
            return withheld, Figures(competition, withheld["forecast"])

        head, _, found = seal_and_read(competition, read)
        return cls(head, *found)

    def files(self) -> Iterator[tuple[str, Iterator[bytes]]]:
        """Read each file to its end before asking for the next."""
        yield format.SEALS, self._seals()
        stamps = sha256(b"[")
        yield format.TIMESTAMPS, self._timestamps(stamps.update)
        for kind in format.KINDS:
            yield format.file_of(kind), self._facts(kind)
        stamps.update(b"]")
        figures = self.figures.published(self.head) | {"timestamps": stamps.hexdigest()}
        published = json.dumps(figures, indent=2, ensure_ascii=False)
        yield format.PUBLISHED, iter([published.encode() + b"\n"])
        yield format.README, iter([readme(self.figures.credits).encode()])

    def _altered(self, what: str) -> Refused:
        return Refused(
            f"In {self.head.competition.slug}, {what}. The database was changed behind its "
            "triggers, so nothing was exported. Restore a backup from before the change."
        )

    def _seals(self) -> Iterator[bytes]:
        seals = self.head.competition.seals.filter(number__lte=self.head.number)
        rows = SealedFact.objects.filter(seal__in=seals).order_by("seal__number")
        listed = rows.values_list("seal__number", "kind", "fact_id", "hash").iterator(BATCH)
        # The facts of one seal at a time. An emptied seal gets the next one's, and fails its hash.
        groups, previous = groupby(listed, itemgetter(0)), ""
        for seal in seals.order_by("number").iterator(BATCH):
            _, facts = next(groups, (None, iter(())))
            stated = statement(seal, (each[1:] for each in facts))
            if format.seal_hash(stated) != seal.hash:
                raise self._altered(f"seal {seal.number} no longer has its hash")
            if seal.previous != previous:
                raise self._altered(f"the seal before seal {seal.number} is gone")
            previous = seal.hash
            yield format.canonical({**stated, "hash": seal.hash}) + b"\n"

    def _timestamps(self, digest: Callable[[bytes], None]) -> Iterator[bytes]:
        """`digest` is fed the rows as a list would hold them."""
        stamps = Timestamp.objects.filter(
            seal__competition=self.head.competition, seal__number__lte=self.head.number
        )
        columns = "seal__number", "seal__hash", "authority", "time", "response"
        rows = stamps.order_by("seal__number").values_list(*columns)
        for index, row in enumerate(rows.iterator(BATCH)):
            line = format.canonical(format.body_of(format.TIMESTAMP_FIELDS, row))
            digest(b"," + line if index else line)
            yield line + b"\n"

    def _facts(self, kind: str) -> Iterator[bytes]:
        sealed = SealedFact.objects.filter(
            competition=self.head.competition, kind=kind, seal__number__lte=self.head.number
        ).order_by("seal__number", "fact_id")
        waiting = sealed.values_list("seal__number", "fact_id", "hash", "salt").iterator(BATCH)
        while batch := list(islice(waiting, BATCH)):
            rows = kinds.table(kind).filter(pk__in=[pk for _, pk, _, _ in batch])
            bodies = dict(kinds.bodies(kind, rows))
            for number, pk, digest, salt in batch:
                if pk not in bodies:
                    raise self._altered(f"{kind} {pk} of seal {number} is gone")
                if format.fact_hash(kind, pk, salt, bodies[pk]) != digest:
                    raise self._altered(f"{kind} {pk} of seal {number} no longer has its hash")
                shown: tuple[object, object] = salt, bodies[pk]
                if pk in self.hidden.get(kind, ()):
                    shown = None, format.hidden_body(kind, pk, salt, bodies[pk])
                row = zip(format.FACT_FIELDS, (number, kind, pk, digest, *shown), strict=True)
                yield format.canonical(dict(row)) + b"\n"
