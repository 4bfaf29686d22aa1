"""Who may get in. A restore turns the record back, and must not undo a revocation in silence."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import DatabaseError

Granted = Mapping[str, Any]
"""By the holder's name."""


@dataclass(frozen=True)
class Access:
    granted: Callable[[], Granted]
    carry_over: Callable[[Granted], Iterator[str]]
    """Given what stood before a restore, it mends the restored rows and says what to check."""

    def read(self) -> Granted:
        try:
            return self.granted()
        except DatabaseError:  # from before that table
            return {}


def _accounts() -> Granted:
    rows = User.objects.filter(is_active=True, is_staff=True)
    return {
        user.username: (user.password, user.is_superuser, user.get_all_permissions())
        for user in rows.order_by("username")
    }


def _changed_accounts(before: Granted) -> Iterator[str]:
    """Only told, since a restore may be what undoes a lost password."""
    if names := [name for name, state in _accounts().items() if before.get(name) != state]:
        yield (
            "These staff accounts have the passwords and rights that they had in the backup, so "
            f"make any later change again: {', '.join(names)}."
        )


KINDS = [Access(_accounts, _changed_accounts)]
