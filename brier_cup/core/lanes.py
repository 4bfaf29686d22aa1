"""A Celery pool with threads of its own for each queue, so that one process can serve them all."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

from celery.concurrency.base import BasePool, apply_target

from brier_cup.core.jobs import FEEDS, IN_PLAY, POLLS, SCORED

THREADS = {FEEDS: 16, SCORED: 6, IN_PLAY: 24}
POLL_THREADS = 12
"""Polls share the feeds' queue, but no slower job can take these from them."""


def _run(
    target: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    done: Callable[..., Any],
    accepted: Callable[..., Any],
) -> None:
    # Celery looks at the expiry only on arrival, and a message may have waited here since.
    expires = args[2].get("expires")
    if expires and datetime.fromisoformat(expires) < datetime.now(UTC):
        accepted(os.getpid(), time.monotonic())
        done((False, None, 0))
    else:
        apply_target(target, args, kwargs, done, accepted)


class Lanes(BasePool):
    """Needs unlimited prefetch, or one queue's backlog would keep the others' messages out."""

    body_can_be_buffer = True
    signal_safe = False

    def on_start(self) -> None:
        self._lanes = {queue: ThreadPoolExecutor(size, queue) for queue, size in THREADS.items()}
        self._lanes |= dict.fromkeys(POLLS, ThreadPoolExecutor(POLL_THREADS, "polls"))

    def on_stop(self) -> None:
        for wait in (False, True):  # no lane starts more work while another is finishing
            for lane in self._lanes.values():
                lane.shutdown(wait, cancel_futures=True)

    def on_apply(
        self,
        target: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        *,
        callback: Callable[..., Any],
        accept_callback: Callable[..., Any],
        **_: Any,
    ) -> None:
        job, queue = args[0], args[2]["delivery_info"]["routing_key"]
        lane = self._lanes[job if job in POLLS else queue]
        lane.submit(_run, target, args, kwargs, callback, accept_callback)
