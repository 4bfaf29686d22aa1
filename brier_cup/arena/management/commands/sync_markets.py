from brier_cup.arena.upkeep import sync_markets
from brier_cup.core.commands import JobCommand


class Command(JobCommand):
    help = "Read Polymarket's top markets and the held ones, with their prices."
    job = staticmethod(sync_markets)
