"""Which rows of an append-only table are new since a process last looked."""

from datetime import datetime
from itertools import pairwise

from django.db import connection
from django.db.models import Q, QuerySet

from brier_cup.core.facts import Fact

# Far more than can be uncommitted at once. Older gaps were left by rollbacks.
RECENT_ROWS, GAPS_WATCHED = 10_000, 500


class Rewound(Exception):
    """A row that was seen is gone, so the database was restored or is another one."""


class Arrivals:
    """Starts from the table as it stands.

    PostgreSQL commits ids out of order, so the gaps below the highest id are watched too.
    """

    def __init__(self, model: type[Fact], subject: str) -> None:
        self._model, self._subject = model, subject
        self._top: tuple[int, datetime | None] = 0, None
        self._gaps: list[tuple[int, int]] = []
        """Each lies between two ids that were seen."""
        recent = list(self._table().order_by("-pk").values_list("pk", "recorded_at")[:1])
        if recent:
            self._top = recent[0]
        if recent and connection.vendor == "postgresql":
            below = self._table().filter(pk__lte=self._top[0]).order_by("-pk")
            ids = list(below.values_list("pk", flat=True)[:RECENT_ROWS])
            self._note_gaps([(0 if len(ids) < RECENT_ROWS else ids[-1], ids[0])], ids)

    def _table(self) -> QuerySet[Fact]:
        return self._model._base_manager.all()

    def _note_gaps(self, spans: list[tuple[int, int]], seen: list[int]) -> None:
        gaps = []
        for low, high in spans:
            edges = [low, *sorted(pk for pk in seen if low < pk < high), high]
            gaps += [(a, b) for a, b in pairwise(edges) if b - a > 1]
        self._gaps = gaps[-GAPS_WATCHED:]

    def subjects(self) -> set[int]:
        """What the rows that have arrived since the last call are about."""
        top, stamp = self._top
        wanted = Q(pk__gte=top)
        for low, high in self._gaps:
            wanted |= Q(pk__gt=low, pk__lt=high)
        found = self._table().filter(wanted).values_list("pk", "recorded_at", self._subject)
        rows = {pk: (recorded_at, subject) for pk, recorded_at, subject in found}
        if top and rows.pop(top, (None,))[0] != stamp:
            raise Rewound
        if rows and max(rows) > top:
            self._top = max(rows), rows[max(rows)][0]
        if rows and connection.vendor == "postgresql":
            self._note_gaps([*self._gaps, (top, self._top[0])], list(rows))
        return {subject for _, subject in rows.values() if subject is not None}
