"""What publishing a bundle would let the public read, with what looks private pointed out."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from runs.actions.publish.context import is_released
from runs.importers.bundle import ARTIFACTS, Bundle
from runs.importers.entries import ArtifactInfo
from runs.manifests.problems import printable
from runs.models import Artifact

SHOWN_FILES, SHOWN_LINES, SHOWN_FINDINGS, LINE_WIDTH = 12, 6, 30, 200
_PRIVATE = re.compile(
    r"""
    (?P<home_folder>
        (?:/home|/Users|\b[A-Za-z]:\\{1,2}Users)(?:/|\\{1,2})[\w.@-]{1,64} | (?<![\w.])/root(?=/))
    | (?P<address> (?<![\w.-])[\w.+-]{1,64}@[A-Za-z][\w.-]{1,100})
    | (?P<host_name>
        (?<![\w.-])(?:[a-z0-9-]{1,63}\.){1,6}(?:internal|local|lan|corp|intranet|localdomain)
            (?![\w(.])
        | (?i:\b(?:host[ _]?name|host|node[ _]?name))["']?[ ]?[:=][ ]?["']?[\w.-]{2,100}
        | (?<![\w.])(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d{1,3}){2}(?![\w.])
        | \bip(?:-\d{1,3}){4}\b)
    """,
    re.VERBOSE,
)


def _findings(text: str) -> list[tuple[str, str]]:
    found = ((str(m.lastgroup).replace("_", " "), m[0]) for m in _PRIVATE.finditer(text))
    return list(dict.fromkeys(found))


def _excerpt(text: str) -> list[list[str]]:
    """The lines with findings, else the first ones, each as the text before, at and after it."""
    marked: list[list[str]] = []
    opening: list[list[str]] = []
    for line in filter(str.strip, text.expandtabs(4).splitlines()):
        if match := _PRIVATE.search(line):
            before, after = line[: match.start()], line[match.end() :]
            marked.append([before[-LINE_WIDTH // 2 :], match[0], after[: LINE_WIDTH // 2]])
        elif len(opening) < SHOWN_LINES:
            opening.append([line[:LINE_WIDTH], "", ""])
        if len(marked) == SHOWN_LINES:
            break
    return [[printable(part) for part in line] for line in marked or opening]


def _new_content(bundle: Bundle) -> Iterator[ArtifactInfo]:
    for chunk in bundle.chunks(ARTIFACTS):
        offered = {info.digest: info for info in chunk if info.content is not None}
        held = Artifact.objects.filter(digest__in=list(offered), has_content=True)
        known = set(held.values_list("digest", flat=True))
        yield from (info for digest, info in offered.items() if digest not in known)


def exposure(bundle: Bundle) -> dict[str, Any]:
    kinds, findings = Counter[str](), Counter[tuple[str, str]]()
    private: list[ArtifactInfo] = []
    plain: list[ArtifactInfo] = []
    held_back = 0
    for info in _new_content(bundle):
        if not is_released(info):
            held_back += 1
            continue
        kinds[printable(info.kind) or "other"] += 1
        found = _findings(info.content or "")
        findings.update(found)
        examples = private if found else plain
        if len(examples) < SHOWN_FILES:
            examples.append(info)
    return {
        "files": kinds.total(),
        "kinds": kinds.most_common(),
        "held_back": held_back,
        "findings": [
            {"what": what, "text": printable(text), "files": files}
            for (what, text), files in findings.most_common(SHOWN_FINDINGS)
        ],
        "more_findings": max(0, len(findings) - SHOWN_FINDINGS),
        "excerpts": [
            {
                "name": printable(info.file_name) or info.digest[:19],
                "kind": printable(info.kind),
                "lines": _excerpt(info.content or ""),
            }
            for info in (private + plain)[:SHOWN_FILES]
        ],
    }
