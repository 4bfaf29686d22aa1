from typing import Any

from brier_cup.core.commands import CupCommand
from brier_cup.core.diagnosis import diagnose
from brier_cup.core.errors import Refused
from brier_cup.core.redaction import redact
from brier_cup.core.text import counted


class Command(CupCommand):
    help = "Check the settings, services, keys, slugs and triggers, and say how to fix each."
    needs_database = False

    def handle(self, *_: Any, **options: Any) -> None:
        problems = 0
        for finding in diagnose():
            mark = "FAIL" if finding.fix else "warn" if finding.advice else "ok  "
            line = redact(f"{finding.text} {finding.fix or finding.advice}")
            self.say(f"{mark} {' '.join(line.split())}")
            problems += bool(finding.fix)
        if problems:
            raise Refused(f"Found {counted(problems, 'problem')}.")
