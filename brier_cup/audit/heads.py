"""The newest seal of a chain, for readers to note down."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import OuterRef, QuerySet, Subquery

from brier_cup.audit.models import Seal, Timestamp
from brier_cup.fixtures_app.models import Competition


@dataclass(frozen=True)
class Head:
    number: int
    hash: str
    sealed_at: datetime
    timestamped_at: datetime | None
    """Of the chain's newest timestamp, which may be on an earlier seal."""
    unstamped: int
    """How many seals no timestamp covers yet."""


def heads(competitions: QuerySet[Competition]) -> Iterator[tuple[Competition, Head | None]]:
    """In one query, so that no timestamp can be newer than its chain's seal."""
    seals = Seal.objects.filter(competition=OuterRef("pk")).order_by("-number")
    stamps = Timestamp.objects.filter(seal__competition=OuterRef("pk")).order_by("-seal__number")
    read = {name: Subquery(seals.values(name)[:1]) for name in ("number", "hash", "sealed_at")}
    read |= {name: Subquery(stamps.values(name)[:1]) for name in ("time", "seal__number")}
    for each in competitions.annotate(**read):
        number, hash, sealed_at, time, covered = (getattr(each, name) for name in read)
        yield each, Head(number, hash, sealed_at, time, number - (covered or 0)) if hash else None


def head(competition: Competition) -> Head | None:
    return dict(heads(Competition.everything.filter(pk=competition.pk))).get(competition)
