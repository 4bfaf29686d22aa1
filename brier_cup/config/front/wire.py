"""Reading a whole request from a client, and sending a reply at the client's pace."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Protocol
from urllib.parse import unquote_to_bytes

import orjson

from brier_cup.leaderboard.caching import Environ

LONGEST_ADDRESS = 4096
LARGEST_BODY = 3 * 1024 * 1024
PIECE = 128 * 1024
SLICE = 32 * 1024
"""The server copies what it is given to send, and holds several for a client that is slow."""
PATIENCE_SECONDS = 60.0
"""For a whole body to arrive, and for each piece of a reply to be taken."""

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class Source(Protocol):
    def pieces(self) -> AsyncGenerator[bytes, None]: ...


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Iterable[tuple[str, str]]
    body: bytes | Source


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def reply(self, path: str) -> Reply:
        kind, body = "text/plain; charset=utf-8", str(self).encode()
        if path.startswith("/api/"):
            error = {"status": self.status, "code": self.code, "message": str(self)}
            kind, body = "application/json", orjson.dumps({"error": error})
        headers = {"Content-Type": kind, "Cache-Control": "no-store"}
        if self.status == 503:
            headers["Retry-After"] = "10"
        return Reply(self.status, headers.items(), body)


def environ_of(scope: Message) -> Environ:
    """The request as WSGI has it, still without its body."""
    path, query = scope["raw_path"], scope["query_string"]
    if len(path) + len(query) > LONGEST_ADDRESS:
        raise Refusal(414, "too_long", f"The address is over {LONGEST_ADDRESS:,} bytes.")
    (host, port), client = scope["server"], scope["client"][0]
    environ: Environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(path).decode("latin-1"),
        "QUERY_STRING": query.decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "REMOTE_ADDR": client,
        "wsgi.input": BytesIO(),
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope["headers"]:
        if b"_" in name:  # it could pass for a header that the proxy vouches for
            continue
        field = name.decode("latin-1").upper().replace("-", "_")
        field = field if field in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{field}"
        text = value.decode("latin-1")
        if field in environ:
            text = f"{environ[field]}{'; ' if field == 'HTTP_COOKIE' else ','}{text}"
        environ[field] = text
    if environ.get("HTTP_HOST") == "":  # Granian's word for none, as in a probe over HTTP/1.0
        del environ["HTTP_HOST"]
    # A proxy on this host is believed, whatever PROXY_COUNT says.
    secure = environ.get("HTTP_X_FORWARDED_PROTO") == "https" and client in ("127.0.0.1", "::1")
    environ["wsgi.url_scheme"] = "https" if secure else "http"
    return environ


def has_body(environ: Environ) -> bool:
    return "HTTP_TRANSFER_ENCODING" in environ or environ.get("CONTENT_LENGTH", "0") != "0"


def _cut_short() -> Refusal:
    return Refusal(400, "bad_request", "The body was cut short, or its chunks are malformed.")


def _check_size(size: int) -> None:
    if size > LARGEST_BODY:
        raise Refusal(413, "too_large", f"The body is over the limit of {LARGEST_BODY:,} bytes.")


async def _copy_body(receive: Receive, into: IO[bytes]) -> None:
    while (message := await receive())["type"] == "http.request":
        into.write(message.get("body", b""))
        _check_size(into.tell())
        if not message.get("more_body"):
            return
    raise _cut_short()


async def read_body(environ: Environ, receive: Receive) -> None:
    """Put all of it in `environ`. One that was cut short never reaches Django."""
    promised = int(environ.get("CONTENT_LENGTH", 0))
    _check_size(promised)
    body = environ["wsgi.input"] = SpooledTemporaryFile(PIECE)  # noqa: SIM115  (outlives this call)
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            await _copy_body(receive, body)
    except TimeoutError:
        late = f"The body did not arrive within {PATIENCE_SECONDS:g} seconds."
        raise Refusal(408, "timeout", late) from None
    except OSError as error:
        raise Refusal(503, "unavailable", f"The body cannot be held: {error.strerror}.") from None
    if body.tell() < promised:
        raise _cut_short()
    environ.pop("HTTP_TRANSFER_ENCODING", None)
    environ["CONTENT_LENGTH"] = str(body.tell())
    body.seek(0)


async def _whole(body: bytes) -> AsyncGenerator[bytes, None]:
    yield body


async def _hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def send_reply(
    reply: Reply, receive: Receive, send: Send, give_way: Callable[[], Awaitable[None]]
) -> None:
    """A reply that is given up on is left unfinished, so it cannot pass for a whole one."""
    headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in reply.headers]
    await send({"type": "http.response.start", "status": reply.status, "headers": headers})
    if isinstance(reply.body, bytes) and len(reply.body) <= 4 * PIECE:
        await send({"type": "http.response.body", "body": reply.body})
        return
    pieces = _whole(reply.body) if isinstance(reply.body, bytes) else reply.body.pieces()
    gone = asyncio.ensure_future(_hang_up(receive))
    try:
        async with aclosing(pieces):
            async for piece in pieces:
                for start in range(0, len(piece), SLICE):
                    await give_way()
                    if gone.done():
                        return
                    part = piece[start : start + SLICE]
                    async with asyncio.timeout(PATIENCE_SECONDS):
                        await send({"type": "http.response.body", "body": part, "more_body": True})
        await send({"type": "http.response.body", "body": b""})
    except TimeoutError:
        return
    finally:
        gone.cancel()
