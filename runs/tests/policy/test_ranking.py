import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.policy.noise import Gap, Reading, agrees
from runs.policy.primary import mean_interval, primary_of
from runs.policy.ranking import Contender, rank
from runs.policy.records import lead_changes, records


def ranks(*runs, lower=True):
    placed = {run.id: place for place, run in rank(runs, lower)}
    return [placed[run.id] for run in runs]


def stated(id, value, low, high, **rest):
    return Contender(id, value, low, high, True, **rest)


def test_ranks_are_dense():
    assert ranks(Contender(1, 5), Contender(2, 5), Contender(3, 6)) == [1, 1, 2]


def test_a_run_joins_a_tie_only_if_it_overlaps_every_member():
    chain = stated(1, 100, 98, 102), stated(2, 103, 101, 105), stated(3, 106, 104, 108)
    assert ranks(*chain) == [1, 1, 2]


def test_intervals_do_not_tie_beside_a_source_native_run_or_when_derived():
    assert ranks(stated(1, 100, 98, 102), stated(2, 101, 99, 103, source_native=True)) == [1, 2]
    assert ranks(Contender(1, 100, 98, 102), Contender(2, 101, 99, 103)) == [1, 2]


def test_a_tie_lists_higher_evidence_then_the_newer_run():
    tie = [Contender(1, 5, observed=1), Contender(2, 5, observed=2), Contender(3, 5, evidence=1)]
    assert [run.id for _, run in rank(tie, True)] == [3, 2, 1]


@given(
    st.lists(st.tuples(st.integers(1, 20), st.integers(0, 3)), min_size=1),
    st.randoms(),
    st.booleans(),
)
def test_ranks_follow_values_whatever_the_order_of_arrival(figures, random, lower):
    runs = [
        stated(n, value, value - spread, value + spread)
        for n, (value, spread) in enumerate(figures)
    ]
    ranked = rank(runs, lower)
    random.shuffle(runs)
    assert rank(runs, lower) == ranked
    assert {place for place, _ in ranked} == set(range(1, ranked[-1][0] + 1))
    for place, run in ranked:
        for other_place, other in ranked:
            if (run.value <= other.value) if lower else (run.value >= other.value):
                assert place <= other_place


@pytest.mark.parametrize(
    ("a", "b", "close"),
    [
        (Reading(100_000, 98_000, 102_000), Reading(97_000, 95_000, 99_000), True),
        (Reading(1000), Reading(1009), True),
        (Reading(1000), Reading(1010), False),
        (Reading(1000, 900, 1100), Reading(1050), False),
    ],
)
def test_too_close_to_call(a, b, close):
    assert Gap.between(a, b, 0.01).too_close is close


def test_agreement_is_five_percent_or_the_wider_band():
    assert agrees(Reading(100), Reading(105), 0.01)
    assert not agrees(Reading(100), Reading(106), 0.01)
    assert agrees(Reading(100), Reading(106), 0.1)


def test_a_record_needs_a_real_gap_and_another_implementation():
    history = [
        Contender(1, 100, observed=1, implementation="a"),
        Contender(2, 99.6, observed=2, implementation="b"),
        Contender(3, 90, observed=3, implementation="b"),
        Contender(4, 80, observed=4, implementation="c"),
    ]
    assert [(run.id, old.id) for run, old in records(lead_changes(history, True), 0.01)] == [(4, 3)]


@pytest.mark.parametrize(("samples", "t"), [(2, 12.706), (11, 2.228), (100, 1.984)])
def test_a_mean_interval_uses_students_t(samples, t):
    assert mean_interval(1000, 10, samples)[1] == pytest.approx(
        1000 + t * 10 / samples**0.5, abs=0.01
    )


def test_one_sample_has_no_spread():
    assert mean_interval(1000, 0, 1) is None


@pytest.mark.parametrize(
    ("statistic", "latency", "value"),
    [
        ("mean", {"mean": 1, "median": 2}, 1),
        ("p50", {"mean": 1, "median": 2}, 2),
        ("median", {"mean": 1}, 1),
    ],
)
def test_the_primary_value(statistic, latency, value):
    assert (
        primary_of({"timing": {"primaryStatistic": statistic, "latencyNs": latency}}).value == value
    )


@pytest.mark.parametrize("sign", [1, -1])
@given(
    figures=st.lists(st.tuples(st.integers(1, 5), st.integers(1, 5), st.sampled_from("ab"))),
    random=st.randoms(),
)
def test_lead_changes_do_not_depend_on_the_order_of_arrival(sign, figures, random):
    runs = [
        Contender(n, value, observed=day, implementation=name)
        for n, (value, day, name) in enumerate(figures)
    ]
    expected = []
    for run in sorted(runs, key=lambda r: (r.observed, sign * r.value, r.implementation, r.id)):
        if not expected or sign * run.value < sign * expected[-1].value:
            expected.append(run)
    random.shuffle(runs)
    assert lead_changes(runs, sign == 1) == expected
