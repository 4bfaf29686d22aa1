"""Settings for the suite. Nothing of the operator's is used: no .env, key, service or database.

TEST_DATABASE_URL and TEST_REDIS_URL run it on PostgreSQL and Redis instead of SQLite.
"""

import atexit
import contextlib
import gc
import os
import shutil
import tempfile

# At Python's 700, the collector takes a seventh of the suite's time.
gc.set_threshold(50_000)

_scratch = tempfile.mkdtemp(prefix="brier-cup-tests-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)

NOWHERE = "http://127.0.0.1:0"
os.environ.update(
    BRIER_DATA_DIR=_scratch,
    DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
    REDIS_URL=os.environ.get("TEST_REDIS_URL", ""),
    ESPN_BASE_URL=NOWHERE,
    OPENROUTER_BASE_URL=NOWHERE,
    TXODDS_API_ORIGIN=NOWHERE,
    SOLANA_RPC_URL=NOWHERE,
    POLYMARKET_GAMMA_URL=NOWHERE,
    POLYMARKET_CLOB_URL=NOWHERE,
    TSA_URL=NOWHERE,
    FOOTBALL_DATA_URL=NOWHERE,
    FORECASTBENCH_URL=NOWHERE,
    CRON_SECRET="",
    ALERT_WEBHOOK_URL="",
    HTTPS_ONLY="",
    HSTS_PRELOAD="",
    LOG_FORMAT="",
    ARENA_BUDGET_USD="",
    ARENA_DECIDING_COHORTS="",
    OPENROUTER_API_KEY="",
    TXODDS_API_TOKEN="",
    TXODDS_ENV="",
    DAILY_BUDGET_USD="",
    ALLOWED_HOSTS="",
    DEMO_MODE="",
)

with contextlib.chdir(_scratch):
    from brier_cup.config.settings import *  # noqa: F403
    from brier_cup.config.settings import DATABASE_URL, DATABASES

# A file, because the jobs use a connection per thread, as they do in production.
DATABASES["default"]["TEST"] = {
    "NAME": f"test_brier_cup_{os.getpid()}" if DATABASE_URL else f"{_scratch}/test.sqlite3"
}
if not DATABASE_URL:
    # Preparing an INSERT compiles its table's triggers, and the tests repeat the same few hundred.
    DATABASES["default"]["OPTIONS"]["cached_statements"] = 2000
SEED_DEFAULTS = False
BACKOFF_SECONDS = 0.01
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client lists all the static files
