from typing import Any

from django.core.management.commands import migrate
from django.db import connections

from brier_cup.core import migrating
from brier_cup.core.db import is_migrated

# With one of these, the operator is looking at the database or mending it by hand.
BY_HAND = "app_label", "plan", "check_unapplied", "fake", "fake_initial", "prune"


class Command(migrate.Command):
    help = "Bring the database up to date, in one transaction."

    def handle(self, *args: Any, **options: Any) -> None:
        self.connection = connections[options["database"]]
        by_hand = any(options[name] for name in BY_HAND)
        if not by_hand and is_migrated(self.connection):  # it need not hold up others' writes
            super().handle(*args, **options)
            return
        with migrating.all_or_nothing(self.connection):
            if not by_hand:
                migrating.start_over_if_unborn(self.connection)
            super().handle(*args, **options)

    def migration_progress_callback(self, action: str, *args: Any, **kwargs: Any) -> None:
        if action.endswith("apply_success") and self.connection.vendor == "postgresql":
            self.connection.check_constraints()  # a table with checks pending cannot be altered
        super().migration_progress_callback(action, *args, **kwargs)
