import pytest

from kernelindex.measure.built_in import BUILT_IN
from runs.importers.results.definitions import operation_spec
from runs.importers.results.nodes import Node
from runs.importers.results.writer import placeholder_operation
from runs.manifests.canonical import digest_of
from runs.manifests.problems import Where
from runs.policy.same_work import identify_work
from runs.policy.work import Definition
from runs.tests.samples import signature

NORM = "x[rows,hidden]bf16 w[hidden]bf16 -> y[rows,hidden]bf16"
FOLDED_NORM = "x[b,s,64]bf16 w[64]bf16 -> y[b,s,64]bf16"
ADD_NORM = f"residual[rows,hidden]bf16 {NORM}"
MAP = "x[rows,hidden]bf16 -> y[rows,hidden]bf16"
GATED = f"gate[rows,hidden]bf16 {MAP}"
GEMM = "a[m,k]bf16 b[n,k]bf16 -> c[m,n]bf16"
ROPE = "x[t,h,d]bf16 cos[t,d]bf16 sin[t,d]bf16 -> y[t,h,d]bf16"
LOSS = "logits[rows,hidden]bf16 target[rows]int64 -> loss[rows]fp32"
ROWS, MNK = {"rows": 8, "hidden": 64}, {"m": 8, "n": 16, "k": 32}
TOKENS = {"t": 8, "h": 4, "d": 2}
HEADS = {"batch": 1, "heads": 8, "seq": 128, "head_dim": 64}


def work(spec, name, axes, **case):
    case = {"operationSpecDigest": digest_of(spec), "axes": axes, "tensors": {}} | case
    return identify_work(Definition(spec, name), case)


def defined(name, text, axes, family=None, **case):
    return work(signature(text, family or name), name, axes, **case)


def table(expression, **axes):
    return work(placeholder_operation(expression, "table", axes), "table", axes)


def attention(name, order):
    text = "q{0} k{0} v{0} -> out{0}".format(f"[{order}]bf16")
    return defined(name, text, HEADS, "attention")


RMSNORM, PRODUCT = defined("rmsnorm", NORM, ROWS), defined("gemm", GEMM, MNK)
CAUSAL = attention("causal_attention", "batch,heads,seq,head_dim")
PAGED = defined("gqa-paged-decode", MAP, ROWS | {"inputs_id": 1}, "gqa-paged")
SAME = [
    (RMSNORM, defined("021-rms-norm-h64", FOLDED_NORM, {"b": 2, "s": 4})),
    (RMSNORM, defined("kernel", NORM, ROWS, "rmsnorm")),
    (RMSNORM, table("bench_rmsnorm (dtype=bf16, pass=forward)", m=8, n=64, block_size=32)),
    (RMSNORM, table("rmsnorm_h64 (dtype=bf16)", batch=8)),
    (RMSNORM, table("RMSNorm 64 bf16", tokens=8)),
    (defined("fused_add_rmsnorm", ADD_NORM, ROWS, "rmsnorm"), table("add_rmsnorm bf16", **ROWS)),
    (defined("layernorm", f"bias[hidden]bf16 {NORM}", ROWS), table("LayerNorm bf16", **ROWS)),
    (defined("softmax", MAP, ROWS), table("softmax bf16", rows=8, cols=64)),
    (PRODUCT, defined("matmul", "a[m,k]bf16 b[k,n]bf16 -> c[m,n]bf16", MNK)),
    (PRODUCT, table("gemm (a=bf16:row, b=bf16:column, compute=f32_r, transa=t)", batch=1, **MNK)),
    (CAUSAL, attention("causal_attn", "batch,seq,heads,head_dim")),
    (CAUSAL, table("causal attention bf16", b=1, h=8, seq_len=128, d=64)),
    (defined("silu_mul", GATED, ROWS, "activation"), defined("silu_and_mul", GATED, ROWS)),
    (defined("cross_entropy", LOSS, ROWS), defined("cross_entropy_loss", LOSS, ROWS)),
    (defined("rope", ROPE, TOKENS), defined("rope_fwd", ROPE, TOKENS)),
    (PAGED, defined("013_gqa_paged_decode", MAP, ROWS, "gqa-paged-attention")),
]
OTHER = [
    (defined("sort", MAP, ROWS), defined("prefix_sum", MAP, ROWS)),
    (defined("my_op", MAP, ROWS, "sort"), defined("my_op", MAP, ROWS, "scan")),
    (RMSNORM, defined("rmsnorm", NORM, {"rows": 64, "hidden": 8})),
    (RMSNORM, defined("rmsnorm", NORM.replace("w[hidden]bf16", "w[hidden]fp32"), ROWS)),
    (RMSNORM, defined("rmsnorm", NORM, ROWS, tensors={"x": {"shape": [8, 64], "dtype": "fp16"}})),
    (RMSNORM, defined("rms-norm", ADD_NORM, ROWS)),
    (RMSNORM, defined("gemma_rmsnorm", NORM, ROWS, "rmsnorm")),
    (RMSNORM, defined("rmsnorm", NORM, ROWS, "layernorm")),
    (RMSNORM, defined("rmsnorm", NORM, ROWS | {"groups": 2})),
    (RMSNORM, table("rmsnorm", **ROWS)),
    (RMSNORM, table("rmsnorm_backward bf16", **ROWS)),
    (RMSNORM, table("rmsnorm (dtype=bf16, mode=full)", **ROWS)),
    (RMSNORM, table("rmsnorm_h128 bf16", **ROWS)),
    (defined("softmax", MAP, ROWS), defined("log_softmax", MAP, ROWS, "softmax")),
    (defined("softmax", MAP, ROWS), table("logsoftmax bf16", **ROWS)),
    (PRODUCT, defined("gemm", GEMM, {"m": 16, "n": 8, "k": 32})),
    (PRODUCT, defined("gemm-mxfp4", GEMM, MNK, "gemm")),
    (PRODUCT, table("gemm (activation=relu, dtype=bf16)", **MNK)),
    (PRODUCT, table("gemm (dtype=bf16, out_dtype=fp32)", **MNK)),
    (PRODUCT, table("gemm bf16", batch=2, **MNK)),
    (table("gemm (dtype=e4m3)", **MNK), table("gemm (dtype=e5m2)", **MNK)),
    (table("sgemm", **MNK), table("sgemm (compute=xf32)", **MNK)),
    (CAUSAL, attention("attention", "batch,heads,seq,head_dim")),
    (defined("silu_mul", GATED, ROWS, "activation"), defined("gelu_mul", GATED, ROWS, "other")),
    (PAGED, defined("gqa-paged-prefill", MAP, ROWS, "gqa-paged-attention")),
    (PAGED, defined("gqa-paged-decode", MAP, ROWS | {"inputs_id": 2}, "gqa-paged")),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_the_same_work(one, other):
    assert one.is_same_as(other)
    assert other.is_same_as(one)


@pytest.mark.parametrize(("one", "other"), OTHER)
def test_other_work_or_doubt(one, other):
    assert not one.is_same_as(other)
    assert not other.is_same_as(one)


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_built_in_problem_is_of_a_known_kind(name):
    spec = operation_spec(Node(BUILT_IN[name].definition(), Where(name)))
    for case in BUILT_IN[name].workloads(on_cpu=False):
        identity = work(spec, name, case["axes"])
        assert identity.case.kind.split()[0] == name.removeprefix("fused_")
