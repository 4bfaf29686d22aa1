"""Giving memory back once a burst of work is over, so that a server at rest stays small."""

import ctypes
import gc
import threading
import time

QUIET_SECONDS, LONGEST_WAIT_SECONDS = 1.0, 30.0


def give_back() -> None:
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc keeps what is freed
        trim(0)


class Sweeper:
    """Call `worked` after each piece of work. Start it after any fork."""

    def __init__(self) -> None:
        self._worked = threading.Event()
        # With a sweep after each burst, collections need not interrupt the work so often.
        gc.set_threshold(50_000)
        threading.Thread(target=self._sweep, name="sweeper", daemon=True).start()

    def worked(self, *_: object, **__: object) -> None:
        if not self._worked.is_set():
            self._worked.set()

    def _sweep(self) -> None:
        while self._worked.wait():
            until = time.monotonic() + LONGEST_WAIT_SECONDS
            while self._worked.is_set() and time.monotonic() < until:
                self._worked.clear()
                time.sleep(QUIET_SECONDS)
            give_back()
