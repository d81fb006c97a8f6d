"""Static files: hashed and compressed once collected, and served as they are until then."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage, staticfiles_storage
from django.core.management import call_command
from whitenoise.compress import Compressor
from whitenoise.storage import CompressedManifestStaticFilesStorage

_STAMP = "sources.sha256"
_THIRD_PARTY = ("admin/", "ninja/", "django_htmx/")
_HASHED = re.compile(r"\.[0-9a-f]{12}\b")
_HTMX = "django_htmx/htmx-2.min."


def _sources_fingerprint() -> str:
    paths = [storage.path(name) for f in finders.get_finders() for name, storage in f.list([])]
    facts = [(path, (stat := os.stat(path)).st_size, stat.st_mtime_ns) for path in sorted(paths)]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


class Storage(CompressedManifestStaticFilesStorage):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # A collection that is older than its sources counts as none.
        stamp = Path(self.path(_STAMP))
        self.is_collected = stamp.exists() and stamp.read_text() == _sources_fingerprint()

    def url(self, name: str | None, force: bool = False) -> str:
        """A file that was not collected is served under its plain name."""
        if self.is_collected:
            with suppress(ValueError):
                return super().url(name, force)
        return StaticFilesStorage.url(self, name)

    def post_process(self, *args: Any, **options: Any) -> Iterator[Any]:
        yield from super().post_process(*args, **options)
        if not options.get("dry_run"):
            Path(self.path(_STAMP)).write_text(_sources_fingerprint())
            self.is_collected = True

    def compress_files(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Brotli is slow, so it is kept for what the public pages load. The rest gets gzip."""
        for name in filter(_HASHED.search, set(paths)):
            is_public = name.startswith(_HTMX) or not name.startswith(_THIRD_PARTY)
            compressor = Compressor(use_brotli=is_public, quiet=True)
            if compressor.should_compress(name) and not name.endswith(".map"):
                for path in compressor.compress(self.path(name)):
                    yield name, name + Path(path).suffix


def collect_if_changed() -> None:
    if not getattr(staticfiles_storage, "is_collected", False):
        call_command("collectstatic", interactive=False, verbosity=0, ignore_patterns=["redoc*"])
