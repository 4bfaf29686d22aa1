"""Posing and pricing general questions, whatever their source."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from brier_cup.core.db import in_turn
from brier_cup.core.errors import Refused
from brier_cup.core.tables import batches
from brier_cup.core.text import storable
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.fixtures_app.names import tidy
from brier_cup.general.family import FAMILY
from brier_cup.general.models import Origin
from brier_cup.markets.lines import LONGEST_NAME, Price
from brier_cup.markets.models import Line
from brier_cup.maths.probabilities import PLACES
from brier_cup.settlement.archive.bulk import BATCH, append_all
from brier_cup.zero.models import Brief
from brier_cup.zero.questions import checked_labels

YES_NO = ("Yes", "No")

Key = tuple[str, str, date | None, datetime]
"""Source, id there, resolution date and lock. A market that is asked again is a new question."""


@dataclass(slots=True, kw_only=True)
class Draft:
    """A question to pose. Making one raises `Refused` with what is wrong with it."""

    source_id: str
    title: str
    locks_at: datetime
    source: str = ""
    labels: Sequence[str] = YES_NO
    criteria: str = ""
    background: str = ""
    event: str = ""
    """Questions that share one are one observation."""
    resolution_date: date | None = None
    question_set: str = ""
    closes_at: datetime | None = None
    url: str = ""
    credit: str = ""
    price: Price | None = None
    place: str = ""
    """Where it was read, to start an error with."""

    def __post_init__(self) -> None:
        for name in ("source_id", "source", "criteria", "background", "event", "url", "credit"):
            setattr(self, name, storable(getattr(self, name)).strip())
        self.title, self.question_set = tidy(storable(self.title)), storable(self.question_set)
        try:
            self._check()
        except (Refused, ValueError) as error:
            raise self.refusal(str(error)) from None

    def _check(self) -> None:
        if not (self.source_id and self.title):
            raise ValueError("a question needs an id and a text")
        for name in ("source", "event", "question_set"):
            if len(getattr(self, name)) > LONGEST_NAME:
                raise ValueError(f"the {name} is over {LONGEST_NAME} characters long")
        if self.labels is not YES_NO:
            self.labels = checked_labels([storable(each) for each in self.labels])
        if any(each.casefold() == "rationale" for each in self.labels):
            raise ValueError("no outcome can be called rationale, which a model's answer holds too")
        if self.price:
            self.price.line(None, len(self.labels), "")
            if self.price.at and self.price.at >= self.locks_at:
                raise ValueError("the price's time must be before the lock")

    @property
    def key(self) -> Key:
        return self.source, self.source_id, self.resolution_date, self.locks_at

    def refusal(self, cause: str) -> Refused:
        return Refused(f"{self.place or f'Question {self.source_id!r}'}: {cause.rstrip('.')}.")


@dataclass
class Posed:
    ids: dict[Key, int] = field(default_factory=dict)
    """Every question of the competition, old or new."""
    added: int = 0
    known: int = 0


def stored(competition: Competition) -> dict[Key, int]:
    origins = Origin.objects.filter(question__competition=competition)
    key = "source", "source_id", "resolution_date", "question__locks__scheduled_at"
    return {(s, i, day, lock): pk for s, i, day, lock, pk in origins.values_list(*key, "question")}


@in_turn(FAMILY)
def pose(competition: Competition, drafts: Iterable[Draft], feed: str = Line.Feed.ARCHIVE) -> Posed:
    """Add those that the competition lacks. `feed` is that of their prices."""
    if competition.family != FAMILY:
        raise Refused(f"{competition.slug} holds {competition.family}, not general questions.")
    posed = Posed(stored(competition))
    for batch in batches(drafts, BATCH):
        new: dict[Key, Draft] = {}
        again = []
        for draft in batch:
            if draft.key in posed.ids or new.setdefault(draft.key, draft) is not draft:
                again.append(draft)
        posed.ids.update(zip(new, _add(competition, list(new.values()), feed), strict=True))
        _check_unchanged([(posed.ids[each.key], each) for each in again])
        posed.added += len(new)
        posed.known += len(again)
    return posed


def _check_unchanged(again: Sequence[tuple[int, Draft]]) -> None:
    briefs = Brief.objects.filter(question__in=[pk for pk, _ in again])
    worded = {pk: rest for pk, *rest in briefs.values_list("question", "question__title", "labels")}
    for pk, draft in again:
        title, labels = worded[pk]
        if [title, labels] != [draft.title, list(draft.labels)]:
            raise draft.refusal(
                f"its id and lock are those of {title!r} ({', '.join(labels)}), and a question's "
                "text and outcomes cannot change. Give it another id"
            )


def _add(competition: Competition, drafts: Sequence[Draft], feed: str) -> list[int]:
    # Nobody else poses during this turn, so the new ids are the highest.
    own = competition.questions.order_by("pk").values_list("pk", flat=True)
    last, pk = own.last() or 0, competition.pk
    questions = (
        Question(competition_id=pk, title=d.title, outcomes=PLACES[: len(d.labels)], event=d.event)
        for d in drafts
    )
    append_all(Question, questions, also=["event"])
    ids = list(own.filter(pk__gt=last))
    made = list(zip(ids, drafts, strict=True))
    final = competition.kind == Competition.Kind.ARCHIVE
    lock = {"final": final, "reason": "as imported" if final else "as posed"}
    about = [each.name for each in Origin._meta.fields if each.name in Draft.__slots__]
    append_all(
        Lock,
        (
            Lock(question_id=q, scheduled_at=d.locks_at, locks_at=d.locks_at, **lock)
            for q, d in made
        ),
    )
    append_all(Brief, (Brief(question_id=q, labels=d.labels, criteria=d.criteria) for q, d in made))
    append_all(
        Origin,
        (Origin(question_id=q, **{name: getattr(d, name) for name in about}) for q, d in made),
    )
    append_all(Line, (d.price.line(q, len(d.labels), feed) for q, d in made if d.price))
    return ids
