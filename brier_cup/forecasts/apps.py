from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ForecastsConfig(AppConfig):
    name = "brier_cup.forecasts"

    def ready(self) -> None:
        from brier_cup.core.management.commands.serve import serving_soon
        from brier_cup.fixtures_app import families, sports
        from brier_cup.fixtures_app.locking import start_in_doubt
        from brier_cup.forecasts import successors, watching
        from brier_cup.forecasts.families import Matches
        from brier_cup.forecasts.roster import remark_on_keys, seat_defaults

        for name in sports.SPORTS:
            families.register(Matches(name))
        post_migrate.connect(seat_defaults, sender=self)
        serving_soon.connect(remark_on_keys)
        serving_soon.connect(successors.remark)
        start_in_doubt.connect(watching.unrestricted_since)
