"""Pages while 200 clients are stalled, or slow."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

from benchmarks.bench import Bench, Figure
from brier_cup.audit import export

CLIENTS, MOST_MS, SECONDS = 200, 1000, 3
PAGES = "/api/health", "/", "/api/leaderboard"
HOST = "HTTP/1.1\r\nHost: localhost\r\n"


def _slowest_ms(bench: Bench, request: str) -> float:
    """From the moment that they have all connected. A result keeps the pages from being kept."""
    address, times = urlsplit(bench.server.url), []
    with ExitStack() as stack:
        clients = [stack.enter_context(socket.socket()) for _ in range(CLIENTS)]
        for client in clients:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.connect((address.hostname, address.port))
            client.sendall(request.encode())
            client.setblocking(False)
        until = time.monotonic() + SECONDS
        while time.monotonic() < until:
            bench.store_result()
            for path in PAGES:
                times.append(bench.server.get(path).raise_for_status().elapsed.total_seconds())
            for client in clients[::2]:
                with suppress(BlockingIOError):
                    client.recv(4096)
    return max(times) * 1000


def measure(bench: Bench) -> Iterator[Figure]:
    export.zip_file(bench.competition)
    requests = {
        "unfinished headers": f"GET / {HOST}",
        "unfinished bodies": f"POST /api/admin/login {HOST}Content-Length: 900\r\n\r\n{{",
        "slow downloads of a zip": f"GET /record/{bench.competition.slug}.zip {HOST}\r\n",
        "slow downloads of every ledger": f"GET /bankroll/?csv=ledger {HOST}\r\n",
    }
    for kind, request in requests.items():
        slowest = _slowest_ms(bench, request)
        yield Figure.at_most(f"The slowest page, with {CLIENTS} {kind}", slowest, MOST_MS, "ms")
