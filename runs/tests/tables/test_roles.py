"""Tables as engineers write them give the right groups, or a question that can be answered."""

import pytest

from runs.tests.tables.reading import groups_of, read_table

MS = 1_000_000
READ = {
    "sizes head the columns": (
        "Method,1024,2048\nnaive,1.2 ms,9 ms\ntiled,310 µs,OOM\n",
        [{"naive": 1.2 * MS, "tiled": 310_000}, {"naive": 9 * MS, "tiled": "resource_exceeded"}],
    ),
    "forward and backward, wide": (
        "seq_len,flash_fwd_ms,flash_bwd_ms,sdpa_fwd_ms,sdpa_bwd_ms\n8,1,2,3,4\n",
        [{"flash": MS, "sdpa": 3 * MS}, {"flash": 2 * MS, "sdpa": 4 * MS}],
    ),
    "forward and backward, long": (
        "method,fwd_ms,bwd_ms,peak_mem_mb\na,1,2,100\nb,3,4,900\n",
        [{"a": MS, "b": 3 * MS}, {"a": 2 * MS, "b": 4 * MS}],
    ),
    "devices head the columns": ("impl,A100 (ms),H100 (ms)\na,2,1\n", [{"a": 2 * MS}, {"a": MS}]),
    "operations head the columns": ("impl,softmax_ms,gelu_ms\na,2,1\n", [{"a": 2 * MS}, {"a": MS}]),
    "repetitions head the columns": (
        "impl,Run 1 (ms),Run 2 (ms),Run 3 (ms)\na,1,9,2\n",
        [{"a": 2 * MS}],
    ),
    "a summary row": (
        "Kernel,PyTorch (ms),Ours (ms),Speedup\nsoftmax,2,1,2×\nGeomean,,,2×\n",
        [{"PyTorch": 2 * MS, "Ours": MS}],
    ),
    "rows of speedups and errors": (
        "Kernel,1024\nnaive,2.5\ntiled,1.25\nSpeedup vs naive,2\nMax abs error,0.001\n",
        [{"naive": 2.5 * MS, "tiled": 1.25 * MS}],
    ),
    "a spreadsheet's last rows": (
        "N,torch_ms,ours_ms\n8,2,1\nMin,2,1\nSum,2,1\nMean speedup,,2\n",
        [{"torch": 2 * MS, "ours": MS}],
    ),
    "last rows labelled on the right": (
        "torch_ms,ours_ms,N\n2,1,8\n2,1,Min\n2,1,Average\n",
        [{"torch": 2 * MS, "ours": MS}],
    ),
    "a total under the template's headings": (
        "impl,N,time_ms\na,8,1\nb,8,2\nTotal,,3\n",
        [{"a": MS, "b": 2 * MS}],
    ),
    "a size named like a summary": (
        "M,batch,torch_ms,ours_ms\n8,1,2,1\n8,max,4,3\n",
        [{"torch": 2 * MS, "ours": MS}, {"torch": 4 * MS, "ours": 3 * MS}],
    ),
    "operations named like summaries": (
        "op,torch_ms,ours_ms\ngelu,2,1\nsum,4,\n",
        [{"torch": 2 * MS, "ours": MS}, {"torch": 4 * MS}],
    ),
    "kernels named after a loss": (
        "T,torch_ms,fused_loss_ms\n8,2,1\n",
        [{"torch": 2 * MS, "fused_loss": MS}],
    ),
    "percentiles beside a wide time": (
        "N,torch_ms,triton_ms,triton_p99.9_ms,triton_95th_ms\n8,2,1,7,5\n",
        [{"torch": 2 * MS, "triton": MS}],
    ),
    "the device's temperature": (
        "impl,n,ms,Temperature (°C),gpu_temp\na,1,1,60,60\nb,1,2,60,60\na,2,3,61,61\nb,2,4,62,62\n",
        [{"a": MS, "b": 2 * MS}, {"a": 3 * MS, "b": 4 * MS}],
    ),
    "a column of the time's units": (
        "kernel,time,time_unit\na,2,ms\nb,1,us\n",
        [{"a": 2 * MS, "b": 1000}],
    ),
    "an autotuner's choice": (
        "impl,M,best_config,ms\na,1,128x64,1\nb,1,,2\na,2,64x64,3\nb,2,,4\n",
        [{"a": MS, "b": 2 * MS}, {"a": 3 * MS, "b": 4 * MS}],
    ),
    "an unknown setting in fractions": (
        "impl,keep,ms\na,0.5,1\na,0.25,2\nb,0.5,3\nb,0.25,4\n",
        [{"a": MS, "b": 3 * MS}, {"a": 2 * MS, "b": 4 * MS}],
    ),
    "an unknown measurement": ("impl,ms,joules\na,1,12.34\nb,2,13.9\n", [{"a": MS, "b": 2 * MS}]),
    "what the implementation determines": (
        "impl,n,ms,foo\na,1,1,40\nb,1,2,38\na,2,3,40\nb,2,4,38\n",
        [{"a": MS, "b": 2 * MS}, {"a": 3 * MS, "b": 4 * MS}],
    ),
    "sizes under a blank corner": (
        ",a_ms,b_ms\n1,1,2\n8,3,4\n",
        [{"a": MS, "b": 2 * MS}, {"a": 3 * MS, "b": 4 * MS}],
    ),
    "a pandas index": (",provider,ms\n0,a,1\n1,b,2\n", [{"a": MS, "b": 2 * MS}]),
    "an error without a unit": (
        "N,mine,theirs,max_err\n8,0.5,1.5,0.0005\n",
        [{"mine": MS / 2, "theirs": 1.5 * MS}],
    ),
    "one verdict for the row": (
        "batch,baseline_ms,optimized_ms,allclose\n8,2,1,False\n",
        [{"baseline": 2 * MS, "optimized": "incorrect_numerical"}],
    ),
    "a verdict named after the reference": (
        "N,torch_ms,mine_ms,matches_torch\n8,2,1,False\n",
        [{"torch": 2 * MS, "mine": "incorrect_numerical"}],
    ),
    "a result without a verdict": (
        "backend,ms,passed\na,1,-\nb,2,yes\n",
        [{"a": MS}, {"b": 2 * MS}],
    ),
    "a reference that says so": ("backend,ms,passed\na,1,ref\nb,2,yes\n", [{"a": MS, "b": 2 * MS}]),
    "unknown names": ("Stage,Elapsed\nx,1 ms\ny,2 ms\n", [{"x": MS, "y": 2 * MS}]),
    "a baseline in every row": (
        "variant,cublas_ms,gflops\na,1,2000\nb,1,3000\n",
        [{"a": 2, "b": 3}],
    ),
    "a language that we do not know": (
        "Verzió,Idő (ms)\nelső,1.5\nmásodik,0.5\n",
        [{"első": 1.5 * MS, "második": MS / 2}],
    ),
    "whole numbers": ("N,foo,a\n8.0,16.0,0.5\n", [{"a": MS / 2}]),
    "times without a unit beside a rate": (
        "N,old,new,TFLOPS\n8,1.5,1.2,120.5\n",
        [{"old": 1.5 * MS, "new": 1.2 * MS}],
    ),
    "the only fractions": (
        "backend,dim0,foo\na,8,1.5\nb,8,2.5\n",
        [{"a": 1.5 * MS, "b": 2.5 * MS}],
    ),
    "seconds": ("N,mojo_s,zig_s\n8,1,2\n", [{"mojo": 1000 * MS, "zig": 2000 * MS}]),
    "a case in brackets": (
        "kernel,ms\na (fp16),1\nb (fp16),2\na (fp32),3\n",
        [{"a": MS, "b": 2 * MS}, {"a": 3 * MS}],
    ),
    "true means failed": (
        "impl,ms,oom\na,1,False\nb,,True\n",
        [{"a": MS, "b": "resource_exceeded"}],
    ),
    "percentiles": ("impl,p99_ms,p50_ms,warmup\na,9,1,10\nb,3,2,20\n", [{"a": MS, "b": 2 * MS}]),
    "one failed repetition": ("impl,ms,status\na,1,ok\na,1.1,FAIL\n", [{"a": "runtime_error"}]),
    "repeated beside single": ("impl,ms\na,1\na,3\nb,4\n", [{"a": 2 * MS, "b": 4 * MS}]),
    "names that differ in signs": (
        "N,Quick (ms),Quick++ (ms)\n8,2,1\n",
        [{"Quick": 2 * MS, "Quick++": MS}],
    ),
    "an empty plot label": (
        "N,Triton (),Torch ()\n8.0,0.5,1.5\n",
        [{"Triton": MS / 2, "Torch": 1.5 * MS}],
    ),
    "tritonbench's messages": (
        "x_val;a-tflops;a-latency;b-tflops;b-latency\n(8, 8);5.1;1.0;bad tile;\naverage,5.1,,,\n",
        [{"a": MS, "b": "runtime_error"}],
    ),
    "sizes in short": ("Kernel,1K,2^20\na,0.5,900.5\n", [{"a": MS / 2}, {"a": 900.5 * MS}]),
    "named sizes": ("N,bs1_ms,seq 512 (ms)\n8,1,2\n", [{"unknown": MS}, {"unknown": 2 * MS}]),
    "devices that we do not list": (
        "impl,RTX 3080 (ms),L20 (ms)\na,2,1\n",
        [{"a": 2 * MS}, {"a": MS}],
    ),
    "a dtype in each heading": (
        "N,a_fp16_ms,b_fp16_ms,a_fp32_ms,b_fp32_ms\n8,1,2,3,4\n",
        [{"a": MS, "b": 2 * MS}, {"a": 3 * MS, "b": 4 * MS}],
    ),
    "a device in each heading": (
        "N,A100_a_ms,A100_b_ms,H100_a_ms\n8,1,2,3\n",
        [{"a": MS, "b": 2 * MS}, {"a": 3 * MS}],
    ),
    "tile sizes are no cases": ("N,a_16_ms,a_32_ms\n8,1,2\n", [{"a_16": MS, "a_32": 2 * MS}]),
    "the ends of a range": ("N,a_ms,b_ms,b_lo_ms,b_hi_ms\n8,1,3,2,4\n", [{"a": MS, "b": 3 * MS}]),
    "a baseline beside each kernel": (
        "kernel,time_ms,baseline_ms\ntiled,2,9\nwmma,1,9\n",
        [{"tiled": 2 * MS, "wmma": MS}],
    ),
    "operations that we do not know": (
        "Kernel,torch_ms,triton_ms\nkl_div,2,1\njsd,4,3\n",
        [{"torch": 2 * MS, "triton": MS}, {"torch": 4 * MS, "triton": 3 * MS}],
    ),
    "half of a range": ("N,a_ms,a_high_ms\n8,2,1\n", [{"a": 2 * MS, "a_high": MS}]),
    "a summary, named last": (
        "a,b,op\n0.5,1.5,x\n0.5,1.5,Average\n",
        [{"a": MS / 2, "b": 1.5 * MS}],
    ),
    "a delta": ("N,a (ms),b (ms),Δ (ms)\n8,3,2,1\n", [{"a": 3 * MS, "b": 2 * MS}]),
    "German": ("Kernel;Mittelwert (ms);Standardabweichung (ms)\na;1,5;0,2\n", [{"a": 1.5 * MS}]),
    "Chinese": ("版本,平均耗时(ms),加速比\na,2,1.0\nb,1,2.0\n", [{"a": 2 * MS, "b": MS}]),
    "a clock's name": ("backend,cuda_time_ms\na,1\nb,2\n", [{"a": MS, "b": 2 * MS}]),
    "a size in bytes": ("Buffer (KB),a,b\n4,0.5,1.5\n", [{"a": MS / 2, "b": 1.5 * MS}]),
    "a warm-up": ("impl,run,ms\na,warmup,900\na,1,1\na,2,3\na,avg,9\n", [{"a": 2 * MS}]),
    "a summary on top": ("op,a,b\nAverage,0.5,1.5\nx,0.5,1.5\n", [{"a": MS / 2, "b": 1.5 * MS}]),
    "a message under error": (
        "impl,ms,error\na,2,\nb,1,CUDA error: invalid argument\n",
        [{"a": 2 * MS, "b": "runtime_error"}],
    ),
    "figures that nobody measured": (
        "Kernel,ms\na,3\nTheoretical peak,1\nH100 peak (spec),1\nTarget,2\n",
        [{"a": 3 * MS}],
    ),
    "a wrong kernel with its verdict": (
        "kernel,ms,correct\na,2,True\nwrong,1,False\n",
        [{"a": 2 * MS, "wrong": "incorrect_numerical"}],
    ),
    "steps that may pass for code": (
        "N,qk_ms,softmax_ms\n8,2,1\n",
        [{"qk": 2 * MS, "softmax": MS}],
    ),
    "a compiler's time that may pass for code": (
        "N,triton_ms,triton_compile_ms\n8,1,900\n",
        [{"triton": MS, "triton_compile": 900 * MS}],
    ),
    "an operation before each name": (
        "kernel,ms\nsoftmax_a,1\nsoftmax_b,2\ngelu_a,3\n",
        [{"a": MS, "b": 2 * MS}, {"a": 3 * MS}],
    ),
    "rows that name operations": (
        "impl,ms\nSoftmax,\na,1\nb,2\nLayerNorm,\nc,3\n",
        [{"a": MS, "b": 2 * MS}, {"c": 3 * MS}],
    ),
}
# The table, the column asked about, an answer, and the groups that follow.
ASKED = {
    "parts of a run": ("N,h2d_ms,kernel_ms\n8,1,2\n", "h2d_ms", "figure", [{"unknown": 2 * MS}]),
    "operations or code": (
        "kernel,ms\nsoftmax,1\nlayernorm,2\n",
        "kernel",
        "operation",
        [{"unknown": MS}, {"unknown": 2 * MS}],
    ),
    "a sweep of one implementation": (
        "impl,block_size,ms\na,16,1\na,32,2\nb,,3\n",
        "block_size",
        "implementation",
        [{"a block_size=16": MS, "a block_size=32": 2 * MS, "b": 3 * MS}],
    ),
    "never in one group": (
        "impl,tokens,ms\na,8,1\nb,16,2\n",
        "tokens",
        "parameter",
        [{"a": MS}, {"b": 2 * MS}],
    ),
    "a unit for only one": (
        "N,ours_ms,torch\n8,1,1.5\n",
        "torch",
        "value",
        [{"ours": MS, "torch": 1.5 * MS}],
    ),
    "two clocks": ("impl,gpu_ms,wall_ms\na,1,2\n", "gpu_ms", "value", [{"a": MS}]),
    "wrong outputs, counted": (
        "impl,ms,errors\na,2,0\nb,1,41\n",
        "errors",
        "status",
        [{"a": 2 * MS, "b": "incorrect_numerical"}],
    ),
    "only the commit differs": (
        "commit,n,ms\nabc,8,2\ndef,8,1\n",
        "commit",
        "implementation",
        [{"abc": 2 * MS, "def": MS}],
    ),
    "only the command differs": (
        "command,mean,stddev\n./naive,2,0.1\n./tiled,1,0.1\n",
        "command",
        "implementation",
        [{"./naive": 2 * MS, "./tiled": MS}],
    ),
    "a failure among the notes": (
        "impl,ms,notes\na,2,fine\nb,1,wrong results\n",
        "notes",
        "correct",
        [{"a": 2 * MS}, {"b": "incorrect_numerical"}],
    ),
    "a case in each name": (
        "name,ms\na_128,1\nb_128,2\na_256,3\n",
        "name",
        "implementation+parameter",
        [{"a": MS, "b": 2 * MS}, {"a": 3 * MS}],
    ),
    "text that never varies": (
        "impl,ms,site\na,1,lab\nb,2,lab\n",
        "site",
        "ignore",
        [{"a": MS, "b": 2 * MS}],
    ),
    "two hosts": ("impl,ms,host\na,1,p\na,3,q\n", "host", "repetition", [{"a": 2 * MS}]),
    "a column that leaves one alone": (
        "impl,ms,tier\na,1,x\nb,2,x\nc,3,y\n",
        "tier",
        "ignore",
        [{"a": MS, "b": 2 * MS, "c": 3 * MS}],
    ),
    "passes in place of code": (
        "variant,ms\nforward,1\nbackward,2\n",
        "variant",
        "parameter",
        [{"unknown": MS}, {"unknown": 2 * MS}],
    ),
    "dtypes in place of code": (
        "kernel,ms\nfp16,1\nfp32,2\n",
        "kernel",
        "parameter",
        [{"unknown": MS}, {"unknown": 2 * MS}],
    ),
    "GPUs in the names": (
        "impl,ms\na (A100),2\nb (H100),1\nc (A100),3\n",
        "impl",
        "implementation+device",
        [{"a": 2 * MS, "c": 3 * MS}, {"b": MS}],
    ),
    "a name that calls it wrong": (
        "kernel,ms\na,2\nb (incorrect),1\n",
        "kernel",
        "implementation",
        [{"a": 2 * MS, "b (incorrect)": MS}],
    ),
    "a warning among private notes": (
        "impl,ms,notes\na,2,/home/x/run.log\nb,1,wrong results!\n",
        "notes",
        "correct",
        [{"a": 2 * MS}, {"b": "incorrect_numerical"}],
    ),
    "a clock beside a column of kernels": (
        "kernel,cpu_time_ms,gpu_time_ms\na,9,1\nb,8,2\n",
        "gpu_time_ms",
        "value",
        [{"a": MS, "b": 2 * MS}],
    ),
}
# Of the tables that are read, those in which nothing is guessed.
CERTAIN = {
    *("a size named like a summary", "operations named like summaries", "a delta", "German"),
    *("kernels named after a loss", "percentiles beside a wide time", "percentiles"),
    *("the device's temperature", "a column of the time's units", "a pandas index"),
    *("a result without a verdict", "true means failed", "names that differ in signs"),
    *("tritonbench's messages", "a baseline beside each kernel", "half of a range"),
    *("a clock's name", "a message under error", "a wrong kernel with its verdict"),
}


