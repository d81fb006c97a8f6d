"""The words from which a column's role is inferred."""

import re


def _set(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


def _by_word(**words: str) -> dict[str, str]:
    return {word: meaning for meaning, line in words.items() for word in line.split()}


# Our own template's columns, each with the other headings that it may have.
TEMPLATE_COLUMNS = {
    "operation": "benchmark op",
    "implementation": "impl provider",
    "axes": "parameters params",
    "dtype": "",
    "gpu": "device hardware gpu_name",
    "observed_at": "date timestamp",
    "value": "latency time runtime duration",
    "unit": "units",
    "statistic": "",
    "std": "stddev stdev std_dev",
    "samples": "sample_count",
    "status": "",
    "checked": "",
    "correct": "is_correct correctness",
    "project": "",
    "version": "",
    "repository": "",
    "license": "licence",
    "harness": "",
    "timer": "",
    "cuda": "",
    "driver": "",
    "notes": "note comment comments",
}
ROLE_OF_COLUMN = {"dtype": "parameter", "gpu": "device", "observed_at": "date", "std": "spread"}
# Values and spreads are left out, as their headings carry units and statistics.
TEMPLATE_ROLES = {
    word: ROLE_OF_COLUMN.get(name, name)
    for name, words in TEMPLATE_COLUMNS.items()
    if name not in ("value", "std")
    for word in (name, *words.split())
}

# Whole headings.
OTHER_ROLES = _by_word(
    operation="operator routine op_name operator_name operation_name benchmark_name",
    device="device_name gpu_model gpu_type accelerator card",
    date="datetime date_time run_date measured_at created_at",
    status="outcome success succeeded",
    unit="time_unit latency_unit",
    ignore="commit git_commit commit_hash git_sha git_hash sha branch pid description remarks "
    "winner fastest",
)
# In the order of how surely each names the implementation.
IMPLEMENTATION_HEADINGS = (
    *("implementation_name", "impl_name", "backend", "library", "lib", "framework", "engine"),
    *("variant", "method", "algorithm", "algo", "approach", "solution", "strategy"),
)
# These name the operation in one table and the implementation in the next.
NAME_HEADINGS = ("kernel", "kernel_name", "function", "func", "fn", "name")
HOSTS = _set("host hostname machine node nodename server ip")
PRIVATE = HOSTS | _set(
    "user username login email path dir directory cwd log url address command cmd"
)
REPETITION_HEADINGS = _set(
    "run rep repeat repetition trial iteration iter sample round attempt seed",
    "run_id run_idx run_index run_no trial_id rep_id",
)
COUNT_HEADINGS = _set(
    "iters iterations reps repeats repetitions runs trials",
    "n_iters n_runs n_samples n_trials num_iters num_iterations num_runs num_samples num_trials",
)
WARM_UP_HEADINGS = _set("warmup warmups warmup_iters n_warmup num_warmup")
ROW_NUMBER_HEADINGS = _set("# no nr id idx index row unnamed_0")
# `True` in one of these is a failure.
FAILURE_HEADINGS = _set("failed failure oom error error_message error_msg exception timed_out")
# A number other than 0 in one of these may be a failure.
FAILURE_COUNTS = _set(
    "errors n_errors num_errors error_count mismatches n_mismatches num_mismatches",
    "mismatch_count wrong failures exit_code exitcode return_code returncode",
)
SUMMARY_ROWS = _set("average avg mean median geomean geo_mean geometric_mean overall total hashes")
# These are also the names of operations and kernels.
EXTREME_ROWS = _set("min max minimum maximum sum best worst std stdev stddev")

# Words within a heading.
QUANTITIES = _by_word(
    time="time times latency lat runtime duration elapsed timing",
    rate="throughput bandwidth bw",
    size="memory mem vram",
    value="value speed perf performance",
)
STATISTICS = _by_word(
    mean="mean average avg", median="median med p50", minimum="min minimum", maximum="max maximum"
)
DEVIATIONS = _set("std stddev stdev sd sigma ± deviation")
# How far an output is from the reference's.
ERRORS = _set("err error errors diff difference residual linf mse rmse mae ulp ulps")
SIMILARITY = _set("cos cosine sim similarity")
DERIVED = ERRORS | _set(
    "atol rtol tol tolerance",
    "speedup speedups slowdown gain improvement faster slower vs ratio relative rel % pct percent",
    "percentage delta abs cos cosine psnr",
    "wrong mismatches bottleneck snr loss cv rsd var variance sem stderr iqr mad ci ci95 noise",
    "jitter spread util utilization utilisation efficiency eff mfu mbu sol roof roofline peak",
    "predicted expected theoretical ideal estimated est target limit overhead saved savings",
    "occupancy regs registers smem spills spill power watts energy clock mhz cycles intensity",
    "checksum score fps bound δ",
)
# These also name settings, such as `sparsity_pct` and `mlp_ratio`.
PROPORTIONS = _set("ratio % pct percent percentage rel relative target limit")
CHECKS = _set(
    "correct correctness valid validation validated passed pass ok match matches matched",
    "allclose close verified verify verification accuracy accurate check",
)
# In `matches_torch` and `pct_of_cublas`, the name is what the others were compared with.
COMPARISONS = _set("vs of to over relative match matches matched allclose close")
FILLERS = _set(
    "achieved effective measured execution exec per iter iteration call launch in of is dev",
    "standard",
)
FRACTIONAL_PARAMETERS = _set(
    "p top size sparsity density dropout eps alpha beta scale temperature mlp"
)
PARAMETERS = FRACTIONAL_PARAMETERS | _set(
    "m n k b h w c d s t l v batch bs bsz seq seqlen len length sizes dim dims hidden",
    "heads head nheads headdim hdim rows cols columns width height depth channels tokens ctx",
    "context vocab experts topk elements numel dtype precision causal layout stride padding",
    "groups shape shapes mode",
    "layer direction pass transpose trans model case problem workload input resolution",
)
# With these, a parameter's name is still a usual one, as in `num_kv_heads`.
QUALIFIERS = _set("num number of q k v kv qo in out output max vector matrix array type")
SIZES = _set(
    "size batch bs bsz seq seqlen len length dim hidden head heads headdim hdim rows cols tokens",
    "ctx context",
)
# After an implementation's name, the ends of its range.
BOUNDS = _set("lo hi low high lower upper")
# Headings in other languages. Chinese and Japanese put no spaces between their words.
_ENGLISH = _by_word(
    time="zeit laufzeit dauer latenz temps durée latence tiempo latencia tempo время "
    "耗时 时间 延迟 用时 時間",
    bandwidth="bandbreite durchsatz débit 带宽 吞吐量 吞吐",
    mean="mittelwert durchschnitt moyenne promedio média среднее 平均值 平均",
    median="médiane mediana медиана 中位数",
    std="standardabweichung stdabw écart-type desviación desvio 标准差",
    error="fehler abweichung erreur écart erro ошибка 误差",
    speedup="beschleunigung accélération aceleración ускорение 加速比",
    utilization="利用率",
)
_FOREIGN = re.compile(
    "|".join(
        word if word[0] > "\u3000" else rf"(?<![^\W_]){word}(?![^\W_])"
        for word in sorted(_ENGLISH, key=len, reverse=True)
    ),
    re.I,
)
SHAPES = _set("shape shapes dims dimensions mnk mxn mxnxk")
# Of the code and not of the problem, unless every implementation was run with each value.
TUNING = _set(
    "block blocks tile tiles tiling warps stages threads grid unroll split splitk config cfg",
    "configuration language lang dsl shared lines loc author source file",
)
PASSES = _by_word(forward="fwd forward", backward="bwd backward")
# A timed column with such a name says how the time was taken.
CLOCKS = _set("kernel gpu cuda device wall")
# And with such a name, it may be a part of a run and no rival's code.
PHASES = _set(
    "h2d d2h htod dtoh memcpy transfer total e2e wall real cpu gpu host device cold warm warmup",
    "prefill decode init setup alloc load build compilation compute comm small medium large",
)
# Only to guess what the others were checked against.
REFERENCES = _set(
    "ref reference baseline base torch pytorch eager native aten cublas cublaslt cudnn rocblas",
    "hipblas hipblaslt numpy vendor sdpa",
)
_OPERATIONS = (
    *("[sdh]?gemm|matmul", "gemv", "softmax", "layer_?norm", "rms_?norm", "batch_?norm"),
    *("attention|attn", "conv([123]d|olution)?", "gelu", "relu", "silu|swiglu", "rope|rotary"),
    *("transpose", "reduc(e|tion)|sum", "scan|cumsum", "sort", "topk", "embedding", "dropout"),
    *("cross_?entropy", "add|s?axpy", "copy", "histogram", "fft"),
)


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text[:200].lower())


def in_english(heading: str) -> str:
    return _FOREIGN.sub(lambda word: f" {_ENGLISH.get(word[0].lower(), word[0])} ", heading).strip()


def names_a_reference(text: str) -> bool:
    return not REFERENCES.isdisjoint(words_in(text))


def operations_in(text: str) -> list[str]:
    """The well-known operations that a name mentions."""
    name = "_".join(words_in(text))
    return [op for op in _OPERATIONS if re.search(rf"(^|_)({op})(_|$)", name)]


def is_operation(text: str) -> bool:
    return any(re.fullmatch(op, "_".join(words_in(text))) for op in _OPERATIONS)
