"""What must not change a digest: order, spelling, and the version of the reader."""

import csv
import io
import re
from decimal import Decimal
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.tests.tables.reading import EXPECTED, SAMPLES, read_table

SHAPES = ["{}x{}", "({}, {})", "{},{}", "[{}, {}]", "{} × {}", "{}X{}", "torch.Size([{}, {}])"]
TIMES = {"ns": 1, "us": 10**3, "µs": 10**3, "ms": 10**6, "sec": 10**9}
RATES = {"GFLOP/s": 1, "gflops": 1, "TFLOPS": 10**3, "TFLOP/s": 10**3, "MFLOPS": Decimal("0.001")}
CASES = [(128, 512), (1024, 512), (128, 5120)]
NAMES = ["naive", "tiled", "cublas"]


def as_csv(rows, random):
    headings = random.sample(list(rows[0]), len(rows[0]))
    writer = csv.DictWriter(out := io.StringIO(), headings)
    writer.writeheader()
    writer.writerows(random.sample(rows, len(rows)))
    return out.getvalue()


def value_column(name, units, random):
    """A heading, and a function that writes a cell under it."""
    headed = random.choice([None, *units])
    heading = (
        random.choice(["{} ({})", "{}_{}", "{} [{}]"]).format(name, headed) if headed else name
    )

    def cell(amount):
        unit = headed or random.choice(list(units))
        number = f"{Decimal(amount) / units[unit]:f}"
        return number if headed else f"{number} {unit}"

    return heading, cell


def long_table(amounts, units, random):
    heading, cell = value_column("time" if units is TIMES else "throughput", units, random)
    results = [(name, case) for name in NAMES for case in CASES for _ in range(2)]
    return [
        {
            "kernel": name,
            "shape": random.choice(SHAPES).format(*case),
            heading: cell(amount),
            "max_err": f"0.000{amount}",
            "foo": 30 + NAMES.index(name),
        }
        for (name, case), amount in zip(results, amounts, strict=True)
    ]


def wide_table(amounts, units, random):
    columns, amounts = [value_column(name, units, random) for name in NAMES], iter(amounts)
    return [
        {"shape": random.choice(SHAPES).format(*case), "speedup": "1.5x"}
        | {heading: cell(next(amounts)) for heading, cell in columns}
        for case in CASES
    ]


@pytest.mark.parametrize("table", [long_table, wide_table])
@settings(max_examples=15)
@given(
    amounts=st.lists(st.integers(100, 10**7), min_size=18, max_size=18),
    units=st.sampled_from([TIMES, RATES]),
    random=st.randoms(use_true_random=True),
)
def test_order_and_spelling_change_no_digest(table, amounts, units, random):
    one, other = (
        read_table(as_csv(table(amounts, units, random), random), operation="gemm") for _ in "ab"
    )
    assert (len(one.digests), len(one.groups)) == (9, 3)
    assert set(one.digests) == set(other.digests)


def respelled(row, random):
    """With other spellings of its shapes, and its microseconds as nanoseconds."""

    def cell(heading, text):
        if sizes := re.fullmatch(r"\(?(\d+)(?:x|, )(\d+)\)?", text):
            return random.choice(SHAPES).format(*sizes.groups())
        return f"{Decimal(text) * 1000:f}" if heading == "time_us" else text

    return {h.replace("time_us", "Time (ns)"): cell(h, text) for h, text in row.items()}


# tritonbench's CSV is known by its semicolons, which `as_csv` does not write.
READABLE = [
    case
    for case in EXPECTED
    if case["must"] == "read" and case["file"].endswith(".csv") and "bench" not in case["file"]
]


@pytest.mark.parametrize("case", READABLE, ids=lambda case: case["file"])
def test_a_sample_keeps_its_digests_in_any_order_and_spelling(case):
    text, random = (SAMPLES / case["file"]).read_text(), Random(1)
    digests = set(read_table(text, **case["facts"]).digests)
    for _ in range(3):
        rows = [respelled(row, random) for row in csv.DictReader(io.StringIO(text))]
        assert set(read_table(as_csv(rows, random), **case["facts"]).digests) == digests


