"""The difference between the source files of two revisions."""

import difflib
from dataclasses import dataclass
from typing import NamedTuple

from runs.models import Artifact, Implementation
from runs.queries.lookup import NotFound

# Matching lines takes quadratic time at worst, and a page has to stay small.
MOST_CHANGED_LINES = 3000
MOST_SHOWN_BYTES = 120_000
LINE_WIDTH = 400
CONTEXT = 3
_KINDS = {"+": "added", "-": "removed", "@": "hunk", " ": "same"}


class Line(NamedTuple):
    kind: str
    text: str


@dataclass(frozen=True)
class SourceDiff:
    lines: list[Line]
    added: int = 0
    removed: int = 0
    is_cut: bool = False
    too_large: bool = False


def source_diff(old: Implementation, new: Implementation) -> SourceDiff:
    """Raises NotFound unless both files are stored and released."""
    readable = Artifact.objects.filter(has_content=True, released=True)
    files = readable.in_bulk([old.source_digest, new.source_digest])
    if old.source_digest not in files or new.source_digest not in files:
        raise NotFound("A diff needs the source of both revisions to be held here and public.")
    return diff_of(files[old.source_digest].content, files[new.source_digest].content)


def _shared_start(a: list[str], b: list[str]) -> int:
    """Leading lines that are equal and too far from any change to be its context."""
    differing = (n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return max(next(differing, min(len(a), len(b))) - CONTEXT, 0)


def diff_of(old: str, new: str) -> SourceDiff:
    a, b = old.splitlines(), new.splitlines()
    start = _shared_start(a, b)
    a, b = a[start:], b[start:]
    end = _shared_start(a[::-1], b[::-1])
    a, b = a[: len(a) - end], b[: len(b) - end]
    if max(len(a), len(b)) > MOST_CHANGED_LINES:
        return SourceDiff([], too_large=True)
    lines = []
    for hunk in difflib.SequenceMatcher(None, a, b).get_grouped_opcodes(CONTEXT):
        lines.append(f"@@ line {start + hunk[0][1] + 1}, now {start + hunk[0][3] + 1} @@")
        for change, a_from, a_to, b_from, b_to in hunk:
            lines += [(" " if change == "equal" else "-") + line for line in a[a_from:a_to]]
            lines += [f"+{line}" for line in b[b_from:b_to] if change != "equal"]
    shown, room = [], MOST_SHOWN_BYTES
    for line in lines:
        text = line if len(line) <= LINE_WIDTH else f"{line[:LINE_WIDTH]}…"
        # As it will stand in a page: escaped, and inside an element.
        room -= len(text.encode()) + 5 * sum(map(text.count, "<>&\"'")) + 30
        if room < 0:
            break
        shown.append(Line(_KINDS[line[0]], text))
    added, removed = (sum(line[0] == sign for line in lines) for sign in "+-")
    return SourceDiff(shown, added, removed, is_cut=len(shown) < len(lines))
