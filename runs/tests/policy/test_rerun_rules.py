import csv

import pytest

from runs.policy.noise import Reading
from runs.policy.reruns import hardware_mismatch, outcome, reading_of


@pytest.mark.parametrize(
    ("listed", "samples", "expected"),
    [
        (Reading(100, 99, 101), [100, 200, 201, 202, 203], "inconclusive"),
        (Reading(100), [100, 200, 201, 202, 203], "inconclusive"),
        (Reading(100, 99, 101), [101, 114, 115, 116, 117], "agrees"),
        (Reading(100, 99, 101), [101, 114, 116, 117, 118], "inconclusive"),
        (Reading(100, 99, 101), [102, 105, 106, 107, 108], "disagrees"),
        (Reading(100), [99, 109, 110, 111, 112], "inconclusive"),
        (Reading(100), [105], "agrees"),
        (Reading(100), [94], "disagrees"),
    ],
)
def test_when_a_rerun_agrees(listed, samples, expected):
    assert outcome(listed, reading_of(samples), True, 0.01) == expected


@pytest.mark.parametrize(
    ("listed", "found", "expected"),
    [
        ("AMD Instinct MI350X", "AMD Instinct MI350 OAM", ""),
        ("MI100", "Arcturus GL-XL [AMD Instinct MI100]", ""),
        ("NVIDIA B200 SXM", "NVIDIA B200", ""),
        ("NVIDIA B200", "B200 SXM", ""),
        ("AMD Instinct MI250", "AMD Instinct MI250X / MI250", ""),
        ("AMD Instinct MI250X", "Aldebaran/MI200 [Instinct MI250X/MI250]", ""),
        ("AMD Instinct MI250", "AMD Instinct MI250X", "hardware"),
        ("NVIDIA H100", "NVIDIA H100 80GB HBM3", "hardware variant"),
        ("NVIDIA H100 PCIe", "NVIDIA H100 80GB HBM3", "hardware"),
        ("NVIDIA H100", "NVIDIA B200", "hardware"),
        ("NVIDIA B200", "NVIDIA GB200", "hardware"),
        ("AMD Instinct MI300X", "AMD Radeon Graphics", "hardware name"),
        ("AMD Instinct MI300X", "AMD EPYC 9654 96-Core Processor", "hardware"),
        ("NVIDIA B200", "AMD Radeon Graphics", "hardware"),
    ],
)
def test_which_names_are_one_device(listed, found, expected):
    assert hardware_mismatch(listed, found) == expected


@pytest.mark.corpus
def test_every_driver_name_matches_its_device_and_no_other(corpus):
    with (corpus / "devices.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if "variant open" not in row["device"]]
    for row in rows:
        for name in filter(None, row["driver_names"].split("|")):
            same = {each["device"] for each in rows if not hardware_mismatch(each["device"], name)}
            assert same == {row["device"], *["AMD Instinct MI250"] * ("/" in name)}, name