# Each with the start of its first run's digest, as a release gave it.
RELEASED = {
    "017c01d3f5e912d3": (
        "operation,implementation,axes,dtype,gpu,observed_at,value,unit,statistic,std,samples,checked\n"
        "rmsnorm,mine,rows=4096 cols=8192,bf16,H100 SXM,2026-08-01,41.5,us,mean,0.4,100,yes\n"
    ),
    "adf4c16a450465b7": (
        "operation,implementation,m,dtype,mean_ms,median_ms,std_ms,TFLOPS,speedup,correct\n"
        "mm,a,64,BF16,1.5,1.4,0.1,100.2,2.5,True\n"
        "mm,b,64,torch.bfloat16,2.5,2.4,0.1,60.1,1.5,True\n"
        "mm,c,64,bf16,0.5,0.4,0.1,300.7,7.5,False\n"
    ),
    "72f0e3265f2ca714": (
        "M,N,K,cuBLAS (TFLOPS),Triton (TFLOPS)\n"
        "256.000000,256.000000,256.000000,4.096000,3.640889\n"
        "384.000000,384.000000,384.000000,12.288,nan\n"
    ),
    "363d374fb47a1d64": (
        "op,provider,layout,causal,eps,warmup,shape,Latency (us),min_us,stddev,samples\n"
        "attn,a,NHD,True,1e-5,10,8x16,41.55,40,0.45,100\n"
        "attn,b,NHD,True,1e-5,10,8x16,51.5,50,0.4,100\n"
    ),
    "c105e0e25107cf42": (
        "operation,n,dropout,mode,time_ms\nx,1,0.1,fwd,0.5\nx,2,0.1,bwd,0.000004\n"
    ),
    "8ff61861f169b62d": (
        "N,CUDA,Triton,Torch (native),Torch (jit)\n"
        "256.0,512.5,546.133347,80.000000,190.5\n"
        "384.0,600.1,614.400016,160.000000,200.1\n"
    ),
    "9b2f88fff35fa6cd": (
        "dtype,N,Triton (ms),Torch (ms)\ntorch.float16,8,0.5,0.7\ntorch.bfloat16,8,0.6,0.8\n"
    ),
    "c49d5c78ba220bcf": (
        "operation,implementation,variant,threads,n,mean_ms,median_ms\n"
        "x,a,p,1,8,1.6,1.5\n"
        "x,b,p,1,8,2.6,2.5\n"
        "x,a,q,2,8,1.2,1.1\n"
        "x,b,q,2,8,2.2,2.1\n"
    ),
}


@pytest.mark.parametrize("digest", RELEASED)
def test_a_table_that_the_release_read_correctly_keeps_its_digests(digest):
    assert read_table(RELEASED[digest], unit="ms").digests[0].startswith(f"sha256:{digest}")


@pytest.mark.parametrize(
    "headings", ["op,impl,{},time_ms", "op,kernel,{},time_ms", "op,method,{},ms"]
)
def test_the_same_columns_mean_the_same_under_any_headings(headings):
    rows = '\nmm,a,"(8, 16)",10,1.5\nmm,b,"(8, 16)",10,2.5\n'
    digests = read_table(headings.format('"(M, N)",warmup') + rows, dtype="fp16").digests
    template = 'operation,implementation,"(M, N)",warmup,value'
    assert digests == read_table(template + rows, dtype="fp16", unit="ms").digests


@pytest.mark.parametrize(("size", "format"), [("8", "table"), ("8.000000", "triton")])
@pytest.mark.parametrize(("heading", "cell"), [("speedup", "1.5"), ("notes", "x"), ("gpu", "B200")])
def test_one_column_more_never_changes_the_format(size, format, heading, cell):
    plain = read_table(f"N,a (ms),b (ms)\n{size},0.5,0.75\n", operation="mm")
    longer = read_table(f"N,a (ms),b (ms),{heading}\n{size},0.5,0.75,{cell}\n", operation="mm")
    assert plain.formats == longer.formats == {format}
    assert bool(plain.guesses) == bool(longer.guesses) == (format == "triton")
