"""The CUTLASS profiler's CSV."""

import re

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.results.builder import UNCHECKED, Builder, Code, Method, Result
from runs.importers.results.facts import PROVENANCE
from runs.importers.results.figures import Figure
from runs.importers.results.spelling import listed, parameter_text
from runs.importers.results.tables import Row, Table, find_header, key_of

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


def _is_header(keys: list[str], below: list[list[str]]) -> bool:
    return {"provider", "operationkind", "disposition"} <= {key.replace("_", "") for key in keys}


def _arguments(row: Row) -> dict[str, str]:
    """Columns before `Problem` are the user's own tags."""
    keys = list(row.table.headings)
    keys = keys[keys.index("problem") :] if "problem" in keys else keys
    return {
        key: parameter_text(row.parameter(key))
        for key in keys
        if row[key] and key.replace("_", "") not in _FIXED and not _RESULTS.fullmatch(key)
    }


def _code(row: Row, arguments: dict[str, str]) -> Code:
    provider, name = row["provider"].text(), row["operation"].text()
    chosen = {key: value for key, value in arguments.items() if _CHOSEN_AT_LAUNCH.fullmatch(key)}
    built_in = {key: value for key, value in arguments.items() if _BUILT_IN.fullmatch(key)}
    if provider.lower() != "cutlass":
        name = f"{provider} in place of {name}"
    name = f"{name} ({listed(chosen)})" if chosen else name
    return Code(name, tuning=listed(built_in), default_project=provider)


def _result(row: Row, disposition: str, file_is_verified: bool) -> Result:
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
        scales,
        other_names=[row["operation"].text()],
        status=status,
        comparator=_VERIFIED if verified else UNCHECKED,
    )
    if status == "passed":
        rates = {"gflops": "gflops", "gb_s": "gib_s"}  # Its GB/s are GiB/s.
        result.figures = [Figure(row.numeric("runtime").positive(), "ms", "mean")] + [
            Figure(value, unit, "mean")
            for key, unit in rates.items()
            if (value := row.numeric(key).amount())
        ]
    else:
        result.note = f"Disposition {disposition}, status {row['status'].text('not stated')}."
    return result


def read(files: list[InputFile], bundle: Bundle) -> None:
    builder = Builder(bundle, "cutlass-profiler")
    for file in files:
        with bundle.collecting():
            table = Table(file, bundle, _is_header, "Provider, OperationKind and Disposition")
            verified = bool({"passed", "incorrect"} & set(map(key_of, table.column("disposition"))))
            for row in table.rows():
                with bundle.collecting():
                    disposition = key_of(row["disposition"].text())
                    if disposition in _NOT_RESULTS:
                        bundle.skip(f"row that is {disposition}")
                    else:
                        builder.add(_result(row, disposition, verified))


def recognises(file: InputFile) -> bool:
    return bool(find_header(file, _is_header))


FORMAT = Format(
    "cutlass", "CUTLASS profiler CSV", recognises, read, ("gpu", "observed_at", *PROVENANCE)
)
