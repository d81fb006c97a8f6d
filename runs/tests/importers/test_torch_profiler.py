import re

import pytest

from runs.tests.importers.printed_files import CASES
from runs.tests.importers.tool_files import read

TABLE = (CASES / "torch-profiler.txt").read_text()
SETUP = {"gpu": "B200", "observed_at": "2026-08-01"}
HOST = ("Self CPU %", "Self CPU", "CPU total %", "CPU total", "CPU time avg")
DEVICE = ("Self CUDA", "Self CUDA %", "CUDA total", "CUDA time avg")


def table(*rows, headings=(*HOST, *DEVICE, "# of Calls")):
    """As PyTorch prints it: a heading or cell that is wider than its rule shifts the rest."""

    def line(name, *cells):
        return f"{name:>55}  " + "".join(f"{cell:>12}  " for cell in cells) + "\n"

    rule = line("-" * 55, *["-" * 12] * len(headings))
    body = "".join(line(*cells) for cells in rows)
    return f"{rule}{line('Name', *headings)}{rule}{body}{rule}Self CPU time total: 1.000ms\n"


def row(name, mean, *last_cells, host="0.000us"):
    return (
        name,
        "0.00%",
        host,
        "0.00%",
        host,
        host,
        "9.000s",
        "5.00%",
        "9.000s",
        mean,
        *last_cells,
    )


def names(result):
    return [run.manifest.title.partition(" · ")[0] for run in result.runs]


def test_each_row_with_device_time_is_a_run_of_its_mean():
    result = read(TABLE, facts=SETUP)
    assert (result.formats, names(result)) == ({"torch-profiler"}, ["aten::gelu", "aten::mul"])
    assert [(p.value, p.sample_count) for p in result.primaries] == [(250_000, 2), (150_000, 2)]
    assert (len(result.groups), result.skipped) == (2, {"row with no device time": 1})


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace("CUDA", "XPU"),
        TABLE.replace("CUDA", "device"),
        TABLE.replace("# of Calls", "Number of Calls").replace("Self CPU %", "Self CPU total %"),
        f"Results, 50% done\n\n```\n{TABLE}```\nThat is 12% faster.\n",
        TABLE + TABLE,
        re.sub(" +", " ", TABLE),
        re.sub(" {2,}", ",", TABLE).replace("\n,", "\n"),
        re.sub(" {2,}", " | ", TABLE),
        "".join(f"[rank0] 10:00:0{n}: {line}\n" for n, line in enumerate(TABLE.splitlines())),
    ],
)
def test_other_devices_versions_and_pastings_give_the_same_runs(text):
    assert read(text).digests == read(TABLE).digests


def test_each_time_has_its_own_unit_and_memory_columns_shift_nothing():
    headings = (
        *HOST,
        *DEVICE,
        "CPU Mem",
        "Self CPU Mem",
        "CUDA Mem",
        "Self CUDA Mem",
        "# of Calls",
    )
    memory = ("0 b", "-4 B", "1.50 Mb", "2.00 GB")
    rows = (row("void a<4, 2>(float*, int)", "1.250ms", *memory, 7), row("b", "2.000s", *memory, 1))
    result = read(table(*rows, headings=headings))
    assert [(p.value, p.sample_count) for p in result.primaries] == [(1_250_000, 7), (2e9, 1)]
    assert names(result) == ["a<4, 2>", "b"]


def test_alternatives_meet_only_on_equal_input_shapes_and_no_source_path_is_published():
    headings = (*HOST, *DEVICE, "# of Calls", "Input Shapes", "Source Location")
    small, large, path = "[[8, 64], []]", "[[8, 4096], []]", "/home/someone/a.py(3): run"
    rows = [row("a", "1.000us", 1, small, path), ("", *[""] * 11, path)]
    rows += [row("a", "9.000us", 1, large, path), row("b", "2.000us", 1, small, path)]
    facts = SETUP | {"operation": "scale", "alternatives": "yes"}
    result = read(table(*rows, headings=headings), facts=facts)
    workloads = [run.manifest.spec["workloadDigest"] for run in result.runs]
    assert workloads[0] == workloads[2] != workloads[1]
    assert result.warnings == []
    assert "someone" not in str((result.specs, [run.manifest.metadata for run in result.runs]))


def test_cut_names_that_are_alike_never_rank_together():
    name = "void at::native::vectorized_elementwise_kernel<4, at..."
    result = read(table(row(name, "1.000us", 1), row(name, "2.000us", 1)), facts=SETUP)
    assert (result.values, len(result.groups)) == ([1000, 2000], 2)
    assert "max_name_column_width" in result.warnings[0]


def test_copies_calls_steps_and_an_annotations_second_row_are_skipped():
    rows = [row("ProfilerStep*", "9.000us", 1), row("Memcpy HtoD (Pinned -> Device)", "1.000us", 1)]
    rows += [row("cudaLaunchKernel", "1.000us", 1, host="1.000us")]
    rows += [row("my block", "8.000us", 1), row("my block", "5.000us", 1, host="1.000us")]
    result = read(table(*rows))
    assert (names(result), result.values) == (["my block"], [5000])
    assert sum(result.skipped.values()) == 4


def test_a_readmes_own_table_is_not_dropped_in_silence():
    readme = f"| kernel | time (ms) |\n|---|---|\n| a | 1.5 |\n\n```\n{TABLE}```\n"
    assert any("other tables were left out" in warning for warning in read(readme).warnings)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (
            table(("aten::mm", "1%", "1us", "1%", "1us", "1us", 1), headings=(*HOST, "# of Calls")),
            "ProfilerActivity.CUDA",
        ),
        (TABLE[: TABLE.index("150.000us")], ":5: has 8 figures, but its header has 10"),
        (TABLE.replace("250.000us", "250.000"), ":4: CUDA time avg: must be a time with its unit"),
    ],
)
def test_what_cannot_be_read_says_why(text, why):
    assert why in read(text).errors[0]
