"""Markdown, printed tables and workbooks, and the bounds of reading."""

import gzip
import io
import json
import tracemalloc
import zipfile
from datetime import date

import openpyxl
import pytest
from openpyxl.styles import Font

from runs.importers.options import ReadOptions
from runs.importers.reading import read_bundle
from runs.manifests.limits import MIB, Limits
from runs.tests.importers.tool_files import google, read, read_inputs
from runs.tests.tables.reading import WHERE_AND_WHEN, groups_of, read_table

CSV = "Kernel,N,Time (ms),Std (%),date\nnaive,8,1.5,2.05,2026-03-01\ntiled,8,0.5,1,2026-03-01\n"
README = """[![CI](badge.svg)](ci)

# Benchmark Results

| Requirement | Version |
|---|---|
| CUDA | 12.1 |

| Kernel | N | Time (ms) | Std (%) | date |
|:--|--:|--:|--:|--|
| [naive](naive.cu) | 8 | 1.5 | 2.05 | 2026-03-01 |
| `tiled` | 8 | **0.5** | 1 | 2026-03-01 |
"""
PRINTF = """Running on device 0
Kernel    N    Time (ms)   Std (%)   date
-----------------------------------------------
naive     8    1.50        2.05      2026-03-01
tiled     8    0.50        1.00      2026-03-01
"""


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Our results"])
    book.active.append(["Kernel", "N", "Time (ms)", "Std", "date"])
    for row in (["naive", 8, 1.5, 0.0205], ["tiled", 8, 0.5, 0.01]):
        book.active.append([*row, date(2026, 3, 1)])
        book.active.cell(book.active.max_row, 4).number_format = "0.00%"
    book.create_sheet("Notes").append(["Measured", "by hand"])
    book.save(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("content", [README, PRINTF, workbook()], ids=["readme", "printf", "xlsx"])
def test_one_table_gives_the_same_runs_in_any_file(content):
    assert read_table(content, operation="mm").digests == read_table(CSV, operation="mm").digests


def struck_workbook(*addresses):
    book = openpyxl.Workbook()
    for row in (["N", "Kernel", "Time (ms)"], [8, "old", 0.1], [8, "a", 1.0], [8, "b", 2.0]):
        book.active.append(row)
    for address in addresses:
        book.active[address].font = Font(strike=True)
    book.save(out := io.BytesIO())
    return out.getvalue()


def struck_readme(row):
    return f"| N | Kernel | Time (ms) |\n|-|-|-|\n{row}\n| 8 | a | 1.0 |\n| 8 | b | 2.0 |\n"


STRUCK_ROWS = {
    "name": struck_readme("| 8 | ~~old~~ | 0.1 |"),
    "whole row": struck_readme("| ~~8~~ | ~~old~~ | ~~0.1~~ |"),
    "html": struck_readme("| 8 | <del>old</del> | 0.1 |"),
    "xlsx name": struck_workbook("B2"),
    "xlsx whole row": struck_workbook("A2", "B2", "C2"),
}


@pytest.mark.parametrize("content", STRUCK_ROWS.values(), ids=STRUCK_ROWS)
def test_a_struck_out_row_is_skipped(content):
    assert groups_of(read_table(content, operation="mm")) == [{"a": 1e6, "b": 2e6}]


@pytest.mark.parametrize(
    "content", [struck_readme("| 8 | old | ~~0.1~~ |"), struck_workbook("C2")], ids=["md", "xlsx"]
)
def test_a_struck_out_value_is_refused(content):
    (error,) = read_table(content, operation="mm").errors
    assert "must be a number (found '~~0.1~~')" in error


def test_tritons_printed_table_gives_the_runs_of_its_csv():
    printed = (
        "attention:\n"
        "     N_CTX  Triton [FP16]  Hugging Face\n"
        "0   1024.0     112.345678     98.123456\n"
        "1  16384.0     160.000000           NaN\n"
    )
    saved = "N_CTX,Triton [FP16],Hugging Face\n1024.0,112.345678,98.123456\n16384.0,160.0,nan\n"
    as_saved = read_table(saved, unit="TFLOPS", operation="attention")
    assert read_table(printed, unit="TFLOPS").digests == as_saved.digests


def test_torchs_implementations_may_be_its_rows():
    printed = (
        "[------------ dot ------------]\n"
        "           |  [1, 1]  |  [8, 8]\n"
        "1 threads: --------------------\n"
        "      mul  |    5.9   |    42.0\n"
        "      bmm  |    6.4   |   211.1 (! 25%)\n"
        "\nTimes are in microseconds (us).\n"
    )
    groups = [{"mul": 5900, "bmm": 6400}, {"mul": 42_000, "bmm": 211_100}]
    assert groups_of(read_table(printed)) == groups


def test_the_tables_of_a_readme_are_not_repetitions_of_each_other():
    section = "## {}\n\n| N | a (us) | b (us) |\n|-|-|-|\n| 8 | {} | 9 |\n\n"
    text = section.format("Causal", 1) + section.format("Full", 2)
    groups = groups_of(read_table(text, operation="attention"))
    assert groups == [{"a": 1000, "b": 9000}, {"a": 2000, "b": 9000}]


def test_a_readme_in_a_folder_is_passed_over(tmp_path):
    (tmp_path / "README.md").write_text(README)
    (tmp_path / "results.xlsx").write_bytes(workbook())
    result = read_inputs([tmp_path], WHERE_AND_WHEN | {"operation": "mm"})
    assert (len(result.digests), result.skipped["file in no known format"]) == (2, 1)


def test_a_workbook_may_be_damaged_or_too_large():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<")
        archive.writestr("xl/workbook.xml", " " * MIB)
    assert "is a damaged workbook" in read(out.getvalue()).errors[0]
    assert "expands past" in read(out.getvalue(), limits=Limits(free_expansion_bytes=1)).errors[0]


def test_empty_lines_take_no_memory():
    packed = gzip.compress(b"operation,impl,value\na,b,1\n" + b"\n" * 100_000)
    read(b"operation,impl,value\na,b,1\n")  # Fills the caches.
    tracemalloc.start()
    try:
        assert len(read(packed).digests) == 1
        assert tracemalloc.get_traced_memory()[1] < 8 * MIB
    finally:
        tracemalloc.stop()


class Late(Exception):
    pass


@pytest.mark.parametrize(
    "content",
    [
        "operation,impl,value\n" + "\n" * 3000,
        "operation,impl,value\n" + "a,b,x\n" * 250,
        json.dumps(google(*({"name": f"b/{n}", "run_name": f"b/{n}"} for n in range(400)))),
    ],
    ids=["empty lines", "wrong rows", "whole JSON"],
)
def test_a_deadline_is_checked_while_one_file_is_read(tmp_path, content):
    calls = []

    def progress(*state):
        calls.append(state)
        if len(calls) == 5:
            raise Late

    (path := tmp_path / "results").write_text(content)
    options = ReadOptions(facts=WHERE_AND_WHEN | {"unit": "ms"})
    with pytest.raises(Late), read_bundle([path], options, progress):
        pass


@pytest.mark.parametrize("content", [README, PRINTF], ids=["readme", "printf"])
def test_rows_below_a_gap_are_not_lost(content):
    *above, last = content.splitlines(keepends=True)
    spaced = read_table("".join([*above, "\n", last, "\nDone.\n"]), operation="mm")
    assert groups_of(spaced) == [{"naive": 1_500_000, "tiled": 500_000}]
    logged = read_table("".join([*above, "Clocks are not locked\n", last]), operation="mm")
    assert logged.errors[0].startswith(f"input:{len(above) + 1}: has 1 of the header's 5 cells")


def test_a_readmes_tables_ran_on_the_gpu_that_they_stand_under():
    headings = ["## A100\n### fp16", "### bf16", "## Results on RTX 4090"]
    table = "{}\n\n| N | a (us) | b (us) |\n|-|-|-|\n| 8 | 1 | 9 |\n\n"
    result = read_table("".join(map(table.format, headings)), operation="mm", gpu="")
    assert groups_of(result) == [{"a": 1000, "b": 9000}] * 3
    places = (result.specs[run.manifest.spec["environmentDigest"]] for run in result.runs[::2])
    products = [place["hardware"]["product"] for place in places]
    assert products == ["NVIDIA A100", "NVIDIA A100", "NVIDIA GeForce RTX 4090"]


@pytest.mark.parametrize(
    ("above", "conflicts"),
    [
        ("## B200 vs A100", True),
        ("## RTX 3060", True),
        ("## H100 PCIe", True),
        ("# On an A100\n## Speed", True),
        ("## Softmax", True),
        ("## H100", False),
        ("## SGEMM on an NVIDIA H100 SXM", False),
        ("## A100\n## Speed", False),
    ],
)
def test_a_heading_that_names_another_gpu_or_operation_is_a_question(above, conflicts):
    text = f"{above}\n\n| N | a (us) | b (us) |\n|-|-|-|\n| 8 | 1 | 9 |\n"
    result = read_table(text, operation="matmul")
    assert ["was given as" in error for error in result.errors] == [True] * conflicts
    assert (len(result.runs), result.guesses) == (0 if conflicts else 2, [])


def test_flat_json_records_give_the_runs_of_their_csv():
    records = [
        {"Kernel": "naive", "N": 8, "Time (ms)": 1.5, "Std (%)": 2.05, "date": "2026-03-01"},
        {
            "date": "2026-03-01",
            "Kernel": "tiled",
            "N": 8,
            "Time (ms)": 0.5,
            "Std (%)": 1,
            "x": None,
        },
    ]
    for content in (json.dumps(records), "\n".join(map(json.dumps, records))):
        assert (
            read_table(content, operation="mm").digests == read_table(CSV, operation="mm").digests
        )
    nested = json.dumps([records[0]] * 30 + [{"Kernel": {"name": "x"}}])
    assert (
        read_table(nested, operation="mm").errors[0].endswith("flat record, to be a row of a table")
    )


@pytest.mark.parametrize(
    "text",
    [
        "  kernel  n  time_ms\n0  naive  8      1.5\n1  tiled  8      0.5\n",
        "kernel  n  time_ms\n naive 8      1.5\n tiled 8      0.5\n",
        "kernel n time_ms\nnaive 8 1.5\ntiled 8 0.5\n",
    ],
    ids=["frame", "frame without index", "print"],
)
def test_a_printed_table_may_have_single_spaces_or_row_numbers(text):
    assert groups_of(read_table(text, operation="mm")) == [{"naive": 1_500_000, "tiled": 500_000}]
