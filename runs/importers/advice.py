"""Names a file that is known and not read, and says how to get one that is."""

import re
from typing import NamedTuple

from runs.importers.files import InputFile
from runs.importers.results.printouts import markdown_headers, printed_head

_TABLE = "a table with one result a row, as in the template at /formats/results-table.csv"
_NSYS = "Write its kernel summary: nsys stats --report cuda_gpu_kern_sum --format csv FILE."
_NCU = "Run ncu with --csv."
_VLLM = "Run vllm bench serve with --save-result, and import the JSON."
_GOOGLE = "Run it with --benchmark_out=FILE.json."
_PYTEST = "Run it with --benchmark-json=FILE.json."
_NVBENCH = "Run it with --json FILE.json."
_HYPERFINE = f"Put each command's mean, which --export-csv writes in seconds, into {_TABLE}."
_OTHER_CLIENT = (
    "None of its files is read. Measure the server with vllm bench serve --save-result, "
    "or write the run as serving manifests."
)


class Kind(NamedTuple):
    pattern: str
    what: str
    remedy: str

    def __str__(self) -> str:
        return f"It looks like {self.what}. {self.remedy}"


def _header(*headings: str) -> str:
    """A pattern for these headings in a row: aligned, as CSV, or between bars."""
    return r'[ \t",;|│┃]{1,200}'.join(headings)


_NCU_REPORT = ("an Nsight Compute report", "Write it as CSV: ncu --import FILE --csv.")
_LLAMA_BENCH = ("llama-bench's CSV or JSON", "Run it with -o md.")
_BY_NAME = (
    Kind(r"\.ncu-rep$", *_NCU_REPORT),
    Kind(r"\.py$", "Python code", "Import the results that running it gives."),
    Kind(r"\.(nsys-rep|qdrep)$", "an Nsight Systems report", _NSYS),
)
_BY_FIRST_BYTES = (
    Kind(r"\ANVR\0", *_NCU_REPORT),
    Kind(
        r"\ASQLite format 3",
        "an SQLite database",
        "From rocprofv3, ask for --output-format csv, or save what rocpd summary -i FILE prints. "
        f"From Nsight Systems: {_NSYS}",
    ),
    Kind(r"\APAR1\x15", "a Parquet file", "Save its rows as CSV, or KernelBot's as JSON lines."),
    Kind(r"\A\xd0\xcf\x11\xe0", "an old Office file", "Save it as .xlsx or CSV."),
    Kind(
        r"\A(%PDF|\x89PNG|\xff\xd8\xff)",
        "a document or picture",
        f"Type its figures into {_TABLE}.",
    ),
)
_WEB_PAGE = Kind(
    r"(?i)\A\s*<(!doctype )?html",
    "a web page",
    "Download the raw file, not the page that shows it.",
)
_JSON = (
    Kind(r'"avg_ts"\s*:', *_LLAMA_BENCH),
    Kind(
        r'"traceEvents"\s*:',
        "a timeline",
        "From PyTorch, save what key_averages().table() prints. Otherwise put its kernels' times "
        f"into {_TABLE}.",
    ),
    Kind(r'"rocprofiler-sdk-tool"\s*:', "rocprofv3's JSON", "Run it with --output-format csv."),
    Kind(r'"exit_codes"\s*:\s*\[', "hyperfine's JSON", _HYPERFINE),
    Kind(r'"request_throughput"\s*:\s*\{\s*"unit"', "GenAI-Perf's or AIPerf's JSON", _OTHER_CLIENT),
)
# Tables that the general reader would take, and misread. Each is known by its header.
_TABLES = (
    Kind(_header("Metric Name", "Metric Unit", "Metric Value"), "Nsight Compute's text", _NCU),
    Kind(r"^ *Section: GPU Speed", "Nsight Compute's text", _NCU),
    Kind(
        _header(r"Time\(%\)", "Time", "Calls", "Avg") + r"|^==\d+== Profiling result:",
        "nvprof's output",
        f"Profile with nsys profile instead. {_NSYS}",
    ),
    Kind(
        _header("Index", "KernelName", "gpu-id"),
        "rocprof's list of launches",
        "Run it with --stats, and import the file that ends in .stats.csv.",
    ),
    Kind(
        r"^ *Benchmark +Time +CPU\b|" + _header("Benchmark", "Time", "CPU", "Iterations"),
        "Google Benchmark's text",
        _GOOGLE,
    ),
    Kind(
        _header("name", "iterations", "real_time", "cpu_time", "time_unit"),
        "Google Benchmark's CSV",
        _GOOGLE,
    ),
    Kind(_header(r"Name \(time in \w+\)", "[A-Z]"), "pytest-benchmark's text", _PYTEST),
    Kind(_header("stddev", "median", "iqr", "outliers"), "pytest-benchmark's CSV", _PYTEST),
    Kind(r"\| +Samples +\| +CPU Time +\| +Noise", "NVBench's Markdown", _NVBENCH),
    Kind(
        _header("Ref Time", "Ref Noise", "Cmp Time", "Cmp Noise"),
        "NVBench's comparison",
        "Import the two JSON files that it compares.",
    ),
    Kind(_header("Command", r"Mean \[\w+\]", r"Min \[\w+\]"), "hyperfine's table", _HYPERFINE),
    Kind(
        _header("command", "mean", "stddev", "median", "user", "system"),
        "hyperfine's CSV",
        _HYPERFINE,
    ),
    Kind(
        _header("(Statistic|Metric)", "avg", "min", "max", r"(sum|p\d+)"),
        "GenAI-Perf's or AIPerf's table",
        _OTHER_CLIENT,
    ),
    Kind(_header("avg_ns", "stddev_ns", "avg_ts"), *_LLAMA_BENCH),
    Kind(
        _header("model_id", "tokenizer_id", "num_prompts"),
        "the summary of a vLLM sweep",
        "Import the JSON files that the sweep saved beside it.",
    ),
)
# Output that is no table. Each is known by a line with a figure, which no mention of it has.
_LOGS = (
    Kind(
        r"Traffic request rate: +\S+ *$",
        "what SGLang's serving benchmark prints",
        "Run it with --output-file FILE.jsonl, and import that file.",
    ),
    Kind(
        r"== Serving Benchmark Result ==|Successful requests: {2,}\d",
        "what vLLM's serving benchmark prints",
        _VLLM,
    ),
    Kind(
        r"^Throughput: [\d.]+ requests/s, [\d.]+ total tokens/s|^Avg latency: [\d.]+ seconds",
        "what vLLM's offline benchmarks print",
        f"None of their files is read. {_VLLM}",
    ),
    Kind(r"^==PROF== ", "Nsight Compute's text", _NCU),
    Kind(r"^Pass: (Cold|Batch): +\d", "NVBench's log", _NVBENCH),
    Kind(r"Time \(mean ± \w\): +\d", "hyperfine's text", _HYPERFINE),
    Kind(
        r"GPU Compute Time: min = \d",
        "trtexec's log",
        f"Put the mean of its GPU Compute Time into {_TABLE}.",
    ),
    Kind(r"= PERFORMANCE OVERVIEW *$", "trtllm-bench's report", _OTHER_CLIENT),
)


