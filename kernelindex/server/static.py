"""Static files: hashed and compressed once collected, and served as they are until then."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import staticfiles_storage
from django.core.management import call_command
from whitenoise.compress import Compressor
from whitenoise.storage import CompressedManifestStaticFilesStorage

_STAMP = "sources.sha256"
_THIRD_PARTY = ("admin/", "ninja/", "django_htmx/")
_HTMX = "django_htmx/htmx-2.min."


def _sources_fingerprint() -> str:
    paths = [storage.path(name) for f in finders.get_finders() for name, storage in f.list([])]
    facts = [(path, (stat := os.stat(path)).st_size, stat.st_mtime_ns) for path in sorted(paths)]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


class Storage(CompressedManifestStaticFilesStorage):
    def read_manifest(self) -> str | None:
        """A collection that is older than its sources counts as none."""
        with suppress(FileNotFoundError):
            if Path(self.path(_STAMP)).read_text() == _sources_fingerprint():
                return super().read_manifest()
        return None

    @cached_property
    def _urls(self) -> dict[tuple[str, str | None], str]:
        return {}

    def url(self, name: str | None, force: bool = False) -> str:
        """Remembered, since every page asks for the same few."""
        if name is None or settings.DEBUG:
            return super().url(name, force)
        if (key := (name, self.hashed_files.get(name))) not in self._urls:
            self._urls[key] = super().url(name, force)
        return self._urls[key]

    def stored_name(self, name: str) -> str:
        try:
            return super().stored_name(name)
        except ValueError:
            return name

    def post_process(self, *args: Any, **options: Any) -> Iterator[Any]:
        yield from super().post_process(*args, **options)
        if not options.get("dry_run"):
            Path(self.path(_STAMP)).write_text(_sources_fingerprint())

    def compress_files(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Brotli is slow, so it is kept for what the public pages load. The rest gets gzip."""
        for name in set(paths) & set(self.hashed_files.values()):
            is_public = name.startswith(_HTMX) or not name.startswith(_THIRD_PARTY)
            compressor = Compressor(use_brotli=is_public, quiet=True)
            if compressor.should_compress(name) and not name.endswith(".map"):
                for path in compressor.compress(self.path(name)):
                    yield name, name + Path(path).suffix


def collect_if_changed() -> None:
    if not getattr(staticfiles_storage, "hashed_files", None):
        call_command("collectstatic", interactive=False, verbosity=0, ignore_patterns=["redoc*"])
