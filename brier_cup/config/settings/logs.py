"""Everything is logged to standard error, for the service manager to keep and prune."""

import os as _os

from brier_cup.config import environment

LOG_FORMAT = environment.choice("LOG_FORMAT", ("json", "text"), "text" if _os.isatty(2) else "json")

LOGGING_CONFIG = "brier_cup.core.logs.configure"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "brier_cup.core.logs.JsonLines"},
        "text": {"()": "brier_cup.core.logs.Readable"},
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "brier_cup": {"level": "INFO"},
        "httpx": {"level": "WARNING"},  # it logs whole URLs, and a node's may hold a key
        "stamina": {"level": "ERROR"},
        # These come with handlers of their own, which would not redact.
        **{name: {"handlers": [], "propagate": True} for name in ("django", "django.server")},
    },
}
