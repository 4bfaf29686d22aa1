"""Web servers compared on a trivial application, each with one process.

Run as `python benchmarks/servers.py BIN`, where BIN is the `bin` of an environment that has them.
"""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

SERVERS = {
    "gunicorn, threads": "gunicorn -b 127.0.0.1:{} --threads 8 servers:wsgi",
    "waitress": "waitress-serve --listen=127.0.0.1:{} --threads 8 servers:wsgi",
    "Granian, WSGI": "granian --port {} --interface wsgi --blocking-threads 8 servers:wsgi",
    "Hypercorn": "hypercorn -b 127.0.0.1:{} -k uvloop servers:asgi",
    "gunicorn, ASGI": "gunicorn -b 127.0.0.1:{} -k asgi --asgi-lifespan off servers:asgi",
    "uvicorn": "uvicorn --port {} --no-access-log --lifespan off servers:asgi",
    "Granian, ASGI": "granian --port {} --interface asginl servers:asgi",
}
STALLS = {
    "headers": b"GET / HTTP/1.1\r\nHo",
    "bodies": b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 1000\r\n\r\na",
    "downloads": b"GET /long HTTP/1.1\r\nHost: x\r\n\r\n",
}
PAGE, PIECES, STALLED = b"x" * 30_000, 900, 40


def wsgi(environ: dict[str, Any], start: Any) -> Iterable[bytes]:
    if environ["REQUEST_METHOD"] == "POST":
        environ["wsgi.input"].read(1000)
    count = PIECES if environ["PATH_INFO"] == "/long" else 1
    start("200 OK", [("Content-Length", str(count * len(PAGE)))])
    return [PAGE] * count


async def asgi(scope: dict[str, Any], receive: Any, send: Any) -> None:
    if scope["type"] != "http":
        return
    while scope["method"] == "POST" and (await receive()).get("more_body"):
        pass
    count = PIECES if scope["path"] == "/long" else 1
    headers = [(b"content-length", b"%d" % (count * len(PAGE)))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    for left in reversed(range(count)):
        await send({"type": "http.response.body", "body": PAGE, "more_body": left > 0})


def _answers(port: int) -> bool:
    client = HTTPConnection("127.0.0.1", port, timeout=1)
    try:
        client.request("GET", "/")
        return client.getresponse().read() == PAGE
    except OSError:
        return False
    finally:
        client.close()


def _rate(port: int) -> float:
    command = [
        "wrk",
        "--threads=1",
        "--connections=16",
        "--duration=1s",
        f"http://127.0.0.1:{port}",
    ]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0])


def _survives(port: int, request: bytes) -> bool:
    with ExitStack() as stack:
        for _ in range(STALLED):
            stack.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(request)
        time.sleep(0.5)
        return _answers(port)


def compare(folder: Path) -> None:
    print("| Server | Requests a second | Stopped by stalled |\n|---|---|---|")
    for name, command in SERVERS.items():
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        program, *arguments = command.format(port).split()
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = subprocess.Popen(
            [folder / program, *arguments], cwd=Path(__file__).parent, process_group=0, **quiet
        )
        try:
            while not _answers(port):
                if server.poll() is not None:
                    sys.exit(f"{name} did not start.")
                time.sleep(0.1)
            rate = sorted(_rate(port) for _ in range(3))[1]
            stopped = [kind for kind, request in STALLS.items() if not _survives(port, request)]
            print(f"| {name} | {rate:,.0f} | {', '.join(stopped)} |", flush=True)
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


if __name__ == "__main__":
    compare(Path(sys.argv[1]).absolute())
