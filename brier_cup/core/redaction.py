"""Taking secrets out of text that is about to be logged."""

import json
import os
import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from django.conf import settings

from brier_cup.config import environment

REMOVED = "[removed]"
SHORTEST = 8
"""Anything shorter would also blot out ordinary words. The shapes below still catch it."""
SHORTEST_IN_ADDRESS = 16

_KEYS = "SECRET_KEY", "CRON_SECRET", "OPENROUTER_API_KEY", "TXODDS_API_TOKEN"
_ADDRESSES = (
    *("DATABASE_URL", "REDIS_URL", "ALERT_WEBHOOK_URL", "SOLANA_RPC_URL", "TSA_URL"),
    *("ESPN_BASE_URL", "ESPN_SPORTS_URL", "OPENROUTER_BASE_URL", "TXODDS_API_ORIGIN"),
    *("POLYMARKET_GAMMA_URL", "POLYMARKET_CLOB_URL", "FOOTBALL_DATA_URL"),
)
_SECRET_VARIABLE = re.compile(r"^MODEL_KEY_|(KEY|TOKEN|SECRET|PASSWORD)$")
_SECRET_PARAMETER = r"[\w-]{0,30}(?:key|token|secret|password|signature)"
_PLAIN_SEGMENT = re.compile(r"|v\d{1,2}(beta\d?)?|api|openai|inference|compatible-mode")
_SHAPES = re.compile(
    rf"""
      (://) [^\s/"']{{1,500}} (?=@)
    | (\bBearer\ ) [\w.~+/=-]{{{SHORTEST},}}
    | ([?&]{_SECRET_PARAMETER}=) [^\s&"']+
    | brier_[0-9a-f]{{64}}                  # a bot's token, of which only a hash is stored
    | \beyJ[\w-]{{8,2000}}\.[\w-]+\.[\w-]*  # TxLINE's session
    """,
    re.VERBOSE | re.IGNORECASE,
)


def _in_address(name: str) -> Iterator[str]:
    """Providers put a key in the password, the query or the path."""
    try:
        parts = urlsplit(getattr(settings, name))
    except ValueError:
        yield getattr(settings, name)
        return
    yield from (parts.password or "", unquote(parts.password or ""))
    for parameter, value in parse_qsl(parts.query):
        if len(value) >= SHORTEST_IN_ADDRESS or re.fullmatch(_SECRET_PARAMETER, parameter, re.I):
            yield value
    if name != "DATABASE_URL":
        yield from (each for each in parts.path.split("/") if len(each) >= SHORTEST_IN_ADDRESS)
    if name == "ALERT_WEBHOOK_URL":
        yield from (settings.ALERT_WEBHOOK_URL, parts.path)


def private_segments(address: str) -> list[str]:
    """Some gateways take their key in the path, so only what is plainly no key may be shown."""
    return [each for each in address.split("/")[3:] if not _PLAIN_SEGMENT.fullmatch(each)]


def shown_address(address: str) -> str:
    parts, private = address.split("/"), private_segments(address)
    return "/".join(parts[:3] + [REMOVED if each in private else each for each in parts[3:]])


def _secrets() -> set[str]:
    found = {getattr(settings, name) for name in _KEYS} | environment.secrets_read
    found |= {value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
    for name in _ADDRESSES:
        found.update(_in_address(name))
    return {
        spelling
        for secret in found
        if len(secret) >= SHORTEST
        for spelling in (
            secret,
            quote(secret, safe="", errors="replace"),
            json.dumps(secret)[1:-1],
            repr(secret)[1:-1],
        )
    }


def redact(text: str) -> str:
    if not text:
        return text
    for secret in sorted(_secrets(), key=len, reverse=True):  # one may hold another
        text = text.replace(secret, REMOVED)
    return _SHAPES.sub(lambda found: "".join(found.groups("")) + REMOVED, text)
