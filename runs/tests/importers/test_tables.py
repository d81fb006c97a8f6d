import csv
import io
import re

import pytest

from runs.importers.results.dates import instant
from runs.importers.results.nodes import Node
from runs.manifests.problems import InvalidInput, Where
from runs.policy.gpus import identify
from runs.tests.importers.tool_files import CSV_FILES, CUTLASS, FACTS, LIGER, TABLE, TRITON, read


def resaved(text, separator=",", cell=str, heading=str, **options):
    header, *rows = csv.reader(io.StringIO(text))
    writer = csv.writer(out := io.StringIO(), delimiter=separator, **options)
    writer.writerows([map(heading, header), *(map(cell, row) for row in rows)])
    return out.getvalue()


def decimal_comma(cell):
    return cell.replace(".", ",") if re.fullmatch(r"\d+\.\d+", cell) else cell


def dates(pattern):
    return lambda text: re.sub(r"(\d{4})-(\d\d)-(\d\d)", pattern, text)


SAVED_AS = {
    "semicolons and decimal commas": lambda text: resaved(text, ";", decimal_comma),
    "quoted decimal commas": lambda text: resaved(text, ",", decimal_comma),
    "utf-16 with tabs": lambda text: resaved(text, "\t").encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "byte-order mark, all quoted": lambda text: "\ufeff" + resaved(text, quoting=csv.QUOTE_ALL),
    "old mac lines": lambda text: text.replace("\n", "\r"),
    "title and empty rows": lambda text: "Our results,,\n\n" + text.replace("\n", "\n,,\n"),
    "separator hint": lambda text: "sep=;\n" + resaved(text, ";"),
    "empty columns": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    "appended": lambda text: text + text.splitlines()[0],
    "day first": dates(r"\3.\2.\1"),
    "month first": dates(r"\2/\3/\1"),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", CSV_FILES)
def test_a_file_as_people_save_it_gives_the_same_runs(name, saved_as):
    assert read(SAVED_AS[saved_as](CSV_FILES[name])).digests == read(CSV_FILES[name]).digests


@pytest.mark.parametrize("text", [LIGER, CUTLASS, TABLE])
def test_the_case_and_spacing_of_headings_do_not_matter(text):
    shouted = resaved(text, heading=lambda word: f" {word.upper().replace('_', ' ')} ")
    assert read(shouted).digests == read(text).digests


@pytest.mark.parametrize(
    ("row", "error"),
    [
        ("a;b;1,234;2026-03-01", "input:2: value: is ambiguous"),
        ("a;b;1.5;03/04/2026", "input:2: date: is an ambiguous date"),
        ("a;b;0;2026-03-01", "input:2: value: must be above zero"),
        ("a;b;-1;2026-03-01", "input:2: value: must be above zero"),
        ("a;b;;2026-03-01", "input:2: value: is required"),
        ("a;b;fast;2026-03-01", "input:2: value: must be a number"),
        ("a;b;1;5;2026-03-01", "input:2: has more cells"),
    ],
)
def test_a_cell_that_cannot_be_read_is_named(row, error):
    [found] = read(f"operation;implementation;value;date\n{row}\n").errors
    assert found.startswith(error)


def test_other_columns_never_turn_a_fraction_into_thousands():
    shaped = read('operation,impl,shape,value\na,b,"1024,768",1.125\n')
    assert shaped.values == [1_125_000]
    versioned = read("operation;impl;cuda;value\na;b;12.4;1,125\n")
    assert "is ambiguous" in versioned.errors[0]


def test_a_size_may_be_grouped_and_a_pair_stays_a_pair():
    result = read('operation,impl,n,value\na,b,"4,096",0.5\n')
    assert result.part("workload")["axes"] == {"n": 4096}
    assert (
        "shape=1024x768" in read('op,impl,shape,value\na,b,"1024,768",0.5\n').runs[0].manifest.title
    )


def test_an_open_quote_does_not_swallow_rows():
    text = 'operation,impl,value,notes\na,b,1,"oops\na,c,2,\n'
    assert read(text).errors == ["input:2: opens a quote that is never closed"]


def test_grouped_thousands_and_a_unit_in_the_heading():
    text = 'Operation,Implementation,Axes,Time (µs)\na,b,"m=2, n=3","1,234"\na,c,m=2 n=3,0.5\n'
    result = read(text)
    assert (result.values, len(result.groups)) == ([1_234_000, 500], 1)


def test_rows_go_by_the_device_that_they_report():
    names = ("H100 SXM", "NVIDIA_H100_80GB_HBM3", "H100 NVL", "H200")
    rows = "".join(f"a,k{index},5,{name}\n" for index, name in enumerate(names))
    result = read("operation,impl,value,gpu\n" + rows, facts=FACTS | {"gpu": "H100"})
    assert len(result.groups) == 3
    assert (identify("Acme X9").vendor, identify("Acme X9").product) == ("unknown", "Acme X9")


@pytest.mark.django_db
def test_the_template_imports_once_it_is_filled_in(client):
    template = client.get("/formats/results-table.csv").content.decode()
    assert read(template).skipped == {"comment row": 1}
    assert read(template.replace("# rmsnorm", "rmsnorm"), facts={}).values == [41_500]


def test_liger_memory_is_its_own_metric_and_its_version_is_only_ligers():
    result = read(LIGER)
    assert [(p.metric, p.unit, p.value) for p in result.primaries] == [
        ("latency", "ns", 250_000),
        ("peak_memory", "mib", 1.125),
    ]
    revisions = [result.part("implementation", index)["projectRevision"] for index in (0, 1)]
    assert revisions == [{"version": "0.8.0"}, {}]


def test_cutlass_unverified_rows_do_not_rank_with_verified_ones():
    result = read(CUTLASS)
    assert result.values == [12_500, 11_500, None]
    comparators = [result.part("workload", n)["correctness"]["comparator"] for n in range(3)]
    assert comparators == ["cutlass_verification", "none", "cutlass_verification"]
    assert result.skipped == {"row that is not_supported": 1}


def test_triton_asks_for_what_it_lacks():
    errors = " ".join(read(TRITON, facts={}).errors)
    assert re.findall(r"--fact (\w+)=", errors) == ["gpu", "observed_at", "unit"]
    two_axes = "M,Q,Triton\n8.0,16.0,0.5\n"
    given = read(two_axes, facts=FACTS | {"axes": "M, Q"})
    assert given.part("workload")["axes"] == {"m": 8, "q": 16}


@pytest.mark.parametrize(
    ("label", "unit"),
    [
        ("GB/s", "gb_s"),
        ("Bandwidth (GB/s)", "gb_s"),
        ("TFLOP/s (larger is better)", "tflops"),
        ("Achieved TFLOPS, higher is better", "tflops"),
        ("Forward and backward GB/s", "gb_s"),
    ],
)
def test_triton_takes_the_unit_from_newer_headings(label, unit):
    result = read(f'M,N,"Triton ({label})","Torch ({label})"\n8.0,16.0,700.5,20.5\n')
    assert [(p.unit, p.value) for p in result.primaries] == [(unit, 700.5), (unit, 20.5)]
    assert result.part("implementation")["callable"]["symbol"] == "Triton"


def test_a_csv_is_tritons_by_its_shape_only_if_someone_says_so():
    assert "Triton's perf_report" in read(TRITON).guesses[0]
    said = read(TRITON, format="triton")
    assert (said.guesses, said.digests) == ([], read(TRITON).digests)
    assert read(TRITON, format="table", facts=FACTS | {"operation": "x"}).formats == {"table"}


@pytest.mark.parametrize("text", ["name,age\nx,3\n", '{"benchmarks": []}', "Dear reader, hello."])
def test_an_unrecognised_file_gets_the_list_of_formats(text):
    [error] = read(text).errors
    assert all(name in error for name in CSV_FILES)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-21T15:30:00Z",
        "2026-03-21 17:30:00+02:00",
        "2026/03/21-15:30:00",
        "2026-03-21 15:30 UTC",
        "3/21/26 3:30 PM",
        "21.03.2026 15:30",
        "21-Mar-2026 15:30:00",
        "March 21, 2026, 15:30",
        "Sat Mar 21 15:30:00 2026",
    ],
)
def test_spellings_of_one_moment(text):
    assert instant(Node(text, Where("input"))) == "2026-03-21T15:30:00.000Z"


@pytest.mark.parametrize("text", ["46102", "2026-02-30", "today", "2026-03-21 15:30 PST"])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(InvalidInput, match="must be a date"):
        instant(Node(text, Where("input")))
