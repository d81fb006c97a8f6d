import pytest

from runs.tests.importers.printed_files import CASES
from runs.tests.importers.tool_files import read, read_inputs

SETUP = {"gpu": "MI300X", "observed_at": "2026-08-01"}
SUMMARY = (CASES / "rocprofv3-summary.txt").read_text()
TOP_KERNELS = (CASES / "rocprof-compute-top.csv").read_text()
ROCPD_CSV = (
    '"Name","Calls","Duration (Nsec)","Average (Nsec)","Percent (Inc)","Min (Nsec)","Max (Nsec)",'
    '"Std_Dev"\n"add_a",100,1200000,12000.0,60.0,11000,13000,400.0\n'
    '"add_b",100,800000,8000.0,40.0,7000,9000,300.0\n'
)
ROCPD_TEXT = """
KERNELS_SUMMARY:
 Name  Calls  DURATION (nsec)  AVERAGE (nsec)  PERCENT (INC)  MIN (nsec)  MAX (nsec)  STD_DEV
add_a    100          1200000    12000.000000           60.0       11000       13000    400.0
add_b    100           800000     8000.000000           40.0        7000        9000    300.0

MARKERS_SUMMARY:
     Name  Calls  DURATION (nsec)  AVERAGE (nsec)  PERCENT (INC)  MIN (nsec)  MAX (nsec)  STD_DEV
main loop      1          5000000       5000000.0          100.0     5000000     5000000      NaN
"""
BOXED = """
0.1 Top Kernels
╒════╤══════════════════════════════════════════╤═══════╤═════════╤══════════╤════════════╤═══════╕
│    │ Kernel_Name                              │ Count │ Sum(us) │ Mean(us) │ Median(us) │   Pct │
╞════╪══════════════════════════════════════════╪═══════╪═════════╪══════════╪════════════╪═══════╡
│  0 │ void product_tiles<32u>(float const*, fl │ 40.00 │ 1600.00 │    40.00 │      39.90 │ 88.60 │
│    │ oat*) [clone .kd]                        │       │         │          │            │       │
├────┼──────────────────────────────────────────┼───────┼─────────┼──────────┼────────────┼───────┤
│  1 │ __amd_rocclr_fillBufferAligned           │ 41.00 │  205.00 │     5.00 │       4.99 │ 11.40 │
╘════╧══════════════════════════════════════════╧═══════╧═════════╧══════════╧════════════╧═══════╛
╒════╤═════════════╤═════════════╤════════╕
│    │ Dispatch_ID │ Kernel_Name │ GPU_ID │
"""


def test_rocprofv3s_average_ranks_and_not_its_total():
    result = read(SUMMARY, facts=SETUP)
    assert [(p.value, p.sample_count) for p in result.primaries] == [(12_000, 100), (8000, 100)]
    assert (result.formats, len(result.groups)) == ({"rocprof"}, 2)


def test_the_headings_give_the_unit():
    assert read(SUMMARY.replace("nsec", "usec")).values == [12_000_000, 8_000_000]


@pytest.mark.parametrize(
    "text",
    [
        ROCPD_CSV,
        ROCPD_TEXT,
        SUMMARY.replace("SUMMARY", "KERNEL_DISPATCH SUMMARY") + "\n" + SUMMARY,
        SUMMARY + "| main loop | MARKER_API | 1 | 9 | 9.000e+00 | 1.0 | 9 | 9 | 0.000e+00 |\n",
        "".join(f"    {line}\n" for line in SUMMARY.splitlines()) + "\ndone, 1, 2, 3\n",
    ],
)
def test_every_form_of_the_summary_gives_the_same_runs(text):
    assert read(text).digests == read(SUMMARY).digests


def test_a_name_may_hold_what_parts_the_cells():
    name = "apply<operator|, 2>"
    for text in (SUMMARY, ROCPD_TEXT):
        assert read(text.replace("add_a", name)).runs[0].manifest.title.startswith(name)


def test_rocprof_computes_top_kernels_leave_out_the_runtime():
    result = read(TOP_KERNELS, facts=SETUP | {"operation": "bmm"})
    assert [(p.value, p.sample_count) for p in result.primaries] == [(40_000, 40)]
    assert result.skipped == {"kernel of the ROCm runtime": 1}
    assert result.part("protocol")["harness"]["name"] == "rocprof-compute"


def test_its_printed_box_with_wrapped_names_equals_its_csv():
    assert read(BOXED).digests == read(TOP_KERNELS).digests


def test_a_folder_of_rocpds_summaries_gives_only_its_kernels(tmp_path):
    (tmp_path / "rocpd_kernels_summary.csv").write_text(ROCPD_CSV)
    for name in ("markers_summary", "memory_copies_summary", "kernels_summary_by_rank"):
        (tmp_path / f"rocpd_{name}.csv").write_text(ROCPD_CSV.replace("add_", "other_"))
    assert read_inputs([tmp_path]).digests == read(ROCPD_CSV).digests


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (SUMMARY.replace("KERNEL_DISPATCH", "HIP_API"), "--kernel-trace"),
        (SUMMARY[: SUMMARY.index("8.000e+03")], ":6: has fewer cells than its header"),
        (SUMMARY.replace("1.200e+04", "0"), ":5: AVERAGE (nsec): must be above zero"),
    ],
)
def test_what_cannot_be_read_says_why(text, why):
    assert why in read(text).errors[0]
