import json
import random

import pytest

from runs.policy.regressions import is_regression, judge, typical
from runs.policy.renames import NamedCase, alike_cases
from runs.policy.series import web_address
from runs.policy.steps import AHEAD, BEHIND, moves_in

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
        ([*QUIET, 130], 100, {}, "faster"),
        ([*QUIET, 50], 80, {}, "slower"),
        ([*QUIET, 50], 100, {}, "slower"),
        ([*QUIET, 70], 85, {}, "slower"),
        ([*QUIET, 70], 100, {}, "unchanged"),
        ([*QUIET, 70, 70], 100, {}, "slower"),
        ([20, 10], 16, {}, "slower"),
        ([100 * 0.98**n for n in range(20)], 80, {}, "slower"),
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


def moves(values, lower_is_better=True):
    found = moves_in(values, range(len(values)), lower_is_better)
    return sorted((move.first, move.last, move.is_worse, move.is_drift) for move in found)


def rising(percent, count):
    return [100 * (1 + percent / 100) ** number for number in range(count)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*QUIET, 140, 100, 100, 130, 131, 130, 129], [(22, 23, True, False)]),
        ([*QUIET, 70, 100, 100], []),
        ([*QUIET, 163, 155, 160], [(19, 20, True, False)]),
        ([*QUIET, 200, 200, 130, 130], [(19, 20, True, False), (21, 22, False, False)]),
        (rising(4, 12), [(0, 11, True, True)]),
        (rising(-2, 24), [(0, 23, False, True)]),
        (rising(2, 70), [(30, 69, True, True)]),
        ([100] * 10 + rising(2, 25) + rising(2, 25)[-1:] * 20, [(10, 34, True, True)]),
        ([*rising(2, 12), 122, *rising(2, 24)[13:]], [(0, 23, True, True)]),
        (rising(0.2, 30), []),
        (NOISY * 3, []),
    ],
)
def test_steps_and_drifts_of_a_time_and_of_its_rate(values, expected):
    assert moves(values) == expected
    assert moves([1 / each for each in values], lower_is_better=False) == expected


@pytest.mark.parametrize("seed", range(20))
def test_a_move_depends_only_on_the_results_within_its_reach(seed):
    chance, level, slope, values = random.Random(seed), 100, 1, []
    for _ in range(200):
        slope = chance.choice([1, 1.01, 0.98, 1.03]) if chance.random() < 0.04 else slope
        level *= slope * (chance.uniform(0.6, 1.6) if chance.random() < 0.03 else 1)
        stray = chance.uniform(0.6, 2) if chance.random() < 0.05 else 1
        values.append(level * stray * chance.uniform(0.99, 1.01))
    seen_in_parts = []
    for at in range(len(values)):
        first = max(at - BEHIND, 0)
        ending = range(at - first, at - first + 1)
        for move in moves_in(values[first : at + AHEAD + 1], ending, True):
            seen_in_parts.append((move.first + first, at, move.is_worse, move.is_drift))
    assert sorted(seen_in_parts) == moves(values) != []
    assert len({last for _, last, *_ in seen_in_parts}) == len(seen_in_parts)


def cases(*kernels, sizes=(1, 2)):
    named = [(*kernel.split("/"), f"n={size}") for kernel in kernels for size in sizes]
    return {name: NamedCase(*name, setting=()) for name in named}


@pytest.mark.parametrize(
    ("gone", "new", "expected"),
    [
        (cases("RMS norm/a"), cases("rmsnorm/a", "rmsnorm2/a"), {"rmsnorm": "RMS norm"}),
        (cases("rope/a", "gelu/a"), cases("rope_v2/a"), {"rope_v2": "rope"}),
        (cases("rope/liger"), cases("rope/liger_triton"), {"rope": "rope"}),
        (cases("rope/a"), cases("gelu/a"), {}),
        (cases("rope/liger"), cases("rope/torch"), {}),
        (cases("rope/a"), cases("rope/a", sizes=[3]), {}),
        (cases("rope (pass=forward)/a"), cases("rope (pass=backward)/a"), {}),
    ],
)
def test_which_cases_are_alike(gone, new, expected):
    pairs = alike_cases(gone, new)
    assert {now[0]: was[0] for now, was in pairs.items()} == expected
    assert all(now[2] == was[2] for now, was in pairs.items())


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
    assert alarms(1.05) >= 0.115 * len(windows)
    assert alarms(1.10) >= 0.665 * len(windows)
    assert alarms(1.25) >= 0.9175 * len(windows)
