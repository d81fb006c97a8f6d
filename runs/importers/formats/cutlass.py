"""The CUTLASS profiler's CSV, and what it prints."""

import re
from collections.abc import Iterable

from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats import cutlass_console
from runs.importers.results.builder import UNCHECKED, Builder, Code, Method, Result, each_file
from runs.importers.results.facts import PROVENANCE
from runs.importers.results.figures import Figure, mean_rates
from runs.importers.results.printouts import Record
from runs.importers.results.spelling import listed, parameter_text
from runs.importers.results.tables import Table, TableRow, find_header, key_of

_METHOD = Method("CUTLASS profiler", "mean")
_VERIFIED = "cutlass_verification"
_FIXED = {"problem", "provider", "operationkind", "operation", "disposition", "status"}
_RESULTS = re.compile(r"bytes|flops(_byte)?|runtime(_\d+)?|gb_s|gflops")
# Columns that say how the kernel does the work. All others say what the work is.
_CHOSEN_AT_LAUNCH = re.compile(r"split_k_\w+|raster_order|swizzle_size|use_pdl")
_BUILT_IN = re.compile(
    r"(cta|cluster|warps|inst)_\w+|stages|op_class|accum|(min|max)_cc|gemm_kind|iterator_algorithm"
    r"|enable_\w+"
)
_STATUSES = {
    "passed": "passed",
    "not_verified": "passed",
    "incorrect": "incorrect_numerical",
    "failed": "runtime_error",
}
_NOT_RESULTS = ("not_run", "not_supported", "invalid_problem")
_USUAL_ACCUMULATORS = ("f32", "f64", "s32", "cf32", "cf64")
_NARROWED_INPUTS = re.compile(r"\d(bf16|f16|tf32)(gemm|fprop|dgrad|wgrad)")


def _is_header(keys: list[str]) -> bool:
    return {"provider", "operationkind", "disposition"} <= {key.replace("_", "") for key in keys}


def _arguments(row: TableRow | Record) -> dict[str, str]:
    """Columns before `Problem` are the user's own tags."""
    keys = list(row.table.headings if isinstance(row, TableRow) else row.header.places)
    keys = keys[keys.index("problem") :] if "problem" in keys else keys
    return {
        key: parameter_text(row.parameter(key))
        for key in keys
        if row[key] and key.replace("_", "") not in _FIXED and not _RESULTS.fullmatch(key)
    }


def _code(row: TableRow | Record, arguments: dict[str, str]) -> Code:
    provider, name = row["provider"].text(), row["operation"].text()
    chosen = {key: value for key, value in arguments.items() if _CHOSEN_AT_LAUNCH.fullmatch(key)}
    built_in = {key: value for key, value in arguments.items() if _BUILT_IN.fullmatch(key)}
    if provider.lower() != "cutlass":
        name = f"{provider} in place of {name}"
    name = f"{name} ({listed(chosen)})" if chosen else name
    return Code(name, tuning=listed(built_in), default_project=provider)


def _precision(name: str, arguments: dict[str, str]) -> dict[str, str]:
    """Less exact arithmetic than the operands suggest is other work."""
    lower = {}
    accumulator = arguments.get("accum", "f32").replace("fp", "f")
    if accumulator not in _USUAL_ACCUMULATORS:
        lower["accum"] = parameter_text(accumulator)
    operand = arguments.get("a") or arguments.get("activation", "")
    narrowed = _NARROWED_INPUTS.search(name)
    if narrowed and operand.startswith("f32"):
        lower["math"] = parameter_text(narrowed[1])
    return lower


def _result(row: TableRow | Record, disposition: str, file_is_verified: bool) -> Result:
    if disposition not in _STATUSES:
        raise row["disposition"].wrong(f"must be one of {', '.join([*_STATUSES, *_NOT_RESULTS])}")
    status = _STATUSES[disposition]
    if status == "passed" and row["status"].text().lower() != "success":
        status = "runtime_error"
    arguments = _arguments(row)
    work = {
        key: value
        for key, value in arguments.items()
        if not _CHOSEN_AT_LAUNCH.fullmatch(key) and not _BUILT_IN.fullmatch(key)
    }
    if arguments.get("gemm_kind", "gemm").lower() not in ("gemm", "universal"):
        work["gemm_kind"] = arguments["gemm_kind"]  # Sparse or grouped is other work.
    # They scale the result; a whole number there is not a size.
    scales: dict[str, str] = {key: work.pop(key) for key in ("alpha", "beta") if key in work}
    verified = file_is_verified if disposition == "failed" else disposition != "not_verified"
    result = Result(
        row.where,
        (row["operationkind"] or row["operation_kind"]).text(),
        _METHOD,
        _code(row, arguments),
        work,
        scales | _precision(row["operation"].text(), arguments),
        other_names=[row["operation"].text()],
        status=status,
        comparator=_VERIFIED if verified else UNCHECKED,
    )
    if status == "passed":
        time = Figure(row.numeric("runtime").positive(), "ms", "mean")
        # Its GB/s are GiB/s.
        rates = {"gflops": row.numeric("gflops").amount(), "gib_s": row.numeric("gb_s").amount()}
        result.figures = [time, *mean_rates(rates)]
    else:
        result.note = f"Disposition {disposition}, status {row['status'].text('not stated')}."
    return result


def _was_not_timed(row: TableRow | Record) -> bool:
    """With --profiling-enabled=false it is checked, and its time is written as 0."""
    ran = row["status"].text("").lower() == "success" and not row["gflops"]
    return ran and row["runtime"].text("0") == "0"


def _add_rows(rows: Iterable[TableRow | Record], verified: bool, builder: Builder) -> None:
    for row in rows:
        with builder.bundle.collecting():
            disposition = key_of(row["disposition"].text())
            if disposition in _NOT_RESULTS:
                builder.bundle.skip(f"row that is {disposition}")
            elif _STATUSES.get(disposition) == "passed" and _was_not_timed(row):
                builder.bundle.skip("row that was not timed")
            else:
                builder.add(_result(row, disposition, verified))


def _read(file: InputFile, builder: Builder) -> None:
    bundle = builder.bundle
    if cutlass_console.recognises(file):
        printed = cutlass_console.rows(file, bundle, _is_header)
        _add_rows(printed, cutlass_console.is_verified(file), builder)
        return
    table = Table(file, bundle, _is_header, "Provider, OperationKind and Disposition")
    verified = bool({"passed", "incorrect"} & set(map(key_of, table.column("disposition"))))
    _add_rows(table.rows(), verified, builder)


def recognises(file: InputFile) -> bool:
    return cutlass_console.recognises(file) or bool(find_header(file, _is_header))


FORMAT = Format(
    "cutlass",
    "CUTLASS profiler CSV or output",
    recognises,
    each_file("cutlass-profiler", _read),
    ("gpu", "observed_at", *PROVENANCE),
)
