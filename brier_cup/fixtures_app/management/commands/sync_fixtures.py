from typing import Any

from brier_cup.core.commands import CupCommand
from brier_cup.fixtures_app import feeds, sync


class Command(CupCommand):
    help = "Read every followed competition: ESPN's matches and lines, and Polymarket's questions."

    def handle(self, *_: Any, **options: Any) -> None:
        reports = [sync.sweep(each, progress=self.say) for each in sync.followed()]
        reports += feeds.sync_all(self.say)
        if not reports:
            self.say("No competition is followed. Try `brier-cup follow eng.1`.")
        self.finish(reports)
