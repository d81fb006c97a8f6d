"""Manifests, singly or as lists, dossiers and bundles."""

import re
from contextlib import nullcontext
from typing import Any

from runs.importers.bundle import DOSSIER_PARTS, Bundle
from runs.importers.entries import Details
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.manifests import kinds
from runs.manifests.fields import NAME
from runs.manifests.problems import InvalidInput, Where
from runs.manifests.validation import shown
from runs.policy.names import slugify

_BUNDLE_LISTS = {
    "projects": (kinds.PROJECT,),
    "operations": (kinds.OPERATION,),
    "workloads": kinds.WORKLOADS,
    "implementations": (kinds.IMPLEMENTATION,),
    "runs": (kinds.RUN,),
}
_MARK = re.compile(rf"kernelindex\.dev\\?/|\bkind\W{{1,6}}({'|'.join(kinds.SPECS)})\b")


def recognises(file: InputFile) -> bool:
    """By its text first, so that a damaged manifest gets its errors instead of being skipped."""
    head = file.head()
    if file.name.lower().endswith((".md", ".py", ".rst", ".html")) and not file.named:
        return False
    if _MARK.search(head):
        return True
    if not re.search(rf"\b({'|'.join([*_BUNDLE_LISTS, 'apiVersion', 'protocol'])})\W?\s*:", head):
        return False
    value = file.first_value()
    value = value[0] if isinstance(value, list) and value else value
    return isinstance(value, dict) and (
        ("apiVersion" in value and file.named)
        or (bool(value) and set(value) <= {*_BUNDLE_LISTS, *DOSSIER_PARTS})
    )


def read(files: list[InputFile], bundle: Bundle) -> None:
    for file in files:
        for document in file.documents():
            bundle.problems += document.problems
            if document.value is None and document.problems:
                continue
            # A document with a duplicate key is checked for its other errors, but not kept.
            with Bundle(bundle.options) if document.problems else nullcontext(bundle) as target:
                _read_value(document.value, document.where, target)
                if target is not bundle:
                    bundle.problems += target.problems


def _read_value(value: Any, where: Where, bundle: Bundle) -> None:
    if isinstance(value, list):
        items = [(item, where.at(index)) for index, item in enumerate(value)]
    else:
        items = [(value, where)]
    for item, place in items:
        with bundle.collecting():
            _read_item(item, place, bundle)


def _read_item(item: Any, where: Where, bundle: Bundle) -> None:
    keys = set(item) if isinstance(item, dict) else set()
    if keys & {"kind", "spec"} or not keys & {*_BUNDLE_LISTS, *DOSSIER_PARTS}:
        manifest = bundle.parse(item, where)
        if manifest.kind not in kinds.RUNS or bundle.wants_run(manifest):
            bundle.put(manifest, where)
    elif keys & set(DOSSIER_PARTS):
        bundle.add_dossier(item, where)
    else:
        _read_bundle(item, where, bundle)


def _read_bundle(lists: dict[str, Any], where: Where, bundle: Bundle) -> None:
    for name, items in lists.items():
        if name not in _BUNDLE_LISTS:
            bundle.error(where.at(name), "is not a known key")
        elif not isinstance(items, list):
            bundle.error(where.at(name), f"must be a list (found {shown(items)})")
        else:
            for index, item in enumerate(items):
                with bundle.collecting():
                    _read_listed(name, item, where.at(name, index), bundle)


def _read_listed(name: str, item: Any, where: Where, bundle: Bundle) -> None:
    if name == "runs":
        bundle.add_dossier(item, where)
    elif name == "implementations":
        _read_implementation(item, where, bundle)
    else:
        bundle.add(item, where, *_BUNDLE_LISTS[name])


def _read_implementation(item: Any, where: Where, bundle: Bundle) -> None:
    if not isinstance(item, dict) or "manifest" not in item:
        raise InvalidInput.at(where, "must be a mapping of manifest and projectSlug")
    errors_before = len(bundle.problems)
    for key in sorted(set(item) - {"manifest", "projectSlug"}):
        bundle.error(where.at(key), "is not a known key")
    slug = item.get("projectSlug")
    if not isinstance(slug, str) or not re.fullmatch(NAME, slug):
        bundle.error(where.at("projectSlug"), f"must be a project's slug (found {shown(slug)})")
    manifest = bundle.parse(item["manifest"], where.at("manifest"), kinds.IMPLEMENTATION)
    if len(bundle.problems) == errors_before:
        bundle.put(manifest, where.at("manifest"), Details(project_slug=slugify(str(slug))))


FORMAT = Format(
    "manifest",
    "KernelIndex manifests, dossiers or bundles",
    recognises,
    read,
    is_published_as_written=True,
)
