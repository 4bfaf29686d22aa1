"""Keeps `serve`'s parts running. It imports nothing of Django's, so it takes next to no memory."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from brier_cup.core.errors import Refused
from brier_cup.core.part import SECONDS_TO_STOP

Parts = dict[str, list[str]]
"""By its name, each part's module and arguments."""

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
SECONDS_TO_SETTLE_IN = 20


def _nohup() -> bool:
    return signal.getsignal(signal.SIGHUP) == signal.SIG_IGN


def _start(command: list[str]) -> tuple[subprocess.Popen[bytes], float]:
    # glibc would give each thread an arena of its own, and never hand that memory back.
    env = {"MALLOC_ARENA_MAX": "2", **os.environ}
    part = [sys.executable, "-m", "brier_cup.core.part", *command]
    # gunicorn and Celery would restart on a hang-up.
    process = subprocess.Popen(part, stdin=subprocess.PIPE, env=env, start_new_session=_nohup())
    return process, time.monotonic()


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + SECONDS_TO_STOP
    for process in processes:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            # A model call can take minutes. Its claim will expire, and the next start resumes it.
            process.kill()
            process.wait()


def supervise(parts: Parts, say: Callable[[str], None]) -> None:
    """Run until SIGTERM or Ctrl-C. A part that dies is restarted, unless it never got going."""
    stop = threading.Event()
    for signum in STOP_SIGNALS:
        if not (signum == signal.SIGHUP and _nohup()):
            signal.signal(signum, lambda *_: stop.set())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    running = {name: _start(command) for name, command in parts.items()}
    try:
        while not stop.wait(0.5):
            for name, (process, started) in running.items():
                if process.poll() is None or stop.is_set():
                    continue
                if process.returncode > 0 and time.monotonic() - started < SECONDS_TO_SETTLE_IN:
                    raise Refused(f"The {name} could not start (exit {process.returncode}).")
                say(f"The {name} ended (exit {process.returncode}), and is being restarted.")
                running[name] = _start(parts[name])
    finally:
        _stop([process for process, _ in running.values()])


def become(parts: Parts) -> NoReturn:
    """Supervise under the same process id, but rid of all that this process has imported."""
    sys.stdout.flush()
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # held until there is a handler again
    os.execv(sys.executable, [sys.executable, "-m", __name__, json.dumps(parts)])


if __name__ == "__main__":
    try:
        supervise(json.loads(sys.argv[1]), lambda line: print(line, flush=True))
    except Refused as refusal:
        sys.exit(str(refusal))
