from django.apps import AppConfig


class ZeroConfig(AppConfig):
    name = "brier_cup.zero"

    def ready(self) -> None:
        from brier_cup.forecasts.predict import matches_done
        from brier_cup.zero.asking import ask_after_the_matches

        matches_done.connect(ask_after_the_matches)
