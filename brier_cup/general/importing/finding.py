"""Which of an archive's questions a row is about."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime

from brier_cup.core.tables import iso
from brier_cup.general.importing.contents import Mention
from brier_cup.general.posing import Draft, Key
from brier_cup.settlement.archive.cells import quoted


class Index:
    def __init__(self, ids: Mapping[Key, int]) -> None:
        self.ids, self.locks = ids, {lock for *_, lock in ids}
        self._by_id: dict[str, list[Key]] = defaultdict(list)
        for key in ids:
            self._by_id[key[1]].append(key)

    def find(self, said: Mention) -> tuple[int, datetime] | None:
        """The question and its lock. A market has no resolution date, whatever its row says."""
        day, lock = said.resolution_date, said.lock
        if lock and (pk := self.ids.get((said.source, said.id, day, lock))):
            return pk, lock
        fits = [
            key
            for key in self._by_id.get(said.id, ())
            if lock in (None, key[3])
            and said.source in ("", key[0])
            and (day is None or key[2] in (None, day))
        ]
        if len(fits) > 1:
            parts = {"source": 0, "resolution_date": 2, "lock": 3}
            apart = [name for name, at in parts.items() if len({key[at] for key in fits}) > 1]
            raise said.place.refusal(
                f"{len(fits)} questions have the id {quoted(said.id)}. "
                f"Say which, with {' and '.join(apart)}."
            )
        return (self.ids[fits[0]], fits[0][3]) if fits else None

    def check_locks(self, drafts: Iterable[Draft]) -> None:
        """Only a set asks an id again. Elsewhere another lock is a slip, and would score twice."""
        for draft in drafts:
            for source, _, _, lock in () if draft.question_set else self._by_id[draft.source_id]:
                if source == draft.source and lock != draft.locks_at:
                    raise draft.refusal(
                        f"the id {quoted(draft.source_id)} also locks at {iso(lock)}, and a lock "
                        "never moves. To ask it again, give it another id and the same event"
                    )
