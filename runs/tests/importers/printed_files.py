"""Small fictional profiles, and output of tools that print their results."""

import json
from pathlib import Path

CASES = Path(__file__).parent / "cases"

NCU_HEADER = (
    '"ID","Process ID","Process Name","Host Name","Kernel Name","Block Size","Grid Size","Device",'
    '"CC","Section Name","Metric Name","Metric Unit","Metric Value","Rule Name","Rule Type"\n'
)


def ncu(*launches):
    """Each launch is a kernel, its blocks, and its duration with the unit."""
    text = '==PROF== Connected to process 7 (/opt/private-app)\nsays "hello, a, b, c\n' + NCU_HEADER
    for number, (kernel, blocks, value, unit) in enumerate(launches):
        start = (
            f'"{number}","7","private-app","private-host","void {kernel}(float *, int)",'
            f'"(128, 1, 1)","({blocks}, 1, 1)","0","10.0","Speed"'
        )
        text += (
            f'{start},"Elapsed Cycles","cycle","49,584",\n{start},"Duration","{unit}","{value}",\n'
        )
        text += f'{start},"","","","Occupancy","Too low,\nand more."\n'
    return text


NCU = ncu(("scale_a<float>", 64, "12,500", "ns"), ("scale_b", 32, "1,020.25", "usecond"))
NSYS = (
    "Processing [a.sqlite] with [cuda_gpu_kern_sum.py]...\n"
    "Time (%),Total Time (us),Instances,Avg (us),Med (us),Min (us),Max (us),StdDev (us),Name\n"
    '60.0,1250.000,100,12.500,12.400,12.000,14.000,0.300,"void scale<2, 4>(float *, int)"\n'
    "40.0,800.000,1,800.000,800.000,800.000,800.000,0.000,fill\n"
)
ROCPROF_STATS = (
    '"Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs","MaxNs","StdDev"\n'
    '"scale(float*, int) [clone .kd]",100,1250000,1.25e+04,99.0,12000,14000,300.5\n'
    '"__amd_rocclr_fillBufferAligned.kd",1,4000,4000.000000,1.0,4000,4000,0.00000000e+00\n'
)
ROCPROF_TRACE = (
    '"Kind","Agent_Id","Kernel_Name","Correlation_Id","Start_Timestamp","End_Timestamp",'
    '"Workgroup_Size_X","Workgroup_Size_Y","Workgroup_Size_Z",'
    '"Grid_Size_X","Grid_Size_Y","Grid_Size_Z"\n'
) + "".join(
    f'"KERNEL_DISPATCH","Agent 1","scale(float*, int)",1,{2**60 + 1},{2**60 + 1 + time},'
    f"64,1,1,{items},1,1\n"
    for time, items in ((9001, 1024), (3001, 1024), (3003, 1024), (50_001, 65536))
)
HIPBLASLT_HEADER = (
    "transA,transB,batch_count,m,n,k,alpha,lda,stride_a,beta,a_type,b_type,c_type,d_type,"
    "bias_vector,bias_type,flush,use_gpu_timer,hipblaslt-Gflops,hipblaslt-GB/s,us,"
    "norm_error,atol,rtol"
)


def hipblaslt(choice, time, limit="1e-05", lda=32):
    return (
        f"[{choice}]:{HIPBLASLT_HEADER}\n"
        f"    T,N,1,64,128,32,1,{lda},2048,0,f16_r,f16_r,f16_r,f16_r,0,non-supported type,1,1,"
        f"1.5e+03,20.5,{time},2e-07,{limit},{limit}\n    --Solution index: 70{choice}\n"
    )


