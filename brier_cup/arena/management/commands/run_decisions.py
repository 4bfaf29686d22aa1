from brier_cup.arena.decisions import run_decisions
from brier_cup.core.commands import JobCommand


class Command(JobCommand):
    help = "Ask for the Arena decisions that this week lacks, and carry them out."
    job = staticmethod(run_decisions)
