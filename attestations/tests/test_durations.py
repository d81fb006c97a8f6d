from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attestations.durations import UnclearDuration, parse_duration
from runs.policy.units import format_value


@pytest.mark.parametrize(
    ("typed", "ns"),
    {
        **dict.fromkeys(["416.2 \u00b5s", "416.2 \u03bcs", "416.2us", " 416,2\xa0US "], 416_200),
        **dict.fromkeys(["0,42 ms", "0,420 ms", ".42 msec", "~420 microseconds."], 420_000),
        **dict.fromkeys(["1.2e-3 s", "1,2E−3s", "1.200 ms", "1 200 us", "1’200 us"], 1_200_000),
        **dict.fromkeys(["1,234.5 us", "1.234,5 us", "1,234,500 ns", "1234,500 us"], 1_234_500),
    }.items(),
)
def test_reads_what_people_type(typed, ns):
    assert parse_duration(typed) == ns


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("416.2", "Is 416.2 in ns, µs, ms or s?"),
        ("1e3", "Is 1e3 in ns"),
        ("1,234 us", "Do you mean 1234 us or 1.234 us?"),
        ("1,23,4 us", "Which number"),
        ("4 5 us", "Which number"),
        ("5 m", "is not one of"),
        ("0 ms", "above zero"),
        ("-3 ms", "above zero"),
        ("1e999 s", "No benchmark takes"),
        ("nan ms", "not a time"),
        ("10³ ns", "not"),
        ("4-5 us", "not a time"),
    ],
)
def test_asks_instead_of_guessing(typed, answer):
    with pytest.raises(UnclearDuration) as question:
        parse_duration(typed)
    assert answer in str(question.value)


@given(st.floats(1, 1e13))
def test_reads_back_what_the_site_writes(ns):
    assert parse_duration(format_value(ns, "ns")) == pytest.approx(ns, rel=0.006)


@given(st.text("0123456789.,' e-+", max_size=12), st.sampled_from(["", "us", " s"]))
def test_gives_a_time_or_a_question(digits, unit):
    with suppress(UnclearDuration):
        assert 0 < parse_duration(digits + unit) <= 1e15
