"""Reading settings from the environment and `.env`, with errors that name the setting."""

import os
import secrets
from decimal import Decimal, InvalidOperation
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

env = environ.Env()

secrets_read: set[str] = set()
"""Whatever `secret` has handed out in this process, for the logs to leave out."""


def _read_dotenv(reader: type[environ.Env]) -> None:
    if Path(".env").is_file():  # in the working folder; the real environment wins
        reader.read_env(".env", parse_comments=True, encoding="utf-8-sig")


_read_dotenv(environ.Env)


def text(name: str, default: str = "") -> str:
    """A blank value means unset, so that `NAME=` in `.env` keeps the default."""
    return os.environ.get(name, "").strip() or default


def secret(name: str) -> str:
    """Like `text`, but one that was added to `.env` since the start is found too."""
    if not (value := text(name)):
        written: dict[str, str] = {}
        _read_dotenv(type("Written", (environ.Env,), {"ENVIRON": written}))
        value = written.get(name, "").strip()
    secrets_read.add(value)
    return value


def choice(name: str, choices: tuple[str, ...], default: str) -> str:
    value = text(name, default).lower()
    if value not in choices:
        raise ImproperlyConfigured(f"{name} must be {' or '.join(choices)}, not {value!r}.")
    return value


def words(name: str, default: str = "") -> list[str]:
    return text(name, default).replace(",", " ").split()


def flag(name: str) -> bool:
    return text(name).lower() in environ.Env.BOOLEAN_TRUE_STRINGS


def number(name: str, default: str, *, least: str = "0") -> Decimal:
    try:
        value = Decimal(text(name, default))
        if value.is_finite() and value >= Decimal(least):
            return value
    except InvalidOperation:
        pass
    raise ImproperlyConfigured(f"{name} must be a number, {least} or more, not {text(name)!r}.")


def url(name: str, default: str = "") -> str:
    """It may hold a key, so no error quotes it."""
    value = text(name, default)
    if value and not value.startswith(("http://", "https://")):
        raise ImproperlyConfigured(f"{name} must start with http:// or https://.")
    return value


def address(name: str, default: str) -> str:
    """A URL to which paths are added."""
    return url(name, default).rstrip("/")


def stored_secret(path: Path) -> str:
    """A random key, made once and readable only by its owner."""
    with FileLock(f"{path}.lock"):
        if not (path.exists() and path.stat().st_size):  # a kill or a full disk leaves it empty
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
