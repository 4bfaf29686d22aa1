from brier_cup.core.commands import JobCommand
from brier_cup.forecasts.predict import predict


class Command(JobCommand):
    help = "Ask the roster for the forecasts that are due."
    job = staticmethod(predict)
