"""What publishing a bundle would let the public read, with what looks private pointed out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from runs.actions.publish.context import is_released, newly_licensed
from runs.actions.publish.report import SUBJECTS
from runs.db.bulk import ids_by
from runs.importers.bundle import ARTIFACTS, Bundle
from runs.importers.entries import ArtifactInfo, Entry
from runs.manifests.problems import printable
from runs.models import Artifact, Manifest

SHOWN_FILES, SHOWN_LINES, SHOWN_FINDINGS, LINE_WIDTH = 12, 6, 30, 200
WARNED_FINDINGS = 5
_PRIVATE = re.compile(
    r"""
    (?P<home_folder>
        (?:/home|/Users|\b[A-Za-z]:\\{1,2}Users)(?:/|\\{1,2})[\w.@-]{1,64} | (?<![\w.])/root(?=/))
    | (?P<address> (?<![\w.-])[\w.+-]{1,64}@
        (?![0-9a-f]{7,64}(?![\w.-]) | sha256:)  # Not a commit, nor an image's digest.
        [A-Za-z][\w.-]{1,100})
    | (?P<host_name>
        (?<![\w.-])(?:[a-z0-9-]{1,63}\.){1,6}(?:internal|local|lan|corp|intranet|localdomain)
            (?![\w(.])
        | (?i:\b(?:host[ _]?name|host|node[ _]?name))["']?[ ]?[:=][ ]?["']?[\w.-]{2,100}
        | (?<![\w.])(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d{1,3}){2}(?![\w.])
        | \bip(?:-\d{1,3}){4}\b)
    """,
    re.VERBOSE,
)
# Whatever that pattern matches holds one of these. Most names hold none, and it is slow.
_CLUES = ("/", "\\", "@", ".", "host", "node", "ip-")


def _findings(text: str) -> list[tuple[str, str]]:
    folded = text.casefold()
    if not any(clue in folded for clue in _CLUES):
        return []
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
        stored = Artifact.objects.filter(digest__in=list(offered), has_content=True)
        known = set(stored.values_list("digest", flat=True))
        known -= {info.digest for info in newly_licensed(chunk)}
        yield from (info for digest, info in offered.items() if digest not in known)


def new_public_files(bundle: Bundle) -> Iterator[ArtifactInfo]:
    return filter(is_released, _new_content(bundle))


def _texts(value: Any, field: str) -> Iterator[tuple[str, str]]:
    """Each text in a document, with the name of the field that holds it."""
    if isinstance(value, str):
        if not value.startswith("sha256:"):
            yield field, value
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from _texts(child, f"{field}.{key}" if field else key)
    elif isinstance(value, list | tuple):
        for child in value:
            yield from _texts(child, field)


def new_entries(bundle: Bundle, *of_kinds: str) -> Iterator[Entry[Any]]:
    for chunk in bundle.chunks(*of_kinds):
        held = ids_by(Manifest, "digest", (entry.manifest.digest for entry in chunk))
        yield from (entry for entry in chunk if entry.manifest.digest not in held)


def _new_statements(bundle: Bundle) -> Iterator[tuple[str, Any]]:
    """All that would become public besides the content of files, by what it describes."""
    for subject, of_kinds in SUBJECTS.items():
        for entry in new_entries(bundle, *of_kinds):
            yield subject, (entry.manifest.spec, entry.manifest.metadata, vars(entry.details))
    for chunk in bundle.chunks(ARTIFACTS):
        held = ids_by(Artifact, "digest", (info.digest for info in chunk))
        yield "files", [info.description() for info in chunk if info.digest not in held]
    yield "sources", [vars(source) for source in bundle.sources.values()]


def _stated_findings(bundle: Bundle) -> dict[tuple[str, str], dict[str, None]]:
    """Each finding with its places. Most texts are repeated many times, and searched once."""

    @lru_cache(maxsize=8192)
    def search(field: str, text: str) -> list[tuple[str, str]]:
        # With its field, since `gpu-07` shows as a host's name only after `host:`.
        return _findings(f"{field.rpartition('.')[2]}: {text}")

    places: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    # Such as 10.11.0.33, which looks like a machine's address.
    versions = set()
    for subject, parts in _new_statements(bundle):
        for field, text in _texts(parts, ""):
            for finding in search(field, text):
                places[finding][printable(f"{subject}: {field}")] = None
                if field.endswith("version") and finding[1] == text and text[0].isdigit():
                    versions.add(finding)
    return {finding: found for finding, found in places.items() if finding not in versions}


def privacy_preview(bundle: Bundle) -> dict[str, Any]:
    kinds, findings = Counter[str](), Counter[tuple[str, str]]()
    private: list[ArtifactInfo] = []
    plain: list[ArtifactInfo] = []
    held_back = 0
    for info in _new_content(bundle):
        if info.private_because:
            continue
        if not is_released(info):
            held_back += 1
            continue
        kinds[printable(info.kind) or "other"] += 1
        found = _findings(info.content or "")
        findings.update(found)
        examples = private if found else plain
        if len(examples) < SHOWN_FILES:
            examples.append(info)
    stated = _stated_findings(bundle)
    return {
        "stated": [
            {"what": what, "text": printable(text), "places": list(places)[:SHOWN_LINES]}
            for (what, text), places in islice(stated.items(), SHOWN_FINDINGS)
        ],
        "more_stated": max(0, len(stated) - SHOWN_FINDINGS),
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


def why_log_is_private(log: str) -> str:
    """Empty unless it names a home folder, a host or an address."""
    named = [f"the {what} {text}" for what, text in _findings(log)[:WARNED_FINDINGS]]
    return f"it holds {', '.join(named)}" if named else ""


def keep_revealing_logs_private(bundle: Bundle) -> None:
    """For a CI job, where nobody sees the preview in time to leave the logs out."""
    for chunk in bundle.chunks(ARTIFACTS):
        logs = {info.digest: info for info in chunk if info.kind == "log"}
        public = Artifact.objects.filter(digest__among=logs, released=True)
        public_already = set(public.values_list("digest", flat=True))
        for digest, log in logs.items():
            if log.private_because or digest in public_already:
                continue
            if reason := why_log_is_private(log.content or ""):
                bundle.keep_private(log, reason)


def warn_of_private(bundle: Bundle) -> dict[str, Any]:
    """For the ways to publish that show no preview. Returns the preview that it went by."""
    exposure = privacy_preview(bundle)
    found = [(each, "; ".join(each["places"])) for each in exposure["stated"]]
    found += [(each, "a log or source file") for each in exposure["findings"]]
    for each, places in found[:WARNED_FINDINGS]:
        bundle.warn(f"This makes public the {each['what']} {each['text']} (in {places}).")
    others = len(found[WARNED_FINDINGS:]) + exposure["more_stated"] + exposure["more_findings"]
    if others:
        bundle.warn(f"This makes public {others:,} more that look private.")
    return exposure
