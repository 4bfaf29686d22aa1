from typing import Any

from brier_cup.core.commands import CupCommand
from brier_cup.settlement.results import settle


class Command(CupCommand):
    help = "Record the results of finished matches and resolved questions, and corrections."

    def handle(self, *_: Any, **options: Any) -> None:
        self.finish([settle(self.say)])
