"""What to send an endpoint, and what to send after it refuses. See docs/models.md."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from brier_cup.forecasts.openrouter import MAX_TOKENS

LIMITS = ("max_tokens", "max_completion_tokens")

_ABOUT_LENGTH = re.compile(r"tokens|context[ _](length|size|window)|too long")


def overlaid(defaults: Mapping[str, Any], fixed: Mapping[str, Any]) -> dict[str, Any]:
    """`fixed` wins. A request has one token limit, under either of its names."""
    displaced = LIMITS if fixed.keys() & LIMITS else ()
    return {**{name: each for name, each in defaults.items() if name not in displaced}, **fixed}


def token_limit(sent: Mapping[str, Any]) -> int | None:
    return next((sent[name] for name in LIMITS if isinstance(sent.get(name), int)), None)


@dataclass(frozen=True)
class Dialect:
    """Which of Brier Cup's own parameters a server takes. It holds no values, so none go stale."""

    limit: str = "max_tokens"
    """What the token limit is called. Empty sends none, and a server uses what room it has."""
    temperature: bool = True
    top_p: bool = False

    @classmethod
    def of(cls, sent: Mapping[str, Any]) -> Self:
        limit = next((name for name in LIMITS if name in sent), "")
        return cls(limit, "temperature" in sent, "top_p" in sent)


@dataclass(frozen=True)
class Demands:
    """What a person chose. It is sent even if it is refused, and never dropped silently."""

    max_tokens: int | None
    effort: str
    fixed: Mapping[str, Any]

    def defaults(self, dialect: Dialect) -> dict[str, Any]:
        """The request, less the model and whatever is fixed."""
        request: dict[str, Any] = {}
        if dialect.limit or self.max_tokens:
            request[dialect.limit or "max_tokens"] = self.max_tokens or MAX_TOKENS
        if dialect.temperature:
            request["temperature"] = 0
        if dialect.top_p:
            request["top_p"] = 1
        if self.effort:
            request["reasoning_effort"] = self.effort
        return request

    def amended(self, sent: Mapping[str, Any], error: str) -> Dialect | None:
        """What to try after this refusal. None if nothing that may change could help."""
        refused = Dialect.of(sent)
        error = error.lower()
        chosen = sent.keys() - {"model", "temperature", "top_p", *LIMITS}
        about_chosen = any(name.lower() in error for name in chosen)
        for each in self._remedies(refused, error, guess=not about_chosen):
            if self._request(each) != self._request(refused):
                return each
        return None

    def _request(self, dialect: Dialect) -> dict[str, Any]:
        return overlaid(self.defaults(dialect), self.fixed)

    def _remedies(self, refused: Dialect, error: str, *, guess: bool) -> Iterator[Dialect]:
        """Servers share no error codes, but most name the parameter that they will not take."""
        unlimited = refused if self.max_tokens else replace(refused, limit="")
        unsampled = replace(refused, temperature=False, top_p=False)
        about_sampling = re.search("temperature|top_p|greedy", error)
        about_length = _ABOUT_LENGTH.search(error)
        if refused.temperature and re.search("top_p|greedy", error):
            yield replace(refused, top_p=True)
        if about_sampling:
            yield unsampled
        if refused.limit == "max_tokens" and "max_completion_tokens" in error:
            yield replace(refused, limit="max_completion_tokens")
        if about_length:
            yield unlimited
        if guess and not (about_sampling or about_length):
            # In words that mean nothing to us, so each is left out in turn.
            yield unlimited
            yield unsampled
