"""One thread and one connection for the database work of many threads.

Fifty calls with a connection each would use up PostgreSQL's hundred in two runs, and on SQLite
would sleep in turn for the write lock.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, Self, TypeVar

from django.db import InterfaceError, OperationalError, connection

P = ParamSpec("P")
T = TypeVar("T")

OUTAGE = (OperationalError, InterfaceError)


class Clerk:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "clerk")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.do(lambda: connection.close())  # the clerk's own, looked up in its thread
        self._thread.shutdown()

    def do(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Wait for the work's result. It must not use the network, as others wait behind it."""

        def done() -> T:
            try:
                return work(*args, **kwargs)
            except OUTAGE:
                connection.close()  # the next piece of work connects afresh
                raise

        return self._thread.submit(done).result()
