"""What a chain's next seal would hold, worked out without writing anything."""

import secrets
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.db.models.query import EmptyQuerySet

from brier_cup.audit import kinds, notes
from brier_cup.audit.census import Census, Mark
from brier_cup.audit.models import Note, Seal
from brier_cup.core.tables import batches
from brier_cup.fixtures_app.models import Competition
from brier_cup.sealed.format import FACTS, fact_hash

BATCH = 500
PROMPT_FIELDS = {"call": "prompt", "round": "preamble", "survey": "prompt", "prompt": "preamble"}
NOTED_ENTRANTS = ("forecast", "call", "roster_change", "agent", "setup")


@dataclass(frozen=True)
class Progress:
    """How far a chain was sealed as of `head`. Without it a draft only takes longer."""

    head: tuple[int, str] | None = None
    marks: dict[str, Mark] = field(default_factory=dict)
    context: dict[str, bytes] = field(default_factory=dict)


_progress: dict[int, Progress] = {}


class Hashed(NamedTuple):
    kind: str
    id: int
    salt: str
    hash: str


def hashed(kind: str, pk: int, body: kinds.Body, salt: str | None = None) -> Hashed:
    salt = salt or secrets.token_hex(16)
    return Hashed(kind, pk, salt, fact_hash(kind, pk, salt, body))


def newest(competition: Competition) -> Seal | None:
    return competition.seals.order_by("number").last()


class Draft:
    """Make it within one snapshot, so that no fact is sealed without those that it refers to."""

    def __init__(self, competition: Competition, census: Census, most: int | None = None) -> None:
        """With `most`, it stops at about so many facts. Kinds come after those they refer to."""
        self.competition, self.last = competition, newest(competition)
        self.facts: list[Hashed] = []
        self.complete = True
        self._prompts: set[int] = set()
        self._entrants: set[int] = set()

        known = self._known()
        self._marks, self._context = dict(known.marks), dict(known.context)
        # Setups first: one in a later seal than its forecasts would pass for slipped in.
        for kind in sorted(FACTS, key=lambda each: each != "setup"):
            if self.complete and kind != "prompt":
                self._gather(kind, census, None if most is None else most - len(self.facts))
        self._gather_prompts()
        self.notes: list[Note] = notes.changes(competition, self._entrants, self._context)

    def __len__(self) -> int:
        return len(self.facts) + len(self.notes)

    def _known(self) -> Progress:
        known = _progress.get(self.competition.pk)
        if known and known.head and self.last:
            number, digest = known.head
            if digest == self.last.hash:
                return known
            # Another process has sealed since, perhaps noting a change that was then undone.
            if self.competition.seals.filter(number=number, hash=digest).exists():
                return Progress(marks=known.marks)
        return Progress()

    def _gather(self, kind: str, census: Census, room: int | None) -> None:
        if isinstance(kinds.belonging(kind, self.competition), EmptyQuerySet):
            return
        floor, reached = census.floor(kind, self._marks.get(kind)), census.whole(kind)
        if floor < reached.top:
            new = kinds.unsealed(kind, self.competition).filter(pk__gt=floor).order_by("pk")
            ids = list(new.values_list("pk", flat=True)[:room])
            if len(ids) == room:
                self.complete, reached = False, census.up_to(kind, ids[-1])
            for some in batches(ids, BATCH):
                self._add(kind, kinds.table(kind).filter(pk__in=some))
        self._marks[kind] = reached

    def _gather_prompts(self) -> None:
        """An old prompt joins a chain when a new fact there uses it, and brings its preamble."""
        absent, tried = kinds.absent("prompt", self.competition), set[int]()
        while wanted := sorted(self._prompts - tried):
            tried.update(wanted)
            for some in batches(wanted, BATCH):
                self._add("prompt", absent.filter(pk__in=some))

    def _add(self, kind: str, rows: QuerySet[Any]) -> None:
        # A bot's receipt has already named its forecast's hash, so that salt is kept.
        salts = dict(rows.values_list("pk", "salt")) if kind == "forecast" else {}
        for pk, body in kinds.bodies(kind, rows):
            self.facts.append(hashed(kind, pk, body, salts.get(pk)))
            if kind in PROMPT_FIELDS and (prompt := body[PROMPT_FIELDS[kind]]):
                self._prompts.add(prompt)
            if kind in NOTED_ENTRANTS:
                self._entrants.add(body["entrant"])

    def sealed_as(self, head: Seal) -> None:
        """All of it is in the chain now, so this process's next draft can start from here."""
        reached = Progress((head.number, head.hash), self._marks, self._context)
        _progress[self.competition.pk] = reached
