import copy
import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from hypothesis import strategies as st

from runs.importers.options import ReadOptions
from runs.importers.reading import Input, read_bundle
from runs.manifests import kinds
from runs.manifests.limits import Limits
from runs.tests import samples

ABSENT = object()
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(1 - 2**53, 2**53 - 1)
    | st.floats(-(2**52), 2**52)
    | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=6,
)


def every_kind():
    return [samples.project(), samples.suite(), *samples.result()]


def dossier(**options):
    *_, protocol, environment, run = samples.result(**options)
    return {"run": run, "protocol": protocol, "environment": environment}


def changed(value, changes):
    """A copy with new values at paths, which are dotted keys or tuples."""
    value = copy.deepcopy(value)
    for path, new in changes.items():
        *parents, last = path.split(".") if isinstance(path, str) else path
        node = value
        for key in parents:
            node = node[key]
        if new is ABSENT:
            del node[last]
        else:
            node[last] = new
    return value


def paths_in(value):
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield (key,)
            yield from ((key, *rest) for rest in paths_in(child))


def json_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


class Outcome(NamedTuple):
    entries: dict
    errors: list
    skipped: dict

    @property
    def digests(self):
        return set(self.entries)

    @property
    def places(self):
        return [error.where for error in self.errors]

    @property
    def error(self):
        [only] = self.errors
        return str(only)


def read_paths(*inputs, **options):
    with read_bundle(inputs, ReadOptions(**options)) as bundle:
        entries = {entry.manifest.digest: entry for entry in bundle.each(*kinds.SPECS)}
        return Outcome(entries, bundle.problems, dict(bundle.skipped))


def read(content, name="input", format="", only="", **limits):
    """Reads one file that holds these bytes, this text, or this value as JSON."""
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "file").write_bytes(content)
        return read_paths(Input(path, name), format=format, only=only, limits=Limits(**limits))
