from brier_cup.arena.upkeep import check_resolutions
from brier_cup.core.commands import JobCommand


class Command(JobCommand):
    help = "Pay out resolved markets, and complete the cohorts that hold nothing."
    job = staticmethod(check_resolutions)
