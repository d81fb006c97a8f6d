"""Whatever is done to a tool's file, reading it gives runs or located errors."""

import csv
import io
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.tests.importers.helpers import ABSENT, changed, json_values, paths_in
from runs.tests.importers.tool_files import CSV_FILES, JSON_FILES, PRINTED_FILES, as_bytes, read

FILES = JSON_FILES | CSV_FILES | PRINTED_FILES
AWKWARD = [float("inf"), float("nan"), 10**400, 1e99, 5e-324, -1, 0, "\0", "\ud800", "²", "x" * 300]


def assert_accounted_for(name, content):
    result = read(content, format=name.split()[0])
    for error in result.errors:
        assert re.match(r"input[:/]", error)
        assert error.isprintable()
    for run, value in zip(result.runs, result.values, strict=True):
        assert value > 0 if run.manifest.spec["status"] == "passed" else value is None


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=40)
@given(random=st.randoms(use_true_random=True), patch=st.binary(max_size=3))
def test_damaged_bytes(name, random, patch):
    content = as_bytes(FILES[name])
    start = random.randrange(len(content))
    end = start + random.choice([0, len(patch), 40, len(content)])
    assert_accounted_for(name, content[:start] + patch + content[end:])


@pytest.mark.parametrize("name", JSON_FILES)
@settings(max_examples=40)
@given(data=st.data())
def test_any_value_in_any_place(name, data):
    path = data.draw(st.sampled_from(list(paths_in(FILES[name]))))
    value = data.draw(st.sampled_from([ABSENT, {"\ud800": 1}, *AWKWARD]) | json_values)
    assert_accounted_for(name, json.dumps(changed(FILES[name], {path: value})))


@pytest.mark.parametrize("name", PRINTED_FILES)
@settings(max_examples=40)
@given(random=st.randoms(use_true_random=True), word=st.sampled_from([*AWKWARD, "", "1,234"]))
def test_any_text_for_any_printed_word(name, random, word):
    parts = re.split(r"([\w.]+)", FILES[name])
    parts[random.randrange(1, len(parts), 2)] = str(word)
    assert_accounted_for(name, "".join(parts).encode(errors="replace"))


@pytest.mark.parametrize("name", CSV_FILES)
@settings(max_examples=40)
@given(random=st.randoms(use_true_random=True), cell=st.sampled_from(AWKWARD) | st.text(max_size=6))
def test_any_text_in_any_cell(name, random, cell):
    rows = list(csv.reader(io.StringIO(FILES[name])))
    row = random.choice(rows)
    row[random.randrange(len(row))] = cell
    csv.writer(out := io.StringIO()).writerows(rows)
    assert_accounted_for(name, out.getvalue().encode(errors="replace"))
