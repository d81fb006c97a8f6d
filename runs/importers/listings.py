"""Several source files as one artifact, each under a heading as `head` prints them."""

import re
from collections.abc import Mapping

_HEADING = re.compile(r"^==> (.+) <==\n", re.MULTILINE)


def joined(files: Mapping[str, str]) -> str:
    """A single file stays as it is, so that its digest is the file's own."""
    if len(files) == 1:
        return next(iter(files.values()))
    return "\n".join(f"==> {path} <==\n{files[path]}" for path in sorted(files))


def split(content: str, file_name: str) -> list[tuple[str, str]]:
    """Each file's path and text."""
    if not _HEADING.match(content):
        return [(file_name, content)]
    parts = _HEADING.split(content)
    # Without the newline that joining put between two files.
    texts = [text.removesuffix("\n") for text in parts[2:-1:2]] + parts[-1:]
    return list(zip(parts[1::2], texts, strict=True))
