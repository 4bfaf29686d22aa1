"""Which facts are new since a process last looked, and keeping what follows from them."""

import threading
from collections.abc import Callable
from itertools import pairwise
from typing import Generic, TypeVar

from django.db import connection

from brier_cup.core.changes import depend_on, fetch
from brier_cup.core.facts import Fact

# Far more than can be uncommitted at once. Older gaps were left by rollbacks.
RECENT_ROWS, GAPS_WATCHED = 10_000, 500
State = TypeVar("State")
T = TypeVar("T")


class Rewound(Exception):
    """A row that was seen is gone, so the database was restored or is another one."""


class Arrivals:
    """Starts from the table as it stands.

    PostgreSQL commits ids out of order, so the gaps below the highest id are watched too.
    """

    def __init__(self, model: type[Fact], subject: str) -> None:
        table = model._base_manager.order_by()
        # Every request asks, and the ORM would take ten times as long as the database.
        self._select = str(table.values_list("pk", "recorded_at", subject).query)
        self._id = f'"{model._meta.db_table}"."id"'
        self._gaps: list[tuple[int, int]] = []
        """Each lies between two ids that were seen."""
        recent = fetch(f"{self._select} ORDER BY {self._id} DESC LIMIT 1", None)
        self._top: tuple[int, object] = recent[0][:2] if recent else (0, None)
        if recent and connection.vendor == "postgresql":
            below = table.filter(pk__lte=self._top[0]).order_by("-pk")
            ids = list(below.values_list("pk", flat=True)[:RECENT_ROWS])
            self._note_gaps([(0 if len(ids) < RECENT_ROWS else ids[-1], ids[0])], ids)

    def _note_gaps(self, spans: list[tuple[int, int]], seen: list[int]) -> None:
        gaps = []
        for low, high in spans:
            edges = [low, *sorted(pk for pk in seen if low < pk < high), high]
            gaps += [(a, b) for a, b in pairwise(edges) if b - a > 1]
        self._gaps = gaps[-GAPS_WATCHED:]

    def subjects(self) -> set[int]:
        """What the rows that have arrived since the last call are about."""
        top, stamp = self._top
        gaps = (f" OR {self._id} BETWEEN {low + 1} AND {high - 1}" for low, high in self._gaps)
        found = fetch(f"{self._select} WHERE {self._id} >= {top}{''.join(gaps)}", None)
        rows = {pk: (recorded_at, subject) for pk, recorded_at, subject in found}
        if top and rows.pop(top, (None,))[0] != stamp:
            raise Rewound
        if rows and max(rows) > top:
            self._top = max(rows), rows[max(rows)][0]
        if rows and connection.vendor == "postgresql":
            self._note_gaps([*self._gaps, (top, self._top[0])], list(rows))
        return {subject for _, subject in rows.values() if subject is not None}


class Keeper(Generic[State]):
    """Holds what a process has worked out from the facts, and starts again after a restore."""

    def __init__(self, start: Callable[[], State]) -> None:
        self._start, self._turn = start, threading.Lock()
        self._state: State | None = None

    def current(self, catch_up: Callable[[State], T], mark: Callable[[T], object]) -> T:
        """What `catch_up` gives, which readers share. Their answers last as long as its `mark`."""
        return depend_on(lambda: self._caught_up(catch_up), mark)

    def _caught_up(self, catch_up: Callable[[State], T]) -> T:
        with self._turn:
            # Kept only once it has caught up, as a failure halfway would lose what had arrived.
            state, self._state = self._state or self._start(), None
            try:
                found = catch_up(state)
            except Rewound:
                found = catch_up(state := self._start())
            self._state = state
            return found
