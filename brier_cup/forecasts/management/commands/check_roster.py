from brier_cup.core.commands import JobCommand
from brier_cup.forecasts.catalogue import check_roster


class Command(JobCommand):
    help = "Check the active slugs against OpenRouter's catalogue."
    job = staticmethod(check_roster)
