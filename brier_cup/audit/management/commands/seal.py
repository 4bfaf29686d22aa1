from brier_cup.audit.job import seal
from brier_cup.core.commands import JobCommand


class Command(JobCommand):
    help = "Seal every competition's new facts, and have the authority timestamp them."
    job = staticmethod(seal)
