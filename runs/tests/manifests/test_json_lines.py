"""JSON Lines go through a quicker parser than other JSON, and must read the same."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.manifests.limits import Limits
from runs.manifests.read_json import json_documents, json_lines
from runs.tests.importers.helpers import json_values


def assert_read_alike(line):
    def told(documents):
        return [(repr(each.value), list(map(str, each.problems))) for each in documents]

    limits = Limits()
    assert told(json_lines([line], "f", limits)) == told(json_documents(line, "f", limits))


@pytest.mark.parametrize(
    "line",
    [
        *('{"a": 1, "\\u0061": 2}', '[{"b": {"a": 1, "a": 1}}]', '{"a": 1,}', "[01]", '"\t"'),
        *("[NaN, -Infinity, 1e400, -0, -0.0, 1E2, 1.0, 5e-324]", "9" * 400, "9" * 5000),
        *('"\\ud800"', '"\\ud83d\\ude00"', '"\ud800"', "\ufeff{}", "{} {}", " \n", "null"),
        "[" * 300 + "]" * 300,
    ],
    ids=lambda line: ascii(line[:20]),
)
def test_odd_lines(line):
    assert_read_alike(line)


@given(
    json_values,
    st.booleans(),
    st.from_regex(r"-?[1-9][0-9]{0,24}\.[0-9]{1,24}e-?[0-9]{1,3}", fullmatch=True),
)
def test_any_value_and_any_spelling_of_a_number(value, escaped, number):
    assert_read_alike(json.dumps(value, ensure_ascii=escaped))
    assert_read_alike(number)