HIPBLASLT = (
    "hipBLASLt version: 1000\nQuery device success: there are 2 devices. (Target device ID is 1)\n"
    "Device ID 0 : AMD Instinct MI210 gfx90a:xnack-\nDevice ID 1 : AMD Instinct MI300X gfx942\n\n"
    f"{hipblaslt(0, 12.5)}{hipblaslt(1, 9.75)}{hipblaslt(2, 1, 'failed')}"
    f"Winner: \n{hipblaslt(1, 9.75)}"
)
NVBENCH_CSV = (
    "Benchmark,Device,Device Name,Size (pow2),Size,Skipped,Elements,Samples,CPU Time (sec),Noise,"
    "GPU Time (sec),Noise,Samples,Batch GPU (sec),Type\n"
    "copy,0,NVIDIA L4,2^3,8,Yes,,,,,,,,,\n"
    "copy,0,NVIDIA L4,2^6,64,No,128,100,3e-05,0.5,2e-05,0.05,900,1e-05,\n"
    "fill,0,NVIDIA L4,,,No,,50,5e-05,0.5,4e-05,0.05,,,F32\n"
)
CUTLASS_CONSOLE = """
=============================
  Problem ID: 1

        Provider: \x1b[1;37mCUTLASS\x1b[0m
   OperationKind: gemm
       Operation: tile_a

          Status: Success
    Verification: ON
     Disposition: \x1b[1;32mPassed\x1b[0m

       Arguments: --m=64 --n=64 --k=64 --A=f16:row --alpha=1  \\
                  --split_k_slices=1 --cta_m=32

           Bytes: 4096  bytes
         Runtime: 0.0125  ms
          Memory: 10.5 GiB/s

            Math: 41.9 GFLOP/s
"""
KERNELBOT_ROW = {
    "submission_id": 12,
    "leaderboard_id": 3,
    "user_id": 5,
    "submission_time": "2026-03-01T10:00:00",
    "code": "def custom_kernel(data): ...",
    "run_mode": "leaderboard",
    "run_score": 2.5e-05,
    "run_passed": True,
    "run_result": {
        "benchmark-count": "3",
        "benchmark.0.spec": "n: 64; dist: normal; seed: 1",
        "benchmark.0.runs": "100",
        "benchmark.0.mean": "12500.4",
        "benchmark.0.std": "100.0",
        "benchmark.1.spec": "n: 128; dist: normal; seed: 2",
        "benchmark.1.status": "fail",
        "benchmark.1.error": "mismatch found",
        "benchmark.2.spec": None,
    },
    "run_meta": {"stdout": "/home/private-user"},
    "run_system_info": {"gpu": "AMD Instinct MI300X", "hostname": "private-host"},
}
KERNELBOT = {"rows": [{"row": KERNELBOT_ROW, "truncated_cells": []}]}
POPCORN_CASES = (
    "n: 64; seed: 1\n ⏱ 75.1 ± 0.07 µs\n ⚡ 74.6 µs 🐌 1.2 ms\n\n"
    "❌ n: 96; seed: 3 failed testing:\nmismatch found\n\n"
    "seed: 2; n: 128\n ⏱ 3.78 ± 0.000 ms\n ⚡ 3.78 ms 🐌 3.79 ms\n\n"
)


def popcorn(secret_passed=True):
    run = {"mode": "leaderboard", "runner": "B200_Cloud", "end_time": "2026-03-01T10:00:00Z"}
    runs = [
        run | {"secret": True, "passed": secret_passed, "score": 0.002},
        run | {"secret": False, "passed": True, "score": 0.001},
    ]
    report = {"submission_id": 12, "leaderboard": "scale", "file_name": "a.py", "runs": runs}
    return POPCORN_CASES + json.dumps(report, indent=2)


BY_FORMAT = {
    "nsight-compute": NCU,
    "nsight-systems": NSYS,
    "rocprof": ROCPROF_STATS,
    "rocprof trace": ROCPROF_TRACE,
    "rocprof summary": (CASES / "rocprofv3-summary.txt").read_text(),
    "rocprof compute": (CASES / "rocprof-compute-top.csv").read_text(),
    "torch-profiler": (CASES / "torch-profiler.txt").read_text(),
    "hipblaslt-bench": HIPBLASLT,
    "nvbench csv": NVBENCH_CSV,
    "cutlass console": CUTLASS_CONSOLE,
    "popcorn": popcorn(),
}
