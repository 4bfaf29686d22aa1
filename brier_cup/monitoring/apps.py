from django.apps import AppConfig


class MonitoringConfig(AppConfig):
    name = "brier_cup.monitoring"
