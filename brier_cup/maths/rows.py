"""Rows of numbers by owner, which can be changed without copying them or disturbing a reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from brier_cup.maths.columns import Array

# Room that is never written takes no memory, and growing means copying every row.
ROOM_TO_GROW = 3
NONE = np.zeros(0, np.intp)


class Columns:
    """A structured array that keeps each column in one piece, and so is far quicker to read."""

    def __init__(self, size: int, dtype: np.dtype[Any]) -> None:
        self.dtype, self._size = dtype, size
        self._columns = {name: np.zeros(size, dtype[name]) for name in dtype.names or ()}

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, key: Any) -> Array:
        return self._columns[key] if isinstance(key, str) else self.take(np.arange(len(self)))[key]

    def __setitem__(self, where: slice | Array, rows: "Array | Columns") -> None:
        for name, column in self._columns.items():
            column[where] = rows[name]

    def take(self, index: Array) -> Array:
        rows = np.zeros(len(index), self.dtype)
        for name, column in self._columns.items():
            rows[name] = column[index]
        return rows


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a store, in an order of their own. Only a column that is asked for is copied."""

    store: Array | Columns
    index: Array
    _columns: dict[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, column: str) -> Array:
        if column not in self._columns:
            self._columns[column] = self.store[column].take(self.index, 0)
        return self._columns[column]

    def only(self, chosen: Array) -> "Rows":
        """By position, or where a mask is true."""
        if chosen.dtype == bool and chosen.all():
            return self
        return Rows(self.store, self.index[chosen])

    def whole(self) -> Array:
        return self.store.take(self.index)


@dataclass(frozen=True, eq=False)
class Table:
    """New rows go after the last one used, where no older table looks. Update only the newest."""

    store: Columns
    used: int = 0
    owned: Mapping[str, Array] = field(default_factory=dict)
    _rows: dict[str, Rows] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, columns: np.dtype[Any]) -> "Table":
        return cls(Columns(0, columns))

    def rows(self, owner: str) -> Rows:
        """The same each time, so that all its readers copy a column once."""
        if owner not in self.owned:
            return Rows(self.store, NONE)
        return self._rows.setdefault(owner, Rows(self.store, self.owned[owner]))

    def updated(
        self, added: Sequence[tuple[str, Array]], stale: Array, places: Array | None = None
    ) -> "Table":
        """Drop the rows whose question is `stale`, add others, and order them by `places`."""
        store, used = self.store, self.used
        fresh = ~stale.take(store["question"][:used])
        kept = [(who, own[fresh.take(own)]) for who, own in self.owned.items()]
        if used + (more := sum(len(rows) for _, rows in added)) > len(store):
            added = [*((owner, store.take(own)) for owner, own in kept), *added]
            size = more + sum(len(own) for _, own in kept)
            store, used, kept = Columns(size * ROOM_TO_GROW, store.dtype), 0, []

        pieces = {owner: [own] for owner, own in kept}
        for owner, rows in sorted(added, key=lambda each: each[0]):
            store[used : used + len(rows)] = rows
            pieces.setdefault(owner, []).append(np.arange(used, used := used + len(rows)))
        owned = {owner: np.concatenate(each) for owner, each in pieces.items()}
        if places is not None:
            for owner in dict(added):
                own = owned[owner]
                owned[owner] = own[places.take(store["question"].take(own)).argsort(kind="stable")]
        return Table(store, used, owned)
