"""What rows have in common is worked out once, and each row still gets its own answer."""

from unittest import mock

from runs.importers.results import builder
from runs.importers.tabular import finding, subjects
from runs.tests.tables.reading import groups_of, read_table

HEADER = "operation,implementation,m,latency_us,observed_at\n"


def spy_on(module, name):
    return mock.patch.object(module, name, wraps=getattr(module, name))


def test_a_case_is_worked_out_once_for_all_its_implementations():
    rows = [f"gemm,kernel_{n},{m},1.5,2026-01-01\n" for m in (64, 128) for n in range(20)]
    with spy_on(subjects, "_work") as read, spy_on(builder, "split_parameters") as built:
        groups = groups_of(read_table(HEADER + "".join(rows)))
    assert [len(group) for group in groups] == [20, 20]
    assert read.call_count == built.call_count == 2


def test_a_file_whose_tables_all_state_times_is_read_once():
    with spy_on(finding, "printed_sheets") as opened:
        read_table(
            "| kernel | time (ms) |\n|---|---|\n| a | 1.5 |\n| b | 2.5 |\n", operation="gemm"
        )
    # Once to recognise its format, and once for its rows.
    assert opened.call_count == 2


def test_each_row_with_the_same_bad_cell_has_its_own_error():
    result = read_table(
        "operation,implementation,axes,value,unit\n"
        "gemm,a,m=1 m=2,1.5,us\n"
        "gemm,b,m=1 m=2,2.5,us\n"
        "gemm,c,m=1,3.5,furlongs\n"
        "gemm,d,m=1,4.5,furlongs\n"
    )
    assert [error.split(":")[1] for error in result.errors] == ["2", "3", "4", "5"]


def test_a_row_brings_the_parts_that_it_shares_with_a_refused_row():
    result = read_table(HEADER + "gemm,a,64,1.5,2999-01-01\ngemm,a,64,2.5,2026-01-01\n")
    [error], [run] = result.errors, result.runs
    assert "is a date in the future" in error
    for part in ("implementation", "workload", "protocol", "environment"):
        assert run.manifest.spec[f"{part}Digest"] in result.specs


def test_sizes_whose_hashes_are_equal_are_different_cases():
    rows = "softmax,a,-1,1.5,2026-01-01\nsoftmax,a,-2,2.5,2026-01-01\n"
    assert groups_of(read_table(HEADER.replace(",m,", ",dim,") + rows)) == [
        {"a": 1500},
        {"a": 2500},
    ]
