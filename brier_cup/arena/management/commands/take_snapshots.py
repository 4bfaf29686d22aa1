from brier_cup.arena.upkeep import take_snapshots
from brier_cup.core.commands import JobCommand


class Command(JobCommand):
    help = "Value each Arena portfolio, and thin old chart points."
    job = staticmethod(take_snapshots)
