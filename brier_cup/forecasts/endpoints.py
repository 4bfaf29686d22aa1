"""Calling a model on an OpenAI-compatible endpoint of its own. See docs/models.md."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Self

import httpx
from django.conf import settings

from brier_cup.core.errors import Refused
from brier_cup.core.http import Reply, ServiceError, Unreachable, fetch
from brier_cup.core.redaction import private_segments
from brier_cup.forecasts import keys
from brier_cup.forecasts.amendments import Demands, Dialect
from brier_cup.forecasts.models import Entrant, ModelCall
from brier_cup.forecasts.openrouter import FREE, Completion, Fault, read_reply

LONGEST_ADDRESS = 500
KEY_REFUSED = (401, 402, 403)
BAD_REQUEST = (400, 422)
CHAT = "/chat/completions"

WRONG_KEY = "the key is wrong or missing"

_WRONG_KEY_BODY = json.dumps({"error": {"message": WRONG_KEY}}).encode()
_KEY = r"(api[ _-]?key|(access|auth\w{0,10}|bearer|api)[ _-]token|authorization|credentials)"
_ABOUT_KEY = re.compile(
    rf"\b(invalid|incorrect|wrong|missing|expired|bad|no|valid)[ _-]((or invalid|x)[ -])?{_KEY}"
    rf"|{_KEY}( header)?[ _-](is |was |has )?(not |in)(valid|found|correct|provided)"
    rf"|{_KEY}( header)?[ _-](is |was |has )?(expired|missing|required|revoked)"
    r"|authentication[ _](error|failed)|unauthenticated",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str = ""
    """Its name there. Empty is the entrant's slug."""
    key_variable: str = ""

    def __post_init__(self) -> None:
        _check_address(self.base_url)
        if not re.fullmatch(r"[ -~]{0,200}", self.model):
            raise Refused("A model's name at its endpoint is at most 200 ASCII characters.")
        if self.key_variable:
            keys.check_variable(self.key_variable)

    @classmethod
    def given(cls, base_url: str, model: str, key_variable: str) -> Self | None:
        """From what an operator typed. None is OpenRouter."""
        if base_url:
            return cls(base_url.rstrip("/").removesuffix(CHAT), model, key_variable)
        if model or key_variable:
            raise Refused("A model name or a key variable needs the endpoint's base URL too.")
        return None

    @classmethod
    def beside(
        cls, other: Entrant | None, base_url: str, model: str, key_variable: str | None
    ) -> Self | None:
        """Like `given`, but a name or a key with no address is one at `other`'s endpoint."""
        if other and other.base_url and not base_url and (model or key_variable is not None):
            variable = other.key_variable if key_variable is None else key_variable
            return cls(other.base_url, model, variable)
        return cls.given(base_url, model, key_variable or "")


def _check_address(address: str) -> None:
    # Never quoted, since it may hold a password.
    if re.search("[@?#]", address):
        raise Refused("A base URL holds no credentials, query or fragment. Name a key variable.")
    try:
        url = httpx.URL(address)
        sound = url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 65536
    except (httpx.InvalidURL, ValueError):
        sound = False
    if not (sound and re.fullmatch(r"[!-~]+", address) and len(address) <= LONGEST_ADDRESS):
        raise Refused(
            f"A base URL looks like http://localhost:11434/v1, in {LONGEST_ADDRESS} characters "
            "at most."
        )


def same_server(one: str, other: str) -> bool:
    return one.split("/")[:3] == other.split("/")[:3]


def _last(model: Entrant, statuses: Sequence[int], errand: str = "") -> ModelCall | None:
    """Unless it was made of another model or setup. Each query walks one index from its end."""
    calls = ModelCall.objects.filter(http_status__in=statuses).order_by("-id")
    calls = calls.only("recorded_at", "parameters", "http_status", "error")
    if errand:
        searches = [calls.filter(errand=errand)]
    else:
        twins = model.twins.all() if model.kind == Entrant.Kind.MODEL else ()
        searches = [calls.filter(entrant=each) for each in (model, *twins)]
    last = max((call for each in searches for call in each[:1]), key=lambda c: c.pk, default=None)
    if last is None or last.parameters.get("model") != model.model_name:
        return None
    return None if model.setup and last.recorded_at < model.setup.recorded_at else last


def parameters(model: Entrant, errand: str = "") -> dict[str, Any]:
    """What the endpoint last accepted, or last refused less the part that it objected to.

    Given an errand's key, only that errand's refusal counts, so that a prompt which is refused
    for its own sake cannot change how the others are asked.
    """
    model = model.called
    fixed = model.setup.spec.parameters if model.setup else {}
    demands = Demands(model.max_tokens, model.effort, fixed)
    last, dialect = _last(model, (200, *BAD_REQUEST), errand), None
    if last and last.http_status == 200:
        dialect = Dialect.of(last.parameters)
    elif last and not last.error.endswith(WRONG_KEY):
        dialect = demands.amended(last.parameters, last.error)
    if dialect is None:
        accepted = _last(model, (200,))
        dialect = Dialect.of(accepted.parameters) if accepted else Dialect()
    return {"model": model.model_name, **demands.defaults(dialect)}


