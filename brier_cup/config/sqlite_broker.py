"""How the job runner reads the SQLite broker."""

from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy
from sqlalchemy.exc import OperationalError

from brier_cup.core import disk


class PatientChannel(sqlalchemy.Channel):
    """On a full disk no message can be marked as taken, so there is none to take for now.

    Celery would reconnect without pause instead, leaking a connection each time until it died.
    """

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            return super()._get(queue)
        except OperationalError as error:
            if not disk.explains(error):
                raise
            self.session.rollback()
            raise Empty from None


def tune(poll_seconds: float) -> None:
    # As a transport option, the interval would be passed on to SQLAlchemy, which refuses it.
    sqlalchemy.Transport.polling_interval = poll_seconds
    sqlalchemy.Transport.Channel = PatientChannel
