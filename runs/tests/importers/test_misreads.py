"""Ordinary files that invite a silent misreading."""

import pytest

from runs.tests.importers.helpers import changed
from runs.tests.importers.tool_files import CUTLASS, FACTS, PYTEST, google, read


def test_triton_series_that_differ_only_in_a_bracket_stay_apart():
    header = "N,Triton [FP16] (Time (ms)),Triton [FP8] (Time (ms)),Torch (Time (ms))"
    result = read(f"{header}\n64.000000,1.500000,2.500000,3.500000\n")
    names = [result.part("implementation", n)["callable"]["symbol"] for n in range(3)]
    assert names == ["Triton [FP16]", "Triton [FP8]", "Torch"]
    assert "and so may A [gbps]" in read("N,A (GB/s),A [gbps]\n64,1.5,2.5\n").errors[0]


def test_a_point_that_may_group_thousands_gets_a_question():
    assert "ambiguous" in read("operation;implementation;time_us\nmm;a;980\nmm;b;1.250\n").errors[0]
    assert read("operation;implementation;time_us\nmm;a;98.5\nmm;b;1.250\n").values == [
        98_500,
        1250,
    ]


def test_further_results_and_dtype_spellings_do_not_split_a_group():
    result = read(
        "operation,implementation,m,dtype,mean_ms,median_ms,std_ms,TFLOPS,speedup,correct\n"
        "mm,a,64,BF16,1.5,1.4,0.1,100.2,2.5,True\n"
        "mm,b,64,torch.bfloat16,2.5,2.4,0.1,60.1,1.5,True\n"
        "mm,c,64,bf16,0.5,0.4,0.1,300.7,7.5,False\n"
    )
    assert (result.values, result.primaries[0].statistic) == ([1_500_000, 2_500_000, None], "mean")
    assert result.statuses == {"passed": 2, "incorrect_numerical": 1}
    assert len({group.workload for group in result.groups}) == 1
    assert result.runs[0].manifest.spec["sourceNative"]["metrics"]["tflops"] == 100.2


@pytest.mark.parametrize(
    ("changes", "product"),
    [
        ({"extra_info": {"device": "NVIDIA H100 80GB HBM3"}}, "NVIDIA H100 SXM"),
        ({"extra_info": {"gpu": 0, "device": "cuda:0"}}, "NVIDIA B200"),
        ({"params": {"device": "cpu"}}, None),
    ],
)
def test_the_device_of_a_pytest_benchmark(changes, product):
    report = changed(PYTEST, {("benchmarks", 0, key): value for key, value in changes.items()})
    hardware = read(report).part("environment")["hardware"]
    assert (None if hardware["architecture"] == "cpu" else hardware["product"]) == product


def test_google_benchmarks_counters_are_kept():
    report = google({"real_time": 10.0, "TFLOPS": 2.0}, {"real_time": 14.0, "TFLOPS": 4.0})
    assert read(report).run["sourceNative"]["metrics"]["tflops"] == 3


def test_a_sparse_gemm_does_not_rank_with_a_dense_one():
    header, row = CUTLASS.splitlines()[:2]
    kinds = f"{header},gemm_kind\n{row},universal\n{row},sparse\n"
    assert len(read(kinds).groups) == 2


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (1, 0, 3, 2), (0, 1, 3, 2), (3, 0, 1, 2)])
def test_every_implementation_is_ranked_by_its_mean_in_any_order_of_columns(order):
    headings = ["torch_mean_us", "torch_median_us", "mine_mean_us", "mine_median_us"]
    times = ["9.5", "9.1", "4.5", "4.1"]
    rows = [["N", *(headings[n] for n in order)], ["64", *(times[n] for n in order)]]
    result = read("".join(",".join(row) + "\n" for row in rows), facts=FACTS | {"operation": "mm"})
    assert sorted(result.values) == [4500, 9500]
    assert {primary.statistic for primary in result.primaries} == {"mean"}


@pytest.mark.parametrize(("row", "questions"), [("0.5,nan", 1), ("0.5,inf", 1), ("OOM,nan", 0)])
def test_an_error_that_is_no_number_is_a_question_if_its_run_would_rank(row, questions):
    result = read(f"operation,implementation,time_ms,max_err\nmm,a,1.5,0.001\nmm,b,{row}\n")
    assert len(result.runs) == (0 if questions else 2)
    assert sum("max_err: has an error that dwarfs" in each for each in result.errors) == questions
