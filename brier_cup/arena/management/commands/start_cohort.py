from brier_cup.arena.cohorts import start_cohort
from brier_cup.core.commands import JobCommand


class Command(JobCommand):
    help = "Start this week's Arena cohort, if it has not started."
    job = staticmethod(start_cohort)
