"""The one way out to other services: a total deadline, a size limit and an honest name."""

import asyncio
import re
import threading
from collections.abc import AsyncIterator, Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from json import loads
from typing import Any

import httpx
from django.conf import settings
from httpx_sse import EventSource, ServerSentEvent, SSEError

LARGEST_BODY = 32 * 1024 * 1024
TICK_SECONDS = 0.25
LOOPBACK = {"127.0.0.1", "::1", "localhost"}

_tls, _loading_tls = cache(httpx.create_ssl_context), threading.Lock()


class ServiceError(Exception):
    """A service gave no usable answer. The message is fit for the operator to read."""


class Unreachable(ServiceError):
    """The request was never sent, so nothing can have been billed."""


class Gone(ServiceError):
    """The endpoint is no longer there, so waiting will not help.

    A job that meets one fails with its words, and `core.gone` finds them there for the operator.
    """

    WORDS = re.compile(r"he endpoint for ([^()]{1,60}) is gone \(([^()]+)\)")

    def __init__(self, endpoint: str, evidence: str) -> None:
        super().__init__(f"the endpoint for {endpoint} is gone ({evidence})")


def raise_if_gone(status: int, endpoint: str, *, lookup: bool = False) -> None:
    """In a `lookup` of one thing, 404 may only mean "not yet".

    To tell, the caller looks up something that is known to be there.
    """
    if status in (301, 308):
        raise Gone(endpoint, f"HTTP {status}: it has moved for good")
    if status in (405, 410, 501) or (status == 404 and not lookup):
        raise Gone(endpoint, f"HTTP {status}")


class StreamRefused(ServiceError):
    def __init__(self, status: int) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes

    def raise_unless_ok(self, endpoint: str) -> None:
        raise_if_gone(self.status, endpoint)
        if self.status != 200:
            raise ServiceError(f"HTTP {self.status}")

    def json(self, error: type[ServiceError] = ServiceError, **how: Any) -> Any:
        try:
            return loads(self.body, **how)
        except (ValueError, ArithmeticError, RecursionError):
            raise error("the reply is not JSON") from None


def _client(url: str, headers: Mapping[str, str] | None) -> httpx.AsyncClient:
    with _loading_tls:  # or a run's first fifty calls would each read every certificate
        tls = _tls()
    return httpx.AsyncClient(
        verify=tls,
        timeout=httpx.Timeout(None, connect=30),
        headers={"User-Agent": settings.HTTP_USER_AGENT, **(headers or {})},
        trust_env=httpx.URL(url).host not in LOOPBACK,
    )


@contextmanager
def _explained(deadline: float) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise ServiceError(f"no complete reply within {deadline:g} s") from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL) as error:
        raise Unreachable(f"could not connect ({error or 'timed out'})") from None
    except (httpx.LocalProtocolError, UnicodeEncodeError):
        # The library's own message would quote the header, which may be a key.
        raise Unreachable("a key or the user agent holds characters that HTTP forbids") from None
    except SSEError:
        raise ServiceError("the reply is not an event stream") from None
    except httpx.HTTPError as error:
        raise ServiceError(f"the connection broke ({type(error).__name__})") from None


async def _chunks(response: httpx.Response) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.aiter_bytes():
        size += len(chunk)
        if size > LARGEST_BODY:
            raise ServiceError(f"the reply is over {LARGEST_BODY >> 20} MB")
        yield chunk


def fetch(
    url: str,
    *,
    deadline: float,
    params: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    json: Any = None,
    content: bytes | None = None,
    post: bool = False,
) -> Reply:
    """GET, or POST when there is `json` or raw `content`, or `post` is set.

    Read timeouts restart with every byte, so a server that pads its reply can hold a call
    for ever. Only cancelling the whole exchange bounds it.
    """
    method = "POST" if post or json is not None or content is not None else "GET"

    async def exchange() -> Reply:
        async with (
            asyncio.timeout(deadline),
            _client(url, headers) as client,
            client.stream(method, url, params=params, json=json, content=content) as got,
        ):
            body = b"".join([chunk async for chunk in _chunks(got)])
            return Reply(got.status_code, got.headers, body)

    with _explained(deadline):
        return asyncio.run(exchange())


def listen(
    url: str, *, deadline: float, headers: Mapping[str, str] | None = None
) -> Generator[ServerSentEvent | None, None, None]:
    """Server-sent events, until the server hangs up or the caller closes the generator.

    `deadline` bounds only the wait for the reply to begin. None is yielded at each quiet tick,
    so that the caller can keep its own time.
    """
    arrived: asyncio.Queue[ServerSentEvent | None] = asyncio.Queue()

    async def read() -> None:
        try:
            async with (
                asyncio.timeout(deadline) as opening,
                _client(url, {"Accept": "text/event-stream", **(headers or {})}) as client,
                client.stream("GET", url) as got,
            ):
                if got.status_code != 200:
                    raise StreamRefused(got.status_code)
                opening.reschedule(None)
                kind = {"Content-Type": got.headers.get("Content-Type", "")}
                limited = httpx.Response(200, headers=kind, content=_chunks(got))
                async for event in EventSource(limited).aiter_sse():
                    arrived.put_nowait(event)
        finally:
            arrived.put_nowait(None)

    async def take() -> ServerSentEvent | None:
        try:
            return await asyncio.wait_for(arrived.get(), TICK_SECONDS)
        except TimeoutError:
            return None

    # The loop runs only between yields, because Django refuses queries while one is running.
    with asyncio.Runner() as runner:
        reader = runner.get_loop().create_task(read())
        try:
            while not (reader.done() and arrived.empty()):
                yield runner.run(take())
        finally:
            if reader.done():
                reader.exception()  # or asyncio would log it when the caller closes early
        with _explained(deadline):
            reader.result()
