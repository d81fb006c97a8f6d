"""Strict readers for environment variables: a misspelt value stops the program."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.exceptions import ImproperlyConfigured


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def flag(name: str, default: bool = False) -> bool:
    value = text(name, str(default)).lower()
    if value not in {"1", "true", "yes", "on", "0", "false", "no", "off"}:
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return value in {"1", "true", "yes", "on"}


def number(name: str, default: int, minimum: int = 0) -> int:
    value = text(name, str(default))
    if not value.isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number, not {value!r}.")
    if int(value) < minimum:
        raise ImproperlyConfigured(f"{name} must be at least {minimum}, not {value}.")
    return int(value)


def names(name: str, default: str = "") -> list[str]:
    return [part.strip() for part in text(name, default).split(",") if part.strip()]


def origin(name: str) -> str:
    value = text(name).rstrip("/")
    if value and not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?", value, re.I | re.A):
        raise ImproperlyConfigured(
            f"{name} must be an address with no path, such as https://example.org, not {value!r}."
        )
    return value.lower()


def folder(name: str, default: Path) -> Path:
    """Created if it is missing, for its owner alone."""
    path = Path(text(name, str(default))).expanduser().resolve()
    try:
        path.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise ImproperlyConfigured(f"{name}: cannot create {path}: {error.strerror}.") from None
    if not os.access(path, os.W_OK):
        raise ImproperlyConfigured(f"{name}: cannot write to {path}.")
    return path


def database(name: str) -> dict[str, Any]:
    """Empty if it is not set. The message leaves the value out, as it may hold a password."""
    if not text(name):
        return {}
    with suppress(ValueError):
        parsed = dict(dj_database_url.parse(text(name)))
        if str(parsed["ENGINE"]).endswith(("postgresql", "sqlite3")):
            return parsed
    raise ImproperlyConfigured(f"{name} must look like postgres://user:password@host:5432/name.")


def redis_url(name: str) -> str:
    if text(name) and not text(name).startswith(("redis://", "rediss://", "unix://")):
        raise ImproperlyConfigured(f"{name} must look like redis://host:6379/0.")
    return text(name)


def stored_secret(path: Path) -> str:
    """The secret in `path`, made on first use. Processes that start together get the same one."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
