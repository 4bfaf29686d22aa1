"""Django settings. docs/settings.md describes those that an operator sets."""

from decimal import Decimal
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from brier_cup import __version__
from brier_cup.chain.networks import NETWORKS
from brier_cup.config import environment as env
from brier_cup.config.settings.access import *  # noqa: F403
from brier_cup.config.settings.api import *  # noqa: F403
from brier_cup.config.settings.logs import *  # noqa: F403

PACKAGE_DIR = Path(__file__).resolve().parents[2]
DEMO_MODE = env.flag("DEMO_MODE")
DATA_DIR = Path(env.text("BRIER_DATA_DIR", "data")).expanduser().resolve()
if DEMO_MODE:
    DATA_DIR /= "demo"
try:
    DATA_DIR.mkdir(parents=True, exist_ok=True)
    SECRET_KEY = env.text("SECRET_KEY") or env.stored_secret(DATA_DIR / "secret-key")
except OSError as error:
    raise ImproperlyConfigured(f"BRIER_DATA_DIR is not a writable folder: {error}") from error

DEBUG = env.flag("DEBUG")
# Loopback is always allowed, for health probes.
ALLOWED_HOSTS = [*env.words("ALLOWED_HOSTS"), "localhost", "127.0.0.1", "[::1]"]

# Services and spending

HTTP_USER_AGENT = env.text(
    "HTTP_USER_AGENT", f"brier-cup/{__version__} (+https://brier-cup.example)"
)
ESPN_SPORTS_URL = env.address("ESPN_SPORTS_URL", "")  # if empty, the parent of ESPN_BASE_URL
_espn = ESPN_SPORTS_URL or "https://site.api.espn.com/apis/site/v2/sports"
ESPN_BASE_URL = env.address("ESPN_BASE_URL", f"{_espn}/soccer")
OPENROUTER_BASE_URL = env.address("OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1")
OPENROUTER_API_KEY = env.text("OPENROUTER_API_KEY")
TXODDS_API_TOKEN = env.text("TXODDS_API_TOKEN")
TXODDS_ENV = env.choice("TXODDS_ENV", tuple(sorted(NETWORKS)), "devnet")
TXODDS_API_ORIGIN = env.address("TXODDS_API_ORIGIN", NETWORKS[TXODDS_ENV].api_origin)
SOLANA_RPC_URL = env.address("SOLANA_RPC_URL", NETWORKS[TXODDS_ENV].rpc_url)
DAILY_BUDGET_USD = env.number("DAILY_BUDGET_USD", "20")
POLYMARKET_GAMMA_URL = env.address("POLYMARKET_GAMMA_URL", "https://gamma-api.polymarket.com")
POLYMARKET_CLOB_URL = env.address("POLYMARKET_CLOB_URL", "https://clob.polymarket.com")
POLYMARKET_DAILY_QUESTIONS = int(env.number("POLYMARKET_DAILY_QUESTIONS", "20", least="1"))
TSA_URL = env.address("TSA_URL", "https://freetsa.org/tsr")
FOOTBALL_DATA_URL = env.address("FOOTBALL_DATA_URL", "https://www.football-data.co.uk")
FORECASTBENCH_URL = env.address(
    "FORECASTBENCH_URL",
    "https://raw.githubusercontent.com/forecastingresearch/forecastbench-datasets/main",
)
CRON_SECRET = env.text("CRON_SECRET")
ALERT_WEBHOOK_URL = env.url("ALERT_WEBHOOK_URL")
ARENA_BUDGET_USD = env.number("ARENA_BUDGET_USD", "30")
# None is all of them.
ARENA_DECIDING_COHORTS = (
    None
    if env.text("ARENA_DECIDING_COHORTS").lower() == "all"
    else int(env.number("ARENA_DECIDING_COHORTS", "5"))
)
MODEL_CONCURRENCY = int(env.number("MODEL_CONCURRENCY", "50", least="1"))
ENDPOINT_CONCURRENCY = int(env.number("ENDPOINT_CONCURRENCY", "2", least="1"))
MODEL_DEADLINE_SECONDS = float(env.number("MODEL_DEADLINE_SECONDS", "600", least="0.1"))
FEED_DEADLINE_SECONDS = float(env.number("FEED_DEADLINE_SECONDS", "10", least="0.1"))

# The pace of the jobs, in seconds

POLL_SECONDS = float(env.number("POLL_SECONDS", "12", least="0.5"))
SWEEP_SECONDS = 300.0
QUIET_SECONDS = 600.0
LEASE_SECONDS = 45.0
BACKOFF_SECONDS = 1.0

