"""Where in each table of facts a chain need look for new ones.

A highest id would not do, as PostgreSQL commits ids out of order. But facts are never deleted,
so if there are still as many rows up to that id, they are the same rows.
"""

from datetime import datetime
from typing import NamedTuple

from brier_cup.audit.kinds import table


class Mark(NamedTuple):
    top: int
    rows: int
    """How many have an id up to `top`."""
    stamp: datetime | None
    """The top row's. A restored database gives its id to another."""


class Census:
    """Good for one snapshot of the database, in which any number of chains can share it."""

    def __init__(self) -> None:
        self._whole: dict[str, Mark] = {}
        self._up_to: dict[tuple[str, int], Mark] = {}

    def whole(self, kind: str) -> Mark:
        if kind not in self._whole:
            last = table(kind).values_list("pk", "recorded_at").order_by("pk").last()
            top, stamp = last or (0, None)
            self._whole[kind] = Mark(top, top and table(kind).count(), stamp)
        return self._whole[kind]

    def up_to(self, kind: str, top: int) -> Mark:
        if top == (whole := self.whole(kind)).top:
            return whole
        if (kind, top) not in self._up_to:
            # By subtraction, since counting a whole table takes only its smallest index.
            rows = whole.rows - table(kind).filter(pk__gt=top).count()
            stamp = table(kind).filter(pk=top).values_list("recorded_at", flat=True).first()
            self._up_to[kind, top] = Mark(top, rows, stamp)
        return self._up_to[kind, top]

    def floor(self, kind: str, earlier: Mark | None) -> int:
        """An id that every row added since an earlier mark lies above."""
        return earlier.top if earlier and self.up_to(kind, earlier.top) == earlier else 0
