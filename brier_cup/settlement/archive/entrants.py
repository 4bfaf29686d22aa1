"""The entrants of a forecasts file. Each exists only in its archive."""

from collections.abc import Sequence
from functools import cache
from typing import Protocol

from brier_cup.core.db import take_turn
from brier_cup.fixtures_app.models import Competition
from brier_cup.fixtures_app.names import name_key
from brier_cup.forecasts.models import Entrant
from brier_cup.forecasts.roster import lab_named
from brier_cup.settlement.archive.spreadsheet import Place


class Named(Protocol):
    @property
    def entrant(self) -> str: ...
    @property
    def lab(self) -> str: ...
    @property
    def place(self) -> Place: ...


def enter(archive: Competition, rows: Sequence[Named]) -> dict[str, Entrant]:
    """The entrant for each name as the rows spell it, added if it is new."""
    stored = archive.imported_entrants.select_related("lab")
    entrants = {name_key(each.slug): each for each in stored}
    first_rows: dict[tuple[str, str], Named] = {}
    for row in rows:
        first_rows.setdefault((row.entrant, row.lab), row)

    new: list[Entrant] = []
    find_lab = cache(lab_named)
    for (name, lab), row in first_rows.items():
        entrant = entrants.get(name_key(name))
        if entrant is None:
            if not new:
                take_turn("roster")  # labs are shared with the roster and with other archives
            entrant = entrants[name_key(name)] = Entrant(
                slug=name, name=name, lab=find_lab(lab), kind=Entrant.Kind.IMPORTED, archive=archive
            )
            new.append(entrant)
        elif entrant.kind == Entrant.Kind.REPLAY:
            raise row.place.refusal(f"{name!r} is the name of a replayed setup. Rename it.")
        elif name_key(entrant.lab.name) != name_key(lab):
            raise row.place.refusal(
                f"{name!r} is under the lab {lab!r} here, and already under {entrant.lab.name!r}. "
                "An entrant has one lab, and an empty lab means the entrant's own name."
            )
    Entrant.objects.bulk_create(new, batch_size=1000)
    return {name: entrants[name_key(name)] for name, _ in first_rows}
