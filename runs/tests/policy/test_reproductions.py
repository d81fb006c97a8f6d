import pytest

from runs.policy.noise import Reading
from runs.policy.reproductions import compare, listed_speedup, listed_time

LISTED = Reading(1000, 980, 1020)
ALIKE = {"band": 0.01, "listed_device": "NVIDIA B200", "device": "B200", "same_protocol": True}


@pytest.mark.parametrize(
    ("listed", "measured", "changes", "outcome", "words"),
    [
        (LISTED, Reading(1040), {}, "agrees", "4.0% slower than the listed 1.00 µs"),
        (LISTED, Reading(1100, 1010, 1200), {}, "agrees", "which agrees"),
        (LISTED, Reading(1100, 1090, 1110), {}, "disagrees", "which disagrees"),
        (LISTED, Reading(1100, 1090, 1110), {"band": 0.2}, "agrees", "which agrees"),
        (LISTED, Reading(1400, 900, 2000), {}, "inconclusive", "spread too widely"),
        (LISTED, None, {"device": "H200"}, "failed", "failed on H200"),
        (LISTED, Reading(1000), {"device": "H200"}, "apart", "the run’s device is NVIDIA B200."),
        (LISTED, Reading(1000), {"same_protocol": False}, "apart", "another protocol"),
        (LISTED, Reading(1000), {"listed_device": None}, "apart", "not known yet"),
        (None, Reading(1000), {}, "apart", "lists no time"),
    ],
)
def test_outcomes(listed, measured, changes, outcome, words):
    found = compare(listed, measured, **ALIKE | changes)
    assert found.outcome == outcome
    assert words in found.sentence


def test_what_a_run_lists():
    assert listed_time(Reading(2, 1, 3), "ms") == Reading(2e6, 1e6, 3e6)
    assert listed_time(Reading(2), "bytes") is None
    assert listed_speedup({"sourceNative": {"metrics": {"speedup_factor": 6.5}}}) == 6.5
    assert listed_speedup({}) is None
