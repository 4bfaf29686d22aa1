"""An endpoint's key. Only the name of its variable is stored."""

import re

from django.conf import settings

from brier_cup.config import environment
from brier_cup.core.errors import Refused

ADMIN_PREFIX = "MODEL_KEY_"
"""The admin can name only these, since it has no right to the rest of the environment."""

SHORTEST_SECRET = 8

_OWN_SECRETS = (
    *("SECRET_KEY", "CRON_SECRET", "OPENROUTER_API_KEY", "TXODDS_API_TOKEN"),
    *("DATABASE_URL", "REDIS_URL", "SOLANA_RPC_URL", "PGPASSWORD"),
)


def check_variable(variable: str) -> None:
    # Not quoted, since this is where someone pastes the key itself.
    if not re.fullmatch(r"[A-Z][A-Z0-9_]{0,99}", variable):
        raise Refused(
            f"Give the name of the key's variable, in capitals, such as {ADMIN_PREFIX}ACME. "
            "The key itself goes in the environment or .env."
        )
    if variable in _OWN_SECRETS or hasattr(settings, variable):
        raise Refused(f"{variable} is one of Brier Cup's own settings, so no endpoint gets it.")


def read(variable: str) -> str:
    """The key as it is now. A refusal's message reads as a clause."""
    if not variable:
        return ""
    key = environment.secret(variable)
    if not key:
        raise Refused(f"{variable} is not set")
    for name in _OWN_SECRETS:
        if key in (getattr(settings, name, ""), environment.text(name)):
            raise Refused(f"{variable} holds one of Brier Cup's own secrets")
    return key


def scrub(body: bytes, key: str) -> bytes:
    """Without the key, however JSON has escaped it."""
    spellings = (rf"(?:\\?{re.escape(each)}|\\u(?i:{ord(each):04x}))" for each in key)
    return re.sub("".join(spellings).encode(), b"[removed]", body) if key else body
