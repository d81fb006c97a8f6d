import hashlib
from datetime import date
from decimal import Decimal

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from runs.manifests.canonical import canonical_text, read_canonical
from runs.tests import samples
from runs.tests.importers.helpers import changed, json_values


def test_the_digest_covers_the_canonical_text_without_metadata():
    text = (
        '{"apiVersion":"kernelindex.dev/v1alpha1","kind":"SoftwareProject","spec":{"name":"Acmé"}}'
    )
    manifest = changed(samples.project(), {"spec.name": "Acmé", "metadata.title": "Anything"})
    assert samples.digest(manifest) == "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def test_numbers_and_keys_are_spelt_as_rfc_8785_says():
    value = {"\ufb33": [1.0, -0.0, 1e21, 1e-7, 1e20], "\U0001f600": 0.000001}
    expected = '{"\U0001f600":0.000001,"\ufb33":[1,0,1e+21,1e-7,100000000000000000000]}'
    assert canonical_text(value) == expected


@given(json_values)
def test_canonical_text_reads_back_to_itself(value):
    text = canonical_text(value)
    assert read_canonical(text) == value
    assert canonical_text(read_canonical(text)) == text


@given(st.integers(1, 2**53 - 1), st.sampled_from([("ns", 0), ("µs", 3), ("ms", 6), ("s", 9)]))
def test_a_duration_hashes_alike_in_every_unit(nanoseconds, unit):
    text = f"{Decimal(nanoseconds).scaleb(-unit[1]):f} {unit[0]}"
    spelt, plain = (samples.protocol(warmupDuration=each) for each in (text, nanoseconds))
    assert samples.digest(spelt) == samples.digest(plain)


@given(st.lists(st.sampled_from(["fp8", "bf16", "fp32", "int8"])), st.randoms())
def test_the_order_of_keys_and_sets_does_not_count(dtypes, random):
    plain = changed(samples.implementation(), {"spec.support.dtypes": sorted(set(dtypes))})
    mixed = changed(plain, {"spec.support.dtypes": dtypes})
    mixed["spec"] = dict(random.sample(list(mixed["spec"].items()), len(mixed["spec"])))
    assert samples.digest(mixed) == samples.digest(plain)


def test_the_order_of_other_lists_counts():
    assert samples.digest(samples.suite((8, 16))) != samples.digest(samples.suite((16, 8)))


@given(
    st.dictionaries(st.text(max_size=3), json_values, max_size=3),
    st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(2**53) + 1, 2**53 - 1),
    st.text(st.characters(max_codepoint=127)),
)
def test_the_quick_path_agrees_with_the_library(mapping, number, text):
    # The last two keys change places between the order of code points and that of UTF-16.
    keys = ["z", "µ", "\u2028", "\ufb33", "\U0001f600"]
    wide = (dict.fromkeys(keys[:end], f"{text}×\x7f\x85") for end in (4, 5))
    for value in (mapping, {"n": number}, {"n": [number, 1]}, {text: text}, *wide):
        assert canonical_text(value) == rfc8785.dumps(value).decode()


@pytest.mark.parametrize("digits", ["1", "1.5", "9.007199254740993"])
def test_numbers_of_every_size_are_spelt_as_the_library_spells_them(digits):
    for exponent in range(-30, 31):
        number = float(f"{digits}e{exponent}")
        for value in ({"n": number}, {"n": (-number, None)}, {"n": [{"m": number}, -0.0]}):
            assert canonical_text(value) == rfc8785.dumps(value).decode()


@pytest.mark.parametrize("number", [2.0**53, -(2.0**53), 1e17, 1.8e19, 1e20, 1.2345678901234567e20])
def test_a_large_float_that_is_spelt_in_full_digits_reads_back_as_a_float(number):
    (read,) = read_canonical(canonical_text([number]))
    assert (type(read), read) == (float, number)


@pytest.mark.parametrize(
    "refused", [float("nan"), float("-inf"), 2**53, -(2**53), "\ud800", date(2026, 1, 1), {1: 2}]
)
def test_what_json_cannot_carry_exactly_has_no_canonical_text(refused):
    for value in ({"n": refused}, {"n": (1.0, [refused])}):
        with pytest.raises(rfc8785.CanonicalizationError):
            canonical_text(value)
