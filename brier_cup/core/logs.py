"""The two forms of a log line. Each passes through `redact`, tracebacks included."""

import logging
import logging.config
import sys
import threading
import time
from types import TracebackType
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from brier_cup.core.redaction import redact
from brier_cup.core.text import printable

logger = logging.getLogger(__name__)


def _redacted(value: object) -> object:
    if isinstance(value, dict):
        return {str(name): _redacted(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(each) for each in value]
    return value if value is None or isinstance(value, int | float) else redact(str(value))


class JsonLines(JsonFormatter):
    def __init__(self) -> None:
        names = {"asctime": "time", "levelname": "level", "name": "logger", "exc_info": "traceback"}
        super().__init__(
            ["asctime", "levelname", "name", "process", "message"], rename_fields=names
        )
        self.converter = time.gmtime
        self.default_time_format, self.default_msec_format = "%Y-%m-%dT%H:%M:%S", "%s.%03dZ"

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        return {name: _redacted(value) for name, value in log_data.items()}


class Readable(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        # Indented, so that a feed's line break cannot pass for an entry of its own.
        return printable(redact(super().format(record))).replace("\n", "\n  ")


def _log_crash(
    kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
) -> None:
    if error and not issubclass(kind, KeyboardInterrupt | SystemExit):
        logger.critical("Stopped by %s", kind.__name__, exc_info=(kind, error, trace))


def configure(config: dict[str, Any]) -> None:
    """Python would print warnings and crashes by itself, unredacted."""
    logging.config.dictConfig(config)
    logging.captureWarnings(True)
    if sys.excepthook is sys.__excepthook__:
        sys.excepthook = _log_crash
    if threading.excepthook is threading.__excepthook__:
        threading.excepthook = lambda crash: _log_crash(*crash[:3])
