"""`ncu --csv`: a row for each launch and metric, or with `--page raw` for each launch."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats.profiles import kernels
from runs.importers.formats.profiles.kernels import Kernel, Launches
from runs.importers.results.builder import Builder, Method, each_file
from runs.importers.results.facts import fact
from runs.importers.results.figures import nanoseconds
from runs.importers.results.nodes import Node
from runs.importers.results.printouts import Record, prints_table, record_in, records
from runs.importers.results.tables import key_of
from runs.manifests.problems import InvalidInput
from runs.policy.gpus import known_device

_NOTES = "Profiled launches. The profiler may lock clocks and flush caches."
_METHOD = Method("Nsight Compute", "median", "profiler", notes=_NOTES)
_DURATION = "gpu_time_duration_sum"
_GPU = "device_attribute_display_name"
_ADVICE = "Profile with --set basic, or with --metrics gpu__time_duration.sum."


def _is_header(keys: list[str]) -> bool:
    return "kernel_name" in keys and (
        {"id", "process_id"} <= set(keys) or {"metric_name", "metric_unit"} <= set(keys)
    )


def _time(row: Record, key: str, unit: Node) -> float:
    match = re.fullmatch("([nuµm]?)s(econd)?", unit.text())
    if not match:
        raise unit.wrong("must be ns, us, ms or s")
    name = f"{match[1].replace('µ', 'u')}s"
    return float(nanoseconds(row.numeric(key, is_whole=name == "ns").positive(), name))


def _kernel(row: Record, metrics: dict[str, Record]) -> Kernel:
    """Old versions give a launch's sizes only as metrics."""

    def sizes(key: str) -> list[int]:
        if row[key] or key not in metrics:
            return kernels.dimensions(row[key])
        return [metrics[key].numeric("metric_value", is_whole=True).integer()]

    capability = row.numeric("cc").amount()
    return Kernel(
        row["kernel_name"].text(),
        kernels.grid_of(sizes("grid_size"), sizes("block_size")),
        row["device"].text(""),
        (metrics[_GPU]["metric_value"] if _GPU in metrics else row[_GPU]).text(""),
        f"sm_{round(capability * 10)}" if capability else "",
    )


def _launch_of(row: Record) -> tuple[object, ...]:
    return id(row.header), row["id"].value, row["process_id"].value, row["kernel_name"].value


def _launches(file: InputFile, bundle: Bundle) -> Iterator[tuple[Kernel, Record, float]]:
    units, wanted = None, ("duration", _DURATION, _GPU, "grid_size", "block_size")
    table = records(file, bundle, _is_header, read_row=partial(record_in, fewest=5))
    for _, rows in groupby(table, _launch_of):
        metrics: dict[str, Record] = {}
        for row in rows:
            name = key_of(row["metric_name"].value or "")
            if name in wanted:
                metrics.setdefault(name, row)
        with bundle.collecting():
            if "id" not in row.header.places:
                raise InvalidInput.at(file.where, "is a summary; print it without --print-summary")
            if not row["id"] and _DURATION in row.header.places:
                units = row
            elif timed := metrics.get(_DURATION) or metrics.get("duration"):
                time = _time(timed, "metric_value", timed["metric_unit"])
                yield _kernel(timed, metrics), timed, time
            elif row[_DURATION] and units:
                yield _kernel(row, metrics), row, _time(row, _DURATION, units[_DURATION])
            else:
                bundle.skip("launch with no duration")


def _check_device(file: InputFile, bundle: Bundle, profiled: set[str]) -> None:
    if len(profiled) > 1:
        message = f"holds launches on several kinds of GPU ({', '.join(sorted(profiled))})"
        raise InvalidInput.at(file.where, f"{message}; profile one at a time, with --devices")
    device = known_device(fact(bundle, "gpu").text("")) if profiled else None
    if device and device.architecture not in profiled:
        bundle.warn(
            f"{file.name} was profiled on {min(profiled)}, but {device.product} is "
            f"{device.architecture}. Check the fact gpu."
        )


def _read(file: InputFile, builder: Builder) -> None:
    bundle = builder.bundle
    launches, errors = Launches(), len(bundle.problems)
    for kernel, row, time in _launches(file, bundle):
        launches.add(kernel, row.where, time)
    rows = launches.timed()
    if not rows and len(bundle.problems) == errors:
        kernels.report_other_table(file, bundle, _ADVICE)
    unnamed = {row.kernel.architecture for row in rows if not row.kernel.gpu}
    _check_device(file, bundle, unnamed - {""})
    kernels.add_profile(file, rows, _METHOD, builder)


def recognises(file: InputFile) -> bool:
    return prints_table(file, "kernel.name", _is_header)


FORMAT = Format(
    "nsight-compute",
    "Nsight Compute CSV",
    recognises,
    each_file("nsight-compute", _read),
    kernels.FACTS,
)
