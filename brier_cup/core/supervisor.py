"""Keeps `serve`'s parts running."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection
from multiprocessing.context import ForkProcess

from brier_cup.core import part
from brier_cup.core.errors import Refused

Parts = dict[str, list[str]]
"""By its name, each part's module and arguments."""

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
SECONDS_TO_SETTLE_IN = 20


def _nohup() -> bool:
    """A part then needs a session of its own, as Granian and Celery restart on a hang-up."""
    return signal.getsignal(signal.SIGHUP) == signal.SIG_IGN


class _Fork(ForkProcess):
    """A part that starts with all that the supervisor has imported."""

    def __init__(self, command: list[str]) -> None:
        super().__init__()
        self._supervisor, self._command = os.getpid(), command
        self.start()

    def run(self) -> None:
        if _nohup():
            os.setsid()
        for signum in STOP_SIGNALS:
            signal.signal(signum, signal.SIG_DFL)
        part.run(self._supervisor, self._command)

    def poll(self) -> int | None:
        return self.exitcode


Process = subprocess.Popen[bytes] | _Fork


def _start(command: list[str], *, fork: bool) -> tuple[Process, float]:
    if fork:
        return _Fork(command), time.monotonic()
    fresh = [sys.executable, "-m", part.__name__, str(os.getpid()), *command]
    process = subprocess.Popen(fresh, stdin=subprocess.DEVNULL, start_new_session=_nohup())
    return process, time.monotonic()


def _stop(processes: list[Process]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + part.SECONDS_TO_STOP
    for process in processes:
        while process.poll() is None:
            if time.monotonic() > deadline:
                # A model call can take minutes. Its claim expires, and the next start resumes it.
                process.kill()
            time.sleep(0.02)


def _on_stop(handler: Callable[..., None]) -> None:
    for signum in STOP_SIGNALS:
        if not (signum == signal.SIGHUP and _nohup()):
            signal.signal(signum, handler)


def supervise(
    parts: Parts,
    say: Callable[[str], None],
    *,
    forked: Collection[str] = (),
    meanwhile: Callable[[], None] | None = None,
) -> None:
    """Run until SIGTERM or Ctrl-C. A part that dies is restarted, unless it never got going.

    To have parts `forked`, this process must have no other thread and no open database.
    `meanwhile` runs once the first part is starting, and the others wait for it.
    """
    stop = threading.Event()
    running: dict[str, tuple[Process, float]] = {}
    try:
        _on_stop(lambda *_: stop.set())
        for name, command in parts.items():
            running[name] = _start(command, fork=name in forked)
            if meanwhile and len(running) == 1:
                _on_stop(lambda *_: sys.exit())  # it is not worth finishing
                meanwhile()
                _on_stop(lambda *_: stop.set())
        while not stop.wait(0.5):
            for name, (process, started) in running.items():
                if (code := process.poll()) is None or stop.is_set():
                    continue
                if code > 0 and time.monotonic() - started < SECONDS_TO_SETTLE_IN:
                    raise Refused(f"The {name} could not start (exit {code}).")
                say(f"The {name} ended (exit {code}), and is being restarted.")
                running[name] = _start(parts[name], fork=name in forked)
    finally:
        _stop([process for process, _ in running.values()])
