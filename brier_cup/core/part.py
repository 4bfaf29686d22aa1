"""Runs a module as one of `serve`'s parts: lean, and never outliving its supervisor."""

import os
import runpy
import signal
import sys
import threading
import time

SECONDS_TO_STOP = 8

# httpx and Django REST framework import these if they can, for features that are not used here.
# They would bring in rich, pygments, urllib3 and, on SQLite, psycopg.
UNUSED = ("httpx._main", "requests", "django.contrib.postgres")


def _end_with_supervisor() -> None:
    """It holds the other end of standard input, which closes however it dies."""
    while os.read(0, 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(SECONDS_TO_STOP)
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    sys.modules.update(dict.fromkeys(UNUSED))  # type: ignore[arg-type]
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
