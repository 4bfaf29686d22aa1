from typing import Any

from django.db import connection

from brier_cup.core import backups
from brier_cup.core.commands import CupCommand
from brier_cup.core.db import is_migrated


class Command(CupCommand):
    help = "Write a checked copy of the database into the data folder."
    needs_database = False

    def handle(self, *_: Any, **options: Any) -> None:
        if connection.introspection.table_names() and not is_migrated(connection):
            # Just before an upgrade's `migrate`, when the job log may not fit this version.
            self.say(f"Wrote {backups.write()}.")
            return
        self.prepare_database()
        self.finish([backups.backup(self.say)])
