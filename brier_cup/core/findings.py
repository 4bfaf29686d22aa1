"""What a check of `doctor`'s finds, and how one is registered."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    text: str
    fix: str = ""
    """Only a fault has one."""
    advice: str = ""
    """For what deserves a look, but stops nothing."""


Check = Callable[[], Iterator[Finding]]
CHECKS: dict[Check, bool] = {}
"""Each check, and whether it needs the database."""


def check(function: Check) -> Check:
    CHECKS[function] = True
    return function


def check_without_database(function: Check) -> Check:
    CHECKS[function] = False
    return function
