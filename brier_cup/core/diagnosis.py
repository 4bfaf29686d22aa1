"""`doctor`'s checks. Each app adds its own in a module of this name."""

import threading
import time
from collections.abc import Iterator

from django.conf import settings
from django.db import Error, connection
from django.utils.module_loading import autodiscover_modules

from brier_cup.core import host_checks  # noqa: F401  (its checks come first)
from brier_cup.core.db import is_migrated
from brier_cup.core.findings import CHECKS, Check, Finding, check, check_without_database

__all__ = ["Check", "Finding", "check", "check_without_database", "diagnose"]

SPARE_SECONDS = 10


class _Running(threading.Thread):
    """A daemon, so that a check which hangs cannot keep `doctor` from ending."""

    def __init__(self, function: Check) -> None:
        super().__init__(name=function.__name__.strip("_"), daemon=True)
        self._function = function
        self._found: list[Finding] = []
        self.start()

    def run(self) -> None:
        try:
            for finding in self._function():
                self._found.append(finding)
        except Exception as error:
            text = f"The {self.name} check was stopped by {type(error).__name__}: {error}"
            self._found.append(Finding(text, "Check its settings."))
        finally:
            connection.close()

    def findings(self, until: float) -> list[Finding]:
        self.join(max(0, until - time.monotonic()))
        if not self.is_alive():
            return self._found
        fix = "Check that service's address, and the network."
        return [*self._found, Finding(f"The {self.name} check got no answer in time.", fix)]


def _database() -> Finding:
    try:
        if is_migrated(connection):
            return Finding(f"The database ({connection.display_name}) is up to date.")
    except Error as error:
        fix = "Check DATABASE_URL. If the database is damaged, `brier-cup restore` a backup."
        return Finding(f"The database is not reachable: {error}", fix)
    return Finding("The database is not up to date.", "Run `brier-cup migrate`.")


def diagnose() -> Iterator[Finding]:
    """The checks run at once, so services that hang cost one wait between them."""
    yield Finding(f"The data folder is {settings.DATA_DIR}.")
    yield (database := _database())
    autodiscover_modules("diagnosis")
    running = [_Running(each) for each, needs in CHECKS.items() if not (needs and database.fix)]
    until = time.monotonic() + 2 * settings.FEED_DEADLINE_SECONDS + SPARE_SECONDS
    for each in running:
        yield from each.findings(until)
