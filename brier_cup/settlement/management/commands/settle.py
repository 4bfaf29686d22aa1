from brier_cup.core.commands import JobCommand
from brier_cup.settlement.results import settle


class Command(JobCommand):
    help = "Record the results of finished matches and resolved questions, and corrections."
    job = staticmethod(settle)