SEED_DEFAULTS = True
DATABASE_URL = env.text("DATABASE_URL")
REDIS_URL = env.text("REDIS_URL")

DEMO_WORLD_FILE = DATA_DIR / "world-address"
DEMO_OPENING_LOCK = DATA_DIR / "opening.lock"
if DEMO_MODE:
    # Whatever the operator has configured, the demo touches no real service, key or database.
    _world = DEMO_WORLD_FILE.read_text() if DEMO_WORLD_FILE.exists() else "http://127.0.0.1:0"
    ESPN_BASE_URL, OPENROUTER_BASE_URL = f"{_world}/soccer", f"{_world}/v1"
    TXODDS_API_ORIGIN, SOLANA_RPC_URL, TXODDS_ENV = f"{_world}/txline", f"{_world}/solana", "devnet"
    TSA_URL, FOOTBALL_DATA_URL = f"{_world}/tsa", f"{_world}/football-data"
    FORECASTBENCH_URL = f"{_world}/forecastbench"
    OPENROUTER_API_KEY = TXODDS_API_TOKEN = "simulated-key"
    POLYMARKET_GAMMA_URL, POLYMARKET_CLOB_URL = f"{_world}/gamma", f"{_world}/clob"
    DAILY_BUDGET_USD, ARENA_BUDGET_USD, ARENA_DECIDING_COHORTS = Decimal(20), Decimal(30), 2
    DATABASE_URL = REDIS_URL = ALERT_WEBHOOK_URL = ESPN_SPORTS_URL = ""
    POLL_SECONDS, SWEEP_SECONDS, QUIET_SECONDS = 2.0, 10.0, 10.0
    SEED_DEFAULTS = False

# Storage

SQLITE_FILE = DATA_DIR / "brier-cup.sqlite3"
DATABASES: dict[str, dict[str, Any]] = {
    "default": env.env.db_url_config(DATABASE_URL)
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": SQLITE_FILE}
}
if DATABASES["default"].get("ENGINE") == "django.db.backends.sqlite3":
    DATABASES["default"]["OPTIONS"] = {
        # The demo is erased at each start, so it need not wait for the disk.
        "init_command": "PRAGMA journal_mode=WAL" + ("; PRAGMA synchronous=OFF" * DEMO_MODE),
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # Each thread would otherwise keep 128, and those that list ids are large and never recur.
        "cached_statements": 24,
    }
elif DATABASES["default"].get("ENGINE") == "django.db.backends.postgresql":
    DATABASES["default"]["OPTIONS"] = {
        "application_name": "brier-cup",  # by which `restore` sees that the database is in use
        "connect_timeout": 10,
        # A kept connection to a host that has vanished would otherwise hang for many minutes.
        "keepalives_idle": 30,
        "tcp_user_timeout": 30_000,
        **DATABASES["default"].get("OPTIONS", {}),
    }
else:
    raise ImproperlyConfigured("DATABASE_URL must start with postgres:// or sqlite://.")
# A web thread keeps its connection. Celery closes a worker thread's after each task.
DATABASES["default"] = {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True, **DATABASES["default"]}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

BACKUPS_KEPT = int(env.number("BACKUPS_KEPT", "8", least="1"))

BROKER_FILE = DATA_DIR / "broker.sqlite3"
CELERY_BROKER_URL = REDIS_URL or f"sqla+sqlite:///{BROKER_FILE}"
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

# Django

INSTALLED_APPS = [
    "brier_cup.demo",
    "brier_cup.backoffice",
    "brier_cup.leaderboard",
    "brier_cup.monitoring",
    "brier_cup.audit",
    "brier_cup.bots",
    "brier_cup.zero",
    "brier_cup.general",
    "brier_cup.baselines",
    "brier_cup.arena",
    "brier_cup.settlement",
    "brier_cup.forecasts",
    "brier_cup.markets",
    "brier_cup.fixtures_app",
    "brier_cup.core",
    "brier_cup.backoffice.apps.AdminSiteConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "corsheaders",
    "csp",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "brier_cup.leaderboard.caching.remember_unchanged",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.http.ConditionalGetMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
PAGE_CACHE_SECONDS = 10.0
ROOT_URLCONF = "brier_cup.config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "brier_cup.leaderboard.context.site",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # served from the package, with no collectstatic step

TIME_ZONE = "UTC"
USE_I18N = False

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}
