import csv

import pytest

from runs.models import Run
from runs.policy.gpus import peaks_of

pytestmark = [pytest.mark.django_db, pytest.mark.corpus]


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_exactly_the_expected_runs_have_a_floor(corpus):
    expected = {row["run"]: row for row in rows_of(corpus / "catalog" / "floors.csv")}
    runs = Run.objects.select_related("group")
    floors = {run.hex[:16]: run.limit.floor for run in runs if run.limit}
    assert floors.keys() == expected.keys()
    for run, row in expected.items():
        floor = floors[run]
        assert (floor.bytes, floor.flops) == (int(row["bytes"]), int(row["flops"] or 0)), run
        assert (floor.bound_by, floor.tight) == (row["binds"], True), run
        assert floor.nanoseconds == pytest.approx(float(row["floor_ns"]), abs=0.0051), run
    assert not Run.objects.filter(held=True).exists()


def test_every_drivers_name_finds_its_devices_figures(corpus):
    for row in rows_of(corpus / "devices.csv"):
        for name in filter(None, row["driver_names"].split("|")) if row["bandwidth_gb_s"] else ():
            peaks = peaks_of(name)
            assert peaks.bandwidth == round(float(row["bandwidth_gb_s"])), name
            assert peaks.tflops["fp16"] == (float(row["fp16_bf16"] or 0) or None), name
