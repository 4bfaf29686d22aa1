"""Calling TxLINE. No message quotes a reply's body, which could echo a credential."""

import re
import threading
from collections.abc import Generator, Mapping
from functools import partial
from typing import Any

from django.conf import settings
from httpx_sse import ServerSentEvent

from brier_cup.core.http import ServiceError, StreamRefused, fetch, listen, raise_if_gone


class BadReply(ServiceError):
    """TxLINE is up and answered this request, but not with data."""


class Forbidden(BadReply):
    pass


class NotFound(BadReply):
    pass


class InternalError(BadReply):
    """Which is also how it answers for a record that it cannot prove."""


# Elsewhere a 404 may be about the one fixture or record that was asked for.
_ALWAYS_THERE = ("/fixtures/snapshot", "/odds/stream")

_jwts: dict[str, str] = {}
_renewing = threading.Lock()


def configured() -> bool:
    return bool(settings.TXODDS_API_TOKEN)


def _guest_jwt(refused: str | None) -> str:
    """Threads that were refused the same JWT share one renewal."""
    origin = settings.TXODDS_API_ORIGIN
    with _renewing:
        if _jwts.get(origin) in (None, refused):
            url = f"{origin}/auth/guest/start"
            reply = fetch(url, post=True, deadline=settings.FEED_DEADLINE_SECONDS)
            raise_if_gone(reply.status, endpoint("/auth/guest/start"))
            if reply.status != 200:
                raise ServiceError(f"HTTP {reply.status} when asked for a guest session")
            body = reply.json(BadReply)
            jwt = body.get("token") if isinstance(body, dict) else None
            if not (isinstance(jwt, str) and re.fullmatch(r"[!-~]+", jwt)):
                raise ServiceError("the guest session came without a usable token")
            _jwts[origin] = jwt
        return _jwts[origin]


def _headers(jwt: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {jwt}", "X-Api-Token": settings.TXODDS_API_TOKEN}


def endpoint(path: str) -> str:
    """Its name, which is the same for every fixture."""
    return "TxLINE's " + re.sub(r"/\d+$", "", path)


def _refusal(status: int, path: str) -> BadReply:
    raise_if_gone(status, endpoint(path), lookup=path not in _ALWAYS_THERE)
    if status == 401:
        return BadReply("HTTP 401, even with a new guest session")
    if status == 403:
        return Forbidden(
            f"HTTP 403: TXODDS_API_TOKEN is wrong, has lapsed or is not for {settings.TXODDS_ENV}, "
            "or the subscription does not cover this data"
        )
    return {404: NotFound, 500: InternalError}.get(status, BadReply)(f"HTTP {status}")


def get(path: str, params: Mapping[str, object] | None = None) -> Any:
    """The JSON at `path`, which is under /api."""
    ask = partial(
        fetch,
        f"{settings.TXODDS_API_ORIGIN}/api/{path.lstrip('/')}",
        params={name: str(value) for name, value in params.items()} if params else None,
        deadline=settings.FEED_DEADLINE_SECONDS,
    )
    jwt = _guest_jwt(None)
    reply = ask(headers=_headers(jwt))
    if reply.status == 401:
        reply = ask(headers=_headers(_guest_jwt(jwt)))
    if reply.status != 200:
        raise _refusal(reply.status, path)
    return reply.json(BadReply)


def get_list(path: str, params: Mapping[str, object] | None = None) -> list[Any]:
    """Records not yet validated, so that a bad one spoils only itself."""
    records = get(path, params)
    if not isinstance(records, list):
        raise BadReply("the reply is not a list")
    return records


def events(path: str, after: str = "") -> Generator[ServerSentEvent | None, None, None]:
    """One connection to a stream, as `core.http.listen` yields it, from the event id `after`."""
    url, jwt = f"{settings.TXODDS_API_ORIGIN}/api/{path.lstrip('/')}", None
    for may_renew in (True, False):
        jwt = _guest_jwt(jwt)
        headers = _headers(jwt) | ({"Last-Event-ID": after} if after else {})
        try:
            yield from listen(url, headers=headers, deadline=settings.FEED_DEADLINE_SECONDS)
            return
        except StreamRefused as refused:
            if not (refused.status == 401 and may_renew):
                raise _refusal(refused.status, path) from None
