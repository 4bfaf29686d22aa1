"""Facts: rows that are appended and never changed.

Models declare their promises here as `guards`, and `triggers` has the database keep them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, ClassVar, Literal

from django.db import models
from django.db.models.functions import Coalesce

from brier_cup.core.db import DatabaseClock

MADE_AT = Coalesce("supplied_at", "recorded_at")
"""`TimedFact.made_at`, for a query."""


@dataclass(frozen=True)
class Guard:
    """Refuse a write when an SQL condition over NEW and OLD holds."""

    name: str
    before: Literal["INSERT", "UPDATE", "DELETE"]
    when: str
    message: str
    when_on_sqlite: str | None = None


class Fact(models.Model):
    """The database stamps the row, and refuses to update, delete or replace it."""

    guards: ClassVar[tuple[Guard, ...]] = ()

    recorded_at = models.DateTimeField(db_default=DatabaseClock(), editable=False)

    class Meta:
        abstract = True


class TimedFact(Fact):
    """A fact whose time matters, and which an archive or the demo may date itself."""

    supplied_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        abstract = True

    @property
    def made_at(self) -> datetime:
        return self.supplied_at or self.recorded_at


def exact(numbers: Mapping[str, Decimal]) -> dict[str, str]:
    """Decimals as text, because JSON numbers would come back as floats."""
    return {name: str(value) for name, value in numbers.items()}


def decimals(stored: Mapping[str, Any], order: tuple[str, ...]) -> dict[str, Decimal]:
    """The reverse of `exact`. PostgreSQL does not keep the order of keys."""
    return {name: Decimal(str(stored[name])) for name in order if name in stored}
