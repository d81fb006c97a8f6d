import pytest

from runs.importers.options import ReadOptions
from runs.importers.reading import read_bundle
from runs.tests.importers.printed_files import NCU, NSYS, ROCPROF_STATS, ROCPROF_TRACE, ncu
from runs.tests.importers.tool_files import read, read_inputs

SETUP = {"gpu": "B200", "observed_at": "2026-08-01"}
CASE = SETUP | {"operation": "scale", "axes": "rows=8 cols=64"}


def test_ncu_gives_each_launch_in_its_own_unit_and_no_host():
    result = read(NCU, facts=SETUP)
    assert result.values == [12_500, 1_020_250]
    assert "private" not in str((result.specs, [run.manifest.metadata for run in result.runs]))


def test_kernels_rank_together_only_as_alternatives():
    steps = read(NCU, facts=CASE)
    assert len(steps.groups) == 2
    assert "alternatives=yes" in steps.warnings[0]
    rivals = read(NCU, facts=CASE | {"alternatives": "yes"})
    assert (len(rivals.groups), rivals.warnings) == (1, [])
    assert rivals.part("workload")["axes"] == {"rows": 8, "cols": 64}
    assert read(NCU, facts=CASE, only="scale_b").digests == rivals.digests[1:]
    assert "operation" in read(NCU, facts=SETUP | {"alternatives": "yes"}).errors[0]


def test_launches_are_repetitions_unless_their_grids_differ():
    launches = [("a", 64, time, "ns") for time in (100, 900, 200)] + [("a", 128, 400, "ns")]
    result = read(ncu(*launches, ("b", 64, 50, "ns")), facts=CASE | {"alternatives": "yes"})
    assert [(p.value, p.sample_count) for p in result.primaries] == [(200, 3), (400, 1), (50, 1)]
    assert len(result.groups) == 3


@pytest.mark.parametrize(
    ("value", "unit", "time"),
    [("12.500", "nsecond", 12_500), ("1.020,25", "us", 1_020_250), ("12,5", "us", 12_500)],
)
def test_ncu_in_another_locale(value, unit, time):
    assert read(ncu(("a", 1, value, unit))).values == [time]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (ncu(("a", 1, "1,250", "us")), "ambiguous"),
        (ncu(("a", 1, "5", "cycle")), "must be ns, us, ms or s"),
        (NCU.replace("Duration", "Other"), "gpu__time_duration.sum"),
        (NCU[: NCU.index("12,500") + 4], "not valid CSV"),
        (NSYS.replace("Instances", "Num Calls"), "cuda_gpu_kern_sum"),
        (NSYS[: NSYS.index("12.400")], "but its header has 9"),
        (ROCPROF_STATS.split('"scale')[0] + '"hipMalloc",1,5,5,100,5,5,0\n', "no times of kernels"),
        (ROCPROF_TRACE.replace(str(2**60 + 1), "1.15292E+18"), "spreadsheet"),
    ],
)
def test_what_cannot_be_read_says_why(content, why):
    assert why in read(content).errors[0]


def test_axes_must_be_sizes():
    assert "rows=4096" in read(NCU, facts=CASE | {"axes": "M,N"}).errors[0]


def test_ncu_warns_of_a_gpu_with_another_architecture():
    assert "sm_100, but NVIDIA L4 is sm_89" in read(NCU, facts=CASE | {"gpu": "L4"}).warnings[0]


def test_ncus_raw_page_names_its_gpu():
    result = read(
        '"ID","Process ID","Kernel Name","Grid Size","device__attribute_display_name",'
        '"gpu__time_duration.sum"\n"","","","","","us"\n'
        '"0","7","a","(8, 1, 1)","NVIDIA L4","2.50"\n'
    )
    assert result.values == [2500]
    assert result.part("environment")["hardware"]["product"] == "NVIDIA L4"


def test_nsys_as_aligned_text_among_other_reports_equals_its_csv():
    text = """
 ** CUDA API Summary (cuda_api_sum):

 Time (%)  Total Time (ns)  Num Calls  Avg (ns)  Name
 --------  ---------------  ---------  --------  ----------
    100.0            5,000          1   5,000.0  cudaMalloc

 ** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):

 Time (%)  Total Time (ns)  Instances  Avg (ns)  Med (ns)  Min (ns)  Max (ns)  StdDev (ns)  Name
 --------  ---------------  ---------  --------  --------  --------  --------  -----------  -----
     60.0        1,250,000        100  12,500.0  12,400.0    12,000    14,000        300.0  NAME

 ** CUDA GPU MemOps Summary (by Time) (cuda_gpu_mem_time_sum):

 Time (%)  Total Time (ns)  Count  Avg (ns)  Operation
 --------  ---------------  -----  --------  -------------
    100.0            7,000      1   7,000.0  [CUDA memset]
""".replace("NAME", "void scale<2, 4>(float *, int)")
    assert read(NSYS).values == [12_500, 800_000]
    assert read(text).digests == read(NSYS).digests[:1]


def test_a_kernels_name_never_ends_its_table():
    assert len(read(NSYS.replace("scale<2, 4>", "Statistics::sum")).digests) == 2


def test_rocprof_statistics_leave_out_the_runtime():
    result = read(ROCPROF_STATS)
    assert (result.values, result.skipped) == ([12_500], {"kernel of the ROCm runtime": 1})
    assert result.digests == read(ROCPROF_STATS.replace(" [clone .kd]", "")).digests


def test_rocprof_subtracts_timestamps_exactly():
    assert read(ROCPROF_TRACE).values == [3003, 50_001]


def test_a_rocprof_folder_gives_only_its_kernels(tmp_path):
    for name in ("1_kernel_stats.csv", "1_marker_api_stats.csv"):
        (tmp_path / name).write_text(ROCPROF_STATS.replace("1.25e+04", str(len(name) * 100)))
    (tmp_path / "1_agent_info.csv").write_text("Node_Id,Logical_Node_Id,Name,Count\n0,0,a,5\n")
    result = read_inputs([tmp_path])
    assert (result.values, result.errors) == ([1800], [])


def test_long_names_that_differ_at_their_end_stay_apart():
    result = read(ncu(*((f"{'a' * 5000}<{n}>", 1, 50, "ns") for n in (1, 2))))
    assert len(set(result.digests)) == len(result.groups) == 2


def test_a_deadline_is_checked_while_kernels_become_runs(tmp_path):
    def expire(stage, done, total):
        if done < total:
            raise TimeoutError

    (path := tmp_path / "a.csv").write_text(
        NSYS + "".join(f"1,9,1,9,9,9,9,0,k{n}\n" for n in range(99))
    )
    with pytest.raises(TimeoutError), read_bundle([path], ReadOptions(facts=SETUP), expire):
        pass
