from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate


class BaselinesConfig(AppConfig):
    name = "brier_cup.baselines"

    def ready(self) -> None:
        from brier_cup.baselines import entrants, form, live
        from brier_cup.forecasts.predict import predicting
        from brier_cup.forecasts.setups import briefings

        briefings.register(form.BRIEFING)
        predicting.connect(live.on_predicting)
        # Django sends no post_migrate for an app without models.
        post_migrate.connect(entrants.seat_defaults, sender=apps.get_app_config("forecasts"))
