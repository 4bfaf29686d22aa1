"""gunicorn's threaded worker, made to share a burst of new connections with its sibling.

Otherwise the first to wake can accept all that a proxy keeps open, which halves the throughput.
SO_REUSEPORT would deal them out too, but would let a second server share the port unnoticed.
"""

import socket
import time

from gunicorn.workers.gthread import ThreadWorker

PAUSE_SECONDS = 0.001


class SharingWorker(ThreadWorker):  # type: ignore[misc]
    _next_turn, _held = 0.0, 0

    def accept(self, listener: socket.socket) -> None:
        if self.nr_conns >= self._held:  # none has closed since, so they may be piling up here
            time.sleep(max(0, self._next_turn - time.monotonic()))
        super().accept(listener)
        self._next_turn, self._held = time.monotonic() + PAUSE_SECONDS, self.nr_conns
