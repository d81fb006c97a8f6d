"""Tables with known right readings, through the command."""

import io
import json
from contextlib import suppress

import pytest
from django.core.management import CommandError, call_command

from runs.models import ComparisonGroup, Project, Run
from runs.tests.tables.reading import EXPECTED, SAMPLES, WHERE_AND_WHEN, groups_of, read_table

pytestmark = pytest.mark.django_db
QUESTIONS = {"long-merged-cells.csv": "fill_down", "shape-and-thousands.csv": "is ambiguous"}


def ingest(name, *flags, **facts):
    given = [f"--fact={name}={value}" for name, value in (WHERE_AND_WHEN | facts).items()]
    out = io.StringIO()
    with suppress(CommandError):
        call_command("ingest", str(SAMPLES / name), *given, *flags, stdout=out, stderr=out)
    return out.getvalue()


def ingest_json(name, *flags, **facts):
    return json.loads(ingest(name, "--json", *flags, **facts).splitlines()[-1])


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_a_sample_gives_its_expected_result(case):
    errors = ingest_json(case["file"], **case["facts"])["errors"]
    if case["must"] == "refuse" or case["file"] in QUESTIONS:
        assert case["must"] != "read"
        assert QUESTIONS.get(case["file"], "") in errors[0]["message"]
        assert not Run.objects.exists()
        return
    assert errors == []
    passed = Run.objects.filter(status="passed")
    assert (passed.count(), Run.objects.count()) == (
        case["passed"],
        case["passed"] + case["failed"],
    )
    groups = ComparisonGroup.objects.filter(size__gt=0)
    assert groups.count() == case["groups"]
    rankings = [
        [
            [run.implementation.name.lower(), run.value if run.unit == "ns" else None]
            for run in passed.filter(group=group).order_by("standing__rank")
        ]
        for group in groups
    ]
    assert case["oneGroup"] in rankings
    assert Project.objects.count() == case.get("projects", 1)


def test_the_reading_is_shown_and_can_be_corrected():
    name, path = "long-registers.csv", str(SAMPLES / "long-registers.csv")
    printed = ingest(name, "--dry-run", operation="gemm")
    assert "format: table" in printed
    assert "  value: time_ms\n" in printed
    report = ingest_json(name, "--column=GFLOPS=value", operation="gemm")
    assert report["formats"] == {path: "table"}
    assert {"gflops": "value", "time_ms": "figure"}.items() <= report["columns"][path].items()
    assert set(Run.objects.values_list("unit", flat=True)) == {"tflops"}


@pytest.mark.parametrize(
    ("flag", "error"),
    [("tme_ms=value", "no table has the heading 'tme_ms'"), ("time_ms=best", "The roles are")],
)
def test_a_mistyped_column_publishes_nothing(flag, error):
    report = ingest_json("long-registers.csv", f"--column={flag}", operation="gemm")
    assert error in report["errors"][0]["message"]
    assert not Run.objects.exists()


def test_a_percent_spread_is_a_share_of_the_value():
    result = read_table((SAMPLES / "long-percent-spread.csv").read_text(), operation="scale")
    [deviation] = result.runs[0].manifest.spec["measurements"]
    assert (deviation["statistic"], deviation["value"]) == ("std", 103)


@pytest.mark.corpus
def test_flashinfers_own_table(corpus):
    content = (corpus / "more-results/flashinfer-table/testlist.csv").read_bytes()
    result = read_table(content, unit="ms")
    assert groups_of(result)[0] == {"fa2": 11_616, "cudnn": 20_448, "trtllm-gen": 10_416}
    assert len(result.runs) + sum(result.skipped.values()) == 111