def _call(model: Entrant, path: str, deadline: float, body: Any = None) -> Reply:
    try:
        key = keys.read(model.key_variable)
    except Refused as refusal:
        raise Unreachable(str(refusal)) from None
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    reply = fetch(model.base_url + path, json=body, headers=headers, deadline=deadline)
    if reply.status in KEY_REFUSED:  # these quote parts of the key, which no search would find
        return replace(reply, body=b"")
    # Gemini and xAI refuse a key with a 400.
    if reply.status in BAD_REQUEST and _ABOUT_KEY.search(reply.body[:2000].decode("latin-1")):
        return replace(reply, body=_WRONG_KEY_BODY)
    if reply.status != 200:  # an error page often quotes the path, and replies are published
        for segment in private_segments(model.base_url):
            if len(segment) >= keys.SHORTEST_SECRET:
                reply = replace(reply, body=keys.scrub(reply.body, segment))
    # A placeholder key such as "0" would cut holes in a good answer.
    if reply.status != 200 or len(key) >= keys.SHORTEST_SECRET:
        return replace(reply, body=keys.scrub(reply.body, key))
    return reply


def _refuses_key(reply: Reply) -> bool:
    return reply.status in KEY_REFUSED or reply.body == _WRONG_KEY_BODY


def _outgrew_context(prompt: str, read: int) -> bool:
    """Did the server read fewer tokens than the prompt must hold, and stop at a round number?

    Ollama keeps as many as its context holds, or a few more than half of that. Some servers
    count only what they had not cached, which is also too few, but seldom round.
    """
    if read < 500 or not ((read + 4) % 512 <= 16 or (read + 1) % 500 <= 4):
        return False
    # No tokenizer does much better than a token for each word, and for each three digits.
    words = len(re.findall(r"[^\W\d_]+|\d{1,3}", prompt))
    return read < max(words, len("".join(prompt.split())) / 6)


def complete(
    model: Entrant,
    sent: dict[str, Any],
    prompt: str,
    deadline: float,
    *,
    fixed: Mapping[str, Any] = MappingProxyType({}),
) -> Completion:
    """`fixed` is the part of `sent` that a setup demands, which no amendment can change."""
    body, started = {**sent, "messages": [{"role": "user", "content": prompt}]}, time.monotonic()
    try:
        reply = _call(model, CHAT, deadline, body)
    except ServiceError as error:
        # Calls queue for an endpoint, and each would wait out the deadline in its turn.
        hung = time.monotonic() - started >= deadline
        cost = FREE if isinstance(error, Unreachable) else None
        return Completion(fault=Fault(str(error), passing=not hung, halts=hung), cost=cost)
    done = read_reply(reply)
    # No standard field holds a price, and one called `cost` need not be in dollars.
    done.cost = None if done.status == 200 else FREE
    if done.fault:
        message = done.fault.message
        if ":" not in message and done.response:  # the error is not in OpenAI's shape
            message += f": {' '.join(done.response[:500].split())}"
        halts = _refuses_key(reply)
        objects = done.status in BAD_REQUEST and not halts
        demands = Demands(model.max_tokens, model.effort, fixed)
        amendable = objects and demands.amended(sent, message) is not None
        done.fault = replace(done.fault, message=message, halts=halts, amendable=amendable)
    elif _outgrew_context(prompt, done.prompt_tokens):
        done.fault = Fault(
            f"the server read only {done.prompt_tokens:,} tokens of a prompt of {len(prompt):,} "
            "characters, and dropped the rest. Give it a larger context: for Ollama, set "
            "OLLAMA_CONTEXT_LENGTH and restart it"
        )
    return done


def probe(model: Entrant) -> list[str]:
    """The names that the endpoint lists. Raises `ServiceError` if it could not be asked."""
    deadline = settings.FEED_DEADLINE_SECONDS
    # Some servers list their models to anyone. A chat with no messages tries the key.
    # Most then refuse it, but llama.cpp answers it, and would go on until its context was full.
    empty = {"model": model.model_name, "messages": [], "max_tokens": 1}
    chat = _call(model, CHAT, deadline, empty)
    if _refuses_key(chat):
        refused = "refuses the key" if model.key_variable else "wants a key"
        raise ServiceError(f"it {refused} (HTTP {chat.status})")
    if chat.status in (404, 405, 502, 503, 504) or 300 <= chat.status < 400:
        raise ServiceError(f"it serves no such model at that address (HTTP {chat.status})")
    try:
        listing = json.loads(_call(model, "/models", deadline).body)
        return [str(each["id"]) for each in listing["data"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        return []
