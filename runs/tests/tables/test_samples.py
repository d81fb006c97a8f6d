"""Tables with known right readings, through the command."""

import pytest

from runs.models import ComparisonGroup, Manifest, Project, Run
from runs.tests.importers.printed_files import CASES
from runs.tests.tables.reading import (
    EXPECTED,
    EXPECTED_READINGS,
    READINGS,
    SAMPLES,
    groups_of,
    ingest,
    read_table,
)

pytestmark = pytest.mark.django_db
# What the first message says, and the answer that gives the expected result.
QUESTIONS = {
    "long-merged-cells.csv": ("fill_down=implementation", None),
    "shape-and-thousands.csv": ("is ambiguous", None),
    "blank-device-takes-the-fact.md": ("fill_down=gpu", "--fact=fill_down=gpu"),
    "two-operations-one-fact.md": ("the operation was given as matmul", None),
    "column-option-drops-other-tables.md": (
        "operations or code",
        "--column=Kernel name=implementation",
    ),
    "status-own-words.csv": ("(correct, notes or ignore)", "--column=status=correct"),
    "hosts.csv": ("several hosts", None),
    "big-error.csv": ("--fact tolerance=", None),
    "gpu-heading.md": ("stands under “A100”", None),
    "commented-out.md": ("outside its comments", None),
    "percent-of-reference.md": ("percentages and ratios cannot be ranked", None),
    "no-header.csv": ("missing its header", None),
    "long-short-row.csv": ("4 of the header's 5 cells", None),
    "date-in-the-future.csv": ("in the future", None),
}


def assert_published(case):
    passed = Run.objects.filter(status="passed")
    assert (passed.count(), Run.objects.count() - passed.count()) == (
        case["passed"],
        case["failed"],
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
    assert "oneGroup" not in case or case["oneGroup"] in rankings
    assert "unit" not in case or {run.unit for run in passed} == {case["unit"]}
    assert Project.objects.count() == case.get("projects", 1)
    published = str(list(Manifest.objects.values()))
    assert [word for word in case.get("absent", []) if word in published] == []


@pytest.mark.parametrize("case", EXPECTED + EXPECTED_READINGS, ids=lambda case: case["file"])
def test_a_sample_gives_its_expected_result(case):
    is_certain = case["must"] == "read" and case in EXPECTED_READINGS
    flags = ["--json"] if is_certain else ["--json", "--accept"]
    result = ingest(case["path"], *flags, **case["facts"])
    if case["file"] in QUESTIONS:
        message, answer = QUESTIONS[case["file"]]
        assert case["must"] not in ("read", "accept")
        assert message in result.json["errors"][0]["message"]
        assert (result.status, Run.objects.count()) == (1, 0)
        if not answer:
            return
        result = ingest(case["path"], *flags, answer, **case["facts"])
    assert (result.status, result.json["errors"]) == (0, [])
    assert_published(case)


def test_each_table_takes_its_own_operation_from_an_edited_reading(tmp_path):
    [case] = [case for case in EXPECTED_READINGS if case["file"] == "two-operations-one-fact.md"]
    reading = tmp_path / "reading.toml"
    assert ingest(case["path"], "--save-reading", reading, **case["facts"]).status == 1
    edited = reading.read_text().replace('# operation = ""', 'operation = "conv2d"')
    elementwise = 'skip = false\n[table.columns]\nKernel = "operation"\n"Peak (GB/s)" = "value"'
    reading.write_text(edited.replace("skip = true", elementwise))
    assert ingest(case["path"], "--reading", reading, "--accept").status == 0
    assert_published(case)
    benchmarks = {run.operation.family for run in Run.objects.all()}
    assert benchmarks == {"scale", "clamp", "matmul", "conv2d"}


def test_the_reading_is_shown_and_can_be_corrected():
    path = SAMPLES / "long-registers.csv"
    printed = ingest(path, "--dry-run", operation="gemm").printed
    assert "format: table" in printed
    assert "  value: time_ms\n" in printed
    assert "size=256 · H100 SXM · output checked\n    1. shared  60.0 µs\n    2. plain" in printed
    report = ingest(path, "--json", "--column=GFLOPS=value", operation="gemm").json
    assert (report["formats"], report["proposal"]) == ({str(path): "table"}, None)
    assert {"gflops": "value", "time_ms": "figure"}.items() <= report["columns"][str(path)].items()
    assert set(Run.objects.values_list("unit", flat=True)) == {"tflops"}


@pytest.mark.parametrize(
    ("flag", "error"),
    [("tme_ms=value", "no table has the heading 'tme_ms'"), ("time_ms=best", "The roles are")],
)
def test_a_mistyped_column_publishes_nothing(flag, error):
    result = ingest(SAMPLES / "long-registers.csv", f"--column={flag}", operation="gemm")
    assert error in result.complaints
    assert not Run.objects.exists()


@pytest.mark.parametrize("name", ["torch-profiler.txt", "rocprofv3-summary.txt"])
def test_a_profile_that_was_copied_from_a_page_reads_the_same(name):
    text = (CASES / name).read_text()
    assert read_table(text.replace(" ", "\xa0")).digests == read_table(text).digests != []


def test_a_quoted_percent_sign_does_not_scale():
    content = (READINGS / "percent-in-number-format.xlsx").read_bytes()
    deviation = read_table(content, operation="scale").runs[0].manifest.spec["measurements"][-1]
    assert (deviation["statistic"], deviation["value"]) == ("std", 12_500)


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
