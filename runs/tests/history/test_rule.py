import json

import pytest

from runs.policy.regressions import is_regression, judge, step_at, typical
from runs.policy.series import web_address

QUIET = [100, 101, 99, 100] * 5
NOISY = [100, 120, 85, 110, 90] * 4


@pytest.mark.parametrize(
    ("history", "value", "options", "verdict"),
    [
        (QUIET, 107, {}, "slower"),
        (QUIET, 105, {}, "unchanged"),
        (QUIET, 93, {}, "faster"),
        (NOISY, 120, {}, "unchanged"),
        ([100, 100, 125, 125, *[100, 100, 100, 125] * 4], 125, {}, "unchanged"),
        ([*QUIET[:4], *[50] * 16], 60, {}, "slower"),
        (NOISY, 130, {}, "slower"),
        ([*QUIET[:10], 300, *QUIET[:9]], 107, {}, "slower"),
        (QUIET[:4], 108, {}, "unchanged"),
        (QUIET[:4], 112, {}, "slower"),
        (QUIET[:4], 104, {"threshold": 2}, "slower"),
        (QUIET, 130, {"threshold": 50}, "unchanged"),
        (QUIET, 115, {"least_change": 20}, "unchanged"),
        (QUIET, 115, {"least_change": 20, "threshold": 10}, "slower"),
        ([*QUIET, 130], 131, {}, "unchanged"),
        ([*QUIET, 130], 100, {}, "unchanged"),
        ([*QUIET, 130], 160, {}, "slower"),
        ([*QUIET, 50, 50], 100, {}, "slower"),
        ([*QUIET, 130, 130, 130, 100, 100], 130, {}, "slower"),
        ([*QUIET, 130, 130, 130, 100], 130, {}, "slower"),
        ([*QUIET, 130, 130, 130, 100], 101, {}, "unchanged"),
        ([100, 101, 99, 130, 131, 100], 130, {}, "slower"),
        ([100, 101, 99, 130, 131, *QUIET[:12]], 130, {}, "slower"),
    ],
)
def test_a_time_and_its_rate_get_the_same_verdict(history, value, options, verdict):
    assert judge(history, value, True, **options).verdict == verdict
    assert judge([1 / each for each in history], 1 / value, False, **options).verdict == verdict


def test_a_spike_is_no_step_and_a_new_level_is_one():
    values = [*QUIET, 140, 100, 100, 130, 131, 130, 129]
    assert [at for at in range(len(values)) if step_at(values, at, True)] == [23]


def test_a_slowdown_needs_most_repetitions():
    assert (typical([130, 100], True), typical([130, 100, 131], True)) == (100, 130)


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("git@example.org:acme/kernels.git", "https://example.org/acme/kernels"),
        ("https://ci:secret@example.org/acme/kernels.git", "https://example.org/acme/kernels"),
        ("ssh://git@example.org:2222/acme/kernels/", "https://example.org/acme/kernels"),
        ("/home/me/kernels", ""),
        ("javascript:alert(1)", ""),
    ],
)
def test_a_remote_becomes_a_web_address(remote, address):
    assert web_address(remote) == address


@pytest.mark.corpus
def test_the_rule_on_real_histories(corpus):
    lines = (corpus / "history/windows.jsonl").read_text().splitlines()
    windows = [json.loads(line) for line in lines]

    def alarms(factor):
        worse = [w["new"] * (factor if w["lower_is_better"] else 1 / factor) for w in windows]
        pairs = zip(windows, worse, strict=True)
        return sum(is_regression(w["history"], v, w["lower_is_better"]) for w, v in pairs)

    assert alarms(1) <= 0.01 * len(windows)
    assert alarms(1.10) >= 0.60 * len(windows)
    assert alarms(1.25) >= 0.85 * len(windows)
