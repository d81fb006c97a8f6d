"""An artifact's text as highlighted HTML of bounded size."""

from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from runs.importers import listings

MOST_CHARACTERS = 60_000
_MOST_HTML_BYTES = 150_000
# Triton and the other kernel languages that live in Python files are Python to a highlighter.
_LEXERS = {".py": "python", ".cu": "cuda", ".cuh": "cuda", ".ptx": "ptx"}
_LEXERS |= dict.fromkeys((".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".hip", ".cl"), "cpp")


class Listing(NamedTuple):
    html: SafeString
    characters: int


def _highlighted(path: str, text: str) -> SafeString:
    lexer = get_lexer_by_name(_LEXERS.get(PurePosixPath(path).suffix.lower(), "text"))
    return mark_safe(highlight(text, lexer, HtmlFormatter(nowrap=True)))


@lru_cache(maxsize=32)
def listing_of(text: str, file_name: str) -> Listing:
    """Of as much of the text as fits, since markup can make it many times larger."""
    while True:
        files = [(path, _highlighted(path, part)) for path, part in listings.split(text, file_name)]
        html = render_to_string("artifacts/_listing.html", {"files": files, "file_name": file_name})
        size = len(html.encode())
        if size <= _MOST_HTML_BYTES:
            return Listing(mark_safe(html), len(text))
        kept = text[: int(len(text) * 0.9 * _MOST_HTML_BYTES / size)]
        text = kept[: kept.rfind("\n") + 1] or kept