def read(text, columns=None, **facts):
    return read_table(text, columns, operation="gemm", unit="ms", **facts)


@pytest.mark.parametrize("name", READ)
def test_it_is_read_or_proposed_rightly(name):
    text, groups = READ[name]
    result = read(text)
    assert groups_of(result) == groups
    assert bool(result.guesses) == (name not in CERTAIN)


@pytest.mark.parametrize("name", ASKED)
def test_a_doubt_names_the_column_and_its_answer_settles_it(name):
    text, heading, role, groups = ASKED[name]
    asked = read(text)
    assert asked.runs == []
    [question] = [error for error in asked.errors if error.startswith(f"input:1: {heading}: ")]
    assert role in question or role == "ignore"
    assert groups_of(read(text, {heading: role})) == groups


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("N,a_speedup,b_speedup\n8,1.5,1.7\n9,1.2,1.1\n", "no column that is plainly a time"),
        ("N,a,b\n8,1.5x,1.7x\n9,1.2x,1.1x\n", "ratios cannot be ranked"),
        ("impl,tokens_per_ms\na,5.5\nb,6.5\n", "no column that is plainly a time"),
        ("Metric,Naive,Tiled\nTime (ms),1.5,0.7\nGFLOPS,100.2,210.1\n", "what each row measures"),
        ("impl,metric,value\na,latency,0.5\na,max_error,0.001\n", "what each row measures"),
        ("Kernel,1024\nnaive (ms),1.5\ntiled (us),500\n", "what each row measures"),
        ("impl,bandwidth\na,700\n", "is headed as a rate"),
        ("impl,time\na,1 us\nb,2\n", "must have a unit"),
        ("impl,ms,date\na,1,21/03/26\n", "two-digit year"),
        ("impl,ms,ms\na,1,2\n", "heads two columns"),
        ("name,ms\na_128,1\nb_128,2\na_256,3\nb_256,4\n", "a case in each name"),
        ("kernel,Time for 100 runs (ms)\na,1.5\n", "the time of several calls"),
        ("kernel,time (x10^-3 s)\na,1.5\n", "have a factor"),
        ("Kernel,x_ms,y_ms\na,1,2\nb,3,4\n", "may name operations or code"),
        ("backend,foo,bar\na,0.5,1.5\nb,0.7,2.5\n", "may be the result to rank"),
    ],
)
def test_what_would_be_a_misreading_is_refused(text, error):
    assert error in read(text).errors[0]


