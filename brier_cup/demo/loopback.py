"""A small HTTP server on loopback, for the simulated world and the tests."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

Json = dict[str, Any]

PADDING_SECONDS = 0.1


@dataclass(frozen=True)
class Request:
    path: str
    query: dict[str, str]
    headers: Message
    json: Any = None
    body: bytes = b""


@dataclass
class Response:
    body: Any
    """Bytes as they are, and anything else as JSON."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0
    """Seconds of blank padding before the body, as OpenRouter sends while a model thinks."""

    def encoded(self) -> bytes:
        return self.body if isinstance(self.body, bytes) else json.dumps(self.body).encode()


def plain_text(body: str, status: int) -> Response:
    return Response(body.encode(), status, {"Content-Type": "text/plain"})


class _Handler(BaseHTTPRequestHandler):
    server: "LoopbackServer"

    def do_GET(self) -> None:
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        binary = self.headers["Content-Type"] == "application/timestamp-query"
        decoded = json.loads(sent) if sent and not binary else None
        request = Request(url.path, dict(parse_qsl(url.query)), self.headers, decoded, sent)
        response = self.server.respond(request)
        with suppress(ConnectionError):  # the caller gave up waiting
            self.send_response(response.status)
            for name, value in {"Content-Type": "application/json", **response.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for _ in range(round(response.delay / PADDING_SECONDS)):
                self.wfile.write(b"\n   \n")
                time.sleep(PADDING_SECONDS)
            self.wfile.write(response.encoded())

    do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass


class LoopbackServer(ThreadingHTTPServer):
    """Serves on a free port for as long as it is open."""

    request_queue_size = 256

    def __init__(self, respond: Callable[[Request], Response]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = respond
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
