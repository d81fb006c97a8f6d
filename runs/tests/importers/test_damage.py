"""Whatever is done to a file, reading it gives manifests or located errors, never an exception."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.importers.files import InputFile
from runs.manifests.problems import InvalidInput
from runs.tests.importers.helpers import ABSENT, changed, json_lines, json_values, paths_in, read
from runs.tests.importers.test_archives import LINES, PACKERS, tarred
from runs.tests.importers.test_catalog import ROWS, export
from runs.tests.importers.test_manifests import BUNDLE, SHAPES

FILES = {
    **{name: SHAPES[name].encode() for name in ("array", "lines", "yaml-documents")},
    **{name: PACKERS[name](LINES) for name in ("zip", "zst", "bz2")},
    "utf-16": SHAPES["yaml-list"].encode("utf-16"),
    "tar": tarred({"all": LINES}),
    "catalog": export().encode(),
}
VALUES = {
    "bundle": BUNDLE,
    "catalog": [{"table": table, "row": row} for table, row in ROWS.items()],
}
awkward = st.sampled_from([ABSENT, float("inf"), 10**400, -1, "\0", "\ud800", {"\ud800": 1}])


def assert_accounted_for(outcome):
    assert outcome.entries or outcome.errors
    for error in outcome.errors:
        assert re.match(r"input($|[:/])", error.where)
        assert str(error).isprintable()


@pytest.mark.parametrize("name", FILES)
@given(random=st.randoms(use_true_random=True), patch=st.binary(max_size=3))
def test_damaged_bytes(name, random, patch):
    content = FILES[name]
    start = random.randrange(len(content))
    end = start + random.choice([0, len(patch), 40, len(content)])
    assert_accounted_for(read(content[:start] + patch + content[end:]))


@pytest.mark.parametrize("name", VALUES)
@given(data=st.data())
def test_any_value_in_any_place(name, data):
    path = data.draw(st.sampled_from(list(paths_in(VALUES[name]))))
    value = changed(VALUES[name], {path: data.draw(awkward | json_values)})
    text = json_lines(value) if name == "catalog" else json.dumps(value)
    assert_accounted_for(read(text.encode(errors="backslashreplace")))


def test_one_bad_byte_does_not_turn_utf8_into_another_encoding(tmp_path):
    path = tmp_path / "names.txt"
    path.write_bytes("5 µs\n".encode() + "José\n".encode("cp1252"))
    with pytest.raises(InvalidInput, match=r"2.*not utf-8 text"):
        InputFile("names.txt", path).text()