def test_our_own_headings_are_never_doubted():
    text = "implementation,dtype,value\na,fp16,1\nb,fp32,2\n"
    assert groups_of(read(text)) == [{"a": MS}, {"b": 2 * MS}]


def test_merged_cells_are_filled_down_only_when_asked():
    text = "Shape,Kernel,ms\n8x8,a,1\n,b,2\n9x9,a,3\n,b,4\n"
    assert "fill_down=shape" in read(text).errors[0]
    filled = groups_of(read(text, fill_down="shape"))
    assert filled == [{"a": MS, "b": 2 * MS}, {"a": 3 * MS, "b": 4 * MS}]


def test_merged_cells_are_noticed_where_each_case_has_other_kernels():
    text = "Shape,Kernel,ms\n8x8,a,1\n,b,2\n9x9,a,3\n,c,4\n"
    assert "fill_down=shape" in read(text).errors[0]


@pytest.mark.parametrize(
    ("heading", "good", "bad"), [("cos_sim", 0.9999, 0.02), ("err", 0, "FAIL")]
)
def test_a_poor_match_is_asked_about_and_fails_by_the_tolerance(heading, good, bad):
    text = f"impl,ms,{heading}\na,2,{good}\nb,1,{bad}\nc,3,{good}\n"
    assert "tolerance" in read(text).errors[0]
    groups = groups_of(read(text, tolerance="0.01"))
    assert groups == [{"a": 2 * MS, "b": "incorrect_numerical", "c": 3 * MS}]


def test_a_tuning_joins_the_name_of_its_library():
    text = "kernel,warps,ms\ntriton,4,1\ntriton,8,2\ncublas,,3\n"
    groups = groups_of(read(text, {"warps": "implementation"}))
    assert groups == [{"triton warps=4": MS, "triton warps=8": 2 * MS, "cublas": 3 * MS}]


def test_repetitions_keep_their_spread():
    spec = read("impl,ms\na,1\na,2\na,6\n").run
    assert spec["timing"] == {
        "primaryStatistic": "median",
        "latencyNs": {"median": 2 * MS, "minimum": MS, "maximum": 6 * MS},
        "samples": 3,
    }
    assert [(m["statistic"], m["value"]) for m in spec["measurements"]] == [("std", 2_645_751)]


@pytest.mark.parametrize("stamp", ["1785578401", "1785578401.0", "20260801_100001"])
def test_timestamps_as_scripts_write_them(stamp):
    assert read(f"impl,ms,timestamp\na,1,{stamp}\n").run["observedAt"] == "2026-08-01T10:00:01.000Z"
