"""One call to OpenRouter, and what its reply means. See docs/models.md."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django.conf import settings

from brier_cup.core.http import Reply, ServiceError, Unreachable, fetch
from brier_cup.core.text import storable

FREE = Decimal(0)
# This covers reasoning as well as the answer. Too little is billed, and comes back empty.
MAX_TOKENS = 16_000
DEAREST_CALL = 100_000
LONGEST_STORED = 1_000_000
CUT_OFF = "the reply was cut off at the token limit"
_ACCOUNT_ID = re.compile(r'("user_id"\s*:\s*)"[^"]*"')


@dataclass(frozen=True)
class Fault:
    message: str
    passing: bool = False
    """Worth another try."""
    halts: bool = False
    """The key or the account is at fault, so every other call would fail too."""
    retry_after: float | None = None
    amendable: bool = False
    """The endpoint objects to a parameter that the next attempt will do without."""


@dataclass
class Completion:
    status: int | None = None
    response: str = ""
    fault: Fault | None = None
    content: str = ""
    unusable: str = ""
    """Why the content is no answer, whatever it says."""
    cost: Decimal | None = None
    about: dict[str, str] = field(default_factory=dict)
    """The reply's `id`, `model` and `provider`."""
    prompt_tokens: int = 0
    """How much of the prompt the server says that it read. 0 if it does not say."""


def _call(path: str, deadline: float, body: Any = None) -> Reply:
    key = settings.OPENROUTER_API_KEY
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    url = f"{settings.OPENROUTER_BASE_URL}{path}"
    return fetch(url, json=body, headers=headers, deadline=deadline)


def get(path: str) -> Any:
    """The `data` of a GET, such as /models or /key."""
    reply = _call(path, settings.FEED_DEADLINE_SECONDS)
    reply.raise_unless_ok(f"OpenRouter's {path}")
    try:
        return json.loads(reply.body)["data"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ServiceError("the reply is not the expected JSON") from None


def complete(parameters: dict[str, Any], prompt: str, deadline: float) -> Completion:
    body = {**parameters, "messages": [{"role": "user", "content": prompt}]}
    try:
        return read_reply(_call("/chat/completions", deadline, body))
    except ServiceError as error:
        cost = FREE if isinstance(error, Unreachable) else None
        return Completion(fault=Fault(str(error), passing=True), cost=cost)


def _part(value: Any, *path: str | int) -> Any:
    """Whatever lies at that path, or None: replies come in too many shapes to demand one."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _text(value: Any) -> str:
    return storable(value)[:LONGEST_STORED] if isinstance(value, str) else ""


def _parts(content: Any, kind: str) -> list[Any]:
    parts = content if isinstance(content, list) else [content]
    return [each for each in parts if _part(each, "type") == kind]


def _written(content: Any) -> str:
    """Content can be a list of parts. Only plain text is the answer, and never thinking."""
    if isinstance(content, str):
        return _text(content)
    parts = [each for each in _parts(content, "text") if not each.get("thought")]
    return _text("".join(_text(each.get("text")) for each in parts))


def _prompt_tokens(usage: Any) -> int:
    read, *cached = (
        count if type(count := _part(usage, *path)) is int and count > 0 else 0
        for path in (
            ("prompt_tokens",),
            ("prompt_tokens_details", "cached_tokens"),
            ("cache_read_input_tokens",),
            ("prompt_cache_hit_tokens",),
        )
    )
    # Cached tokens are usually part of the count. More of them than that cannot be.
    return read + max(cached) if max(cached) > read else read


def read_reply(reply: Reply) -> Completion:
    # Replies are published, and an error can quote the account or the key.
    text = _ACCOUNT_ID.sub(r'\1"[removed]"', reply.body.decode(errors="replace").strip())
    if len(settings.OPENROUTER_API_KEY) >= 8:
        text = text.replace(settings.OPENROUTER_API_KEY, "[removed]")
    try:
        body = json.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError):
        body = None
    done = Completion(reply.status, _text(text), cost=_cost(_part(body, "usage")))
    done.about = {name: _text(_part(body, name)) for name in ("id", "model", "provider")}
    choice = _part(body, "choices", 0)
    content = _part(choice, "message", "content")
    done.content, done.prompt_tokens = _written(content), _prompt_tokens(_part(body, "usage"))
    refusal = _part(choice, "message", "refusal") or _parts(content, "refusal")
    finish = _part(choice, "finish_reason")

    # HTTP 200 can be a failure too.
    error = _part(body, "error") or _part(choice, "error") or _part(body, 0, "error")
    if reply.status != 200 or error or finish == "error":
        done.fault, done.cost = _fault(reply, error), done.cost or FREE
    elif not isinstance(choice, dict):
        done.fault = Fault("the reply was dropped before it held an answer", passing=True)
    elif finish == "length":
        done.unusable = CUT_OFF
    elif finish == "content_filter" or refusal:
        done.unusable = "the model refused"
    elif not done.content.strip():
        done.unusable = "the reply is empty"
    return done


def _amount(value: Any) -> Decimal | None:
    if type(value) in (int, Decimal) and 0 <= value <= DEAREST_CALL:
        return Decimal(value)
    return None


def _cost(usage: Any) -> Decimal | None:
    cost = _amount(_part(usage, "cost"))
    if _part(usage, "is_byok"):
        # With the operator's own provider key, `cost` is only OpenRouter's fee.
        upstream = _amount(_part(usage, "cost_details", "upstream_inference_cost"))
        return None if upstream is None else upstream + (cost or 0)
    return cost


def _upstream(error: Any) -> str:
    """What the provider said, which OpenRouter passes on as text, JSON, or JSON inside text."""
    raw = _part(error, "metadata", "raw")
    if isinstance(raw, str):
        with suppress(ValueError, RecursionError):
            raw = json.loads(raw)
    paths = ("error", "message"), (0, "error", "message"), ("message",), ("detail",), ("error",), ()
    cause = next(filter(None, (_text(_part(raw, *path)) for path in paths)), "")
    if not cause and raw:
        cause = _text(_part(error, "metadata", "raw")) or _text(str(raw))
    if not (cause := " ".join(cause.split())[:500]):
        return ""
    provider = _text(_part(error, "metadata", "provider_name"))[:100]
    return f"{provider}: {cause}" if provider else cause


def _fault(reply: Reply, error: Any) -> Fault:
    code = reply.status
    if code == 200:
        inner = _part(error, "code") or _part(error, "http_status")
        code = inner if isinstance(inner, int) else 502
    said = _text(_part(error, "message") or error)[:500]
    source = _part(error, "metadata", "limit_source")
    passing = (
        code in (408, 429)
        or code >= 500
        or _part(error, "availability", "retryable") is True
        # Calls in flight have reserved the balance, which comes back when they end.
        or source == "openrouter_in_flight_budget"
    )
    key_spent = source == "openrouter_key_limit" or (code == 403 and "key limit" in said.lower())
    header = reply.headers.get("Retry-After", "")
    wait = float(header) if header.isdecimal() else _part(error, "availability", "retry_after")
    if cause := _upstream(error):
        said = cause if said in ("", "Provider returned error") else f"{said} ({cause})"
    return Fault(
        f"HTTP {code}: {said}" if said else f"HTTP {code}",
        passing=passing,
        halts=not passing and (code in (401, 402) or key_spent),
        retry_after=float(min(wait, 86_400)) if isinstance(wait, int | float | Decimal) else None,
    )
