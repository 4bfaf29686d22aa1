"""Pointing this process, and those that it starts, at one data set and at no outside service."""

import os
from pathlib import Path

import django

NOWHERE = "http://127.0.0.1:0"
SERVICES = (
    *("ESPN_BASE_URL", "OPENROUTER_BASE_URL", "TXODDS_API_ORIGIN", "SOLANA_RPC_URL"),
    *("POLYMARKET_GAMMA_URL", "POLYMARKET_CLOB_URL", "TSA_URL", "FOOTBALL_DATA_URL"),
    "FORECASTBENCH_URL",
)
INHERITED = ("PATH", "HOME", "LANG", "LC_", "TMPDIR", "PG", "PYTHON")


def enter(folder: Path, database_url: str) -> None:
    """Load Django. None of the operator's settings are used, from the shell or from `.env`."""
    for name in [name for name in os.environ if not name.startswith(INHERITED)]:
        del os.environ[name]
    os.environ.update(
        dict.fromkeys(SERVICES, NOWHERE),
        BRIER_DATA_DIR=str(folder),
        DATABASE_URL=database_url,
        DJANGO_SETTINGS_MODULE="benchmarks.settings",
        PYTHONPATH=str(Path(__file__).resolve().parents[1]),
        # The database stamps every generated call with the day on which it was generated.
        DAILY_BUDGET_USD="100000",
        ARENA_BUDGET_USD="100000",
    )
    os.chdir(folder)
    import brier_cup.config.celery  # noqa: F401

    django.setup()
