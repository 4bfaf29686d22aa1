from django.apps import AppConfig


class ZeroConfig(AppConfig):
    name = "brier_cup.zero"

    def ready(self) -> None:
        from brier_cup.baselines import live
        from brier_cup.forecasts.predict import predicting
        from brier_cup.zero.asking import ask_after_the_matches

        # Receivers run in the order of first connection, and the baselines have a kickoff to beat.
        predicting.connect(live.on_predicting)
        predicting.connect(ask_after_the_matches)
