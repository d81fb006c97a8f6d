"""Headings on two rows, rows that label others, and CSV in a README."""

import io

import openpyxl
import pytest

from runs.tests.tables.reading import read_table

TIMES = "impl,N,ms\nfoo,8,1.5\nbar,8,2.5\n"
RATES = "impl,N,time_ms,tflops\nfoo,8,1.5,30\nbar,8,2.5,20\n"
DTYPES = "impl,dtype,N,ms\nfoo,fp16,8,1.5\nbar,fp16,8,2.5\nfoo,fp32,8,3.5\nbar,fp32,8,4.5\n"
SIZES = DTYPES.replace("dtype", "size").replace("fp", "")
DEVICES = DTYPES.replace("dtype", "gpu").replace("fp16", "A100").replace("fp32", "B200")


def workbook():
    book = openpyxl.Workbook()
    for row in (["N", "FP16", None, "FP32"], [None, *["foo", "bar"] * 2], [8, 1.5, 2.5, 3.5, 4.5]):
        book.active.append(row)
    for cells in ("A1:A2", "B1:C1", "D1:E1"):
        book.active.merge_cells(cells)
    book.save(out := io.BytesIO())
    return out.getvalue()


# Each beside the plain table that says the same.
ALIKE = {
    "units below": ("impl,N,time\n,-,[us]\nfoo,8,1500\nbar,8,2500\n", TIMES),
    "units below names": ("N,foo,bar\n,us,s\n8,1500,0.0025\n", TIMES),
    "units above": (",us,us\nN,foo,bar\n8,1500.0,2500.0\n", TIMES),
    "names above measures": (
        ",foo,,bar,\nN,time_ms,tflops,time_ms,tflops\n8,1.5,30,2.5,20\n",
        RATES,
    ),
    "measures above names": ("Case,time_ms,,tflops,\nN,foo,bar,foo,bar\n8,1.5,2.5,30,20\n", RATES),
    "Markdown": ("|N|foo||bar||\n|-|-|-|-|-|\n||ms|tflops|ms|tflops|\n|8|1.5|30|2.5|20|\n", RATES),
    "dtypes above names": (",fp16,fp16,fp32,fp32\nN,foo,bar,foo,bar\n8,1.5,2.5,3.5,4.5\n", DTYPES),
    "sizes above names": (",16,,32,\nN,foo,bar,foo,bar\n8,1.5,2.5,3.5,4.5\n", SIZES),
    "devices above other names": (
        ",A100,,B200,\nN,foo,bar,baz,qux\n8,1.5,2.5,3.5,4.5\n",
        DEVICES.replace("foo,B", "baz,B").replace("bar,B", "qux,B"),
    ),
    "merged cells": (workbook(), DTYPES),
    "rows of dtypes": ("N,foo,bar\nFP16,,\n8,1.5,2.5\nFP32,,\n8,3.5,4.5\n", DTYPES),
    "rows of devices": ("N,foo_ms,bar_ms\nA100,,\n8,1.5,2.5\nB200,,\n8,3.5,4.5\n", DEVICES),
    "a code fence": (
        f"# Results\n\n```py\nf(a, b)\ng(1, 2.5)\n```\n\n```csv\n{TIMES}```\nBye\n",
        TIMES,
    ),
}


def read(content):
    return read_table(content, operation="gemm", unit="ms")


@pytest.mark.parametrize("name", ALIKE)
def test_it_gives_the_runs_of_the_plain_table(name):
    stacked, plain = (set(read(content).digests) for content in ALIKE[name])
    assert stacked == plain


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("N,foo_ms,bar_ms\nCausal,,\n8,1,2\nFull,,\n8,2,3\n", "input:2: seems to label the rows"),
        (",causal,,full,\nN,foo,bar,foo,bar\n8,1.5,2.5,3.5,4.5\n", "heads two columns"),
    ],
)
def test_labels_that_it_cannot_place_are_refused(text, error):
    result = read(text)
    assert result.runs == []
    assert error in result.errors[0]


def test_a_case_without_results_labels_nothing():
    rest = "bf16,1.5,2.5\nfp32,3.5,4.5\n"
    assert read(f"dtype,foo,bar\nfp16,,\n{rest}").digests == read(f"dtype,foo,bar\n{rest}").digests


@pytest.mark.parametrize(
    "table", ["impl,ms\nfoo,1\n{}bar,x\n", "{}|impl|ms|\n|-|-|\n|bar|x|\n|foo|1|\n"]
)
def test_empty_lines_keep_their_numbers(table):
    assert read(table.format("\n" * 100)).errors[0].startswith("input:103: ms: must be a number")
