from django.apps import AppConfig


class GeneralConfig(AppConfig):
    name = "brier_cup.general"
    verbose_name = "General questions"

    def ready(self) -> None:
        from brier_cup.fixtures_app import feeds
        from brier_cup.fixtures_app.families import register
        from brier_cup.forecasts.predict import matches_done
        from brier_cup.general import baselines
        from brier_cup.general.daily import jobs
        from brier_cup.general.family import GENERAL
        from brier_cup.settlement.results import settling

        register(GENERAL)
        feeds.register(jobs.FEED)
        settling.connect(jobs.settle)
        matches_done.connect(baselines.after_the_models)