def _first(kinds: tuple[Kind, ...], text: str) -> Kind | None:
    return next((kind for kind in kinds if re.search(kind.pattern, text, re.M)), None)


def _kind_of(file: InputFile, text: str) -> Kind | None:
    with file.path.open("rb") as stream:
        start = stream.read(16).decode("latin-1")
    of_its_text = _JSON if re.match(r"\s*(\[\s*)?\{", text) else (_WEB_PAGE, *_TABLES, *_LOGS)
    return (
        _first(_BY_FIRST_BYTES, start)
        or _first(_BY_NAME, file.name.lower())
        or _first(of_its_text, text)
    )


def known_kind(file: InputFile) -> str | None:
    """What it is and what to do, if it is a kind of file that no table should be read from."""
    text = printed_head(file)
    kind = _kind_of(file, text)
    if not kind:
        return None
    has_own_table = any(not _first(_TABLES, header) for header in markdown_headers(text))
    if has_own_table and kind in _LOGS:
        return None
    if has_own_table and kind in _TABLES:
        return f"{kind} To import another of its tables, copy that into a file of its own."
    return str(kind)


def advice_for(file: InputFile) -> str:
    """For a file that nothing read. A log is named even beside a table, which held no results."""
    known = known_kind(file) or _kind_of(file, printed_head(file))
    if known:
        return str(known)
    return f"Import the JSON or CSV that your tool can write, or else {_TABLE}."
