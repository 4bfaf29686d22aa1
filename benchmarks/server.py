"""A real `brier-cup serve` on loopback, and what its processes use."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from django.conf import settings

from brier_cup.core.errors import Refused
from brier_cup.core.models import JobRun

PATIENCE, AT_ONCE = 300, 8
FIRST = "/api/health", "/"
QUIET_SECONDS, QUIET_SHARE = 2, 0.1


class Server:
    def __init__(self, process: subprocess.Popen[bytes], url: str, log: Path) -> None:
        self.process, self.url, self.log = process, url, log
        self.started_at = time.monotonic()
        self.seconds_until: dict[str, float] = {}
        """From the start, until each of `FIRST` was answered."""
        limits = httpx.Limits(max_keepalive_connections=0)  # as each new visitor comes
        self.client = httpx.Client(base_url=url, timeout=PATIENCE, limits=limits)

    def get(self, path: str, encoding: str = "gzip") -> httpx.Response:
        return self.client.get(path, headers={"Accept-Encoding": encoding}, follow_redirects=True)

    def get_many(self, path: str, encoding: str = "gzip") -> list[httpx.Response]:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            return list(pool.map(self.get, [path] * AT_ONCE, [encoding] * AT_ONCE))

    def processes(self) -> dict[Path, int]:
        """The /proc folder of each, and the clock ticks that it has used."""
        stats = {}
        for file in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                stats[file.parent.name] = file.read_text().rpartition(")")[2].split()
        # By descent, since under nohup each part has a session of its own.
        family = [str(self.process.pid)]
        for parent in family:
            family += [pid for pid, stat in stats.items() if stat[1] == parent]
        return {Path("/proc", pid): int(stats[pid][11]) + int(stats[pid][12]) for pid in family}

    def rest(self) -> None:
        """Wait until it has next to nothing to do."""
        for _ in self._patiently("come to rest"):
            before = sum(self.processes().values())
            time.sleep(QUIET_SECONDS)
            used = (sum(self.processes().values()) - before) / os.sysconf("SC_CLK_TCK")
            if used < QUIET_SECONDS * QUIET_SHARE:
                return

    def await_start(self, *, jobs: bool) -> None:
        for path in FIRST:
            for _ in self._patiently("start"):
                with suppress(httpx.TransportError):
                    if self.get(path).is_success:
                        break
                time.sleep(0.05)
            self.seconds_until[path] = time.monotonic() - self.started_at
        for _ in self._patiently("run a job"):
            if not jobs or JobRun.objects.exists():
                break
            time.sleep(0.2)
        self.rest()

    def _patiently(self, what: str) -> Iterator[None]:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and self.process.poll() is None:
            yield
        raise Refused(f"The server did not {what}. Its log ends:\n{self.log.read_text()[-2000:]}")


@contextmanager
def serving(*, web_only: bool = False) -> Iterator[Server]:
    """Once the jobs that it runs at its start are over."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        bind = f"127.0.0.1:{free.getsockname()[1]}"
    command = [sys.executable, "-m", "brier_cup", "serve", "--bind", bind]
    log = settings.DATA_DIR / "serve.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command + ["--web-only"] * web_only,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        server = Server(process, f"http://{bind}", log)
        with server.client:
            server.await_start(jobs=not web_only)
            yield server
    finally:
        process.terminate()
        process.wait()
