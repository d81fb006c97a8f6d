"""A manifest's spec as flat, labelled fields."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from runs.policy.units import format_value

FieldPath = tuple[str, ...]

_LABELS = {
    "harness.name": "Harness",
    "harness.version": "Harness version",
    "harness.repository": "Harness repository",
    "harness.commit": "Harness commit",
    "correctness.reference": "Checked against",
    "comparability.family": "Protocol family",
    "comparability.notes": "Notes",
    "hardware.count": "Devices",
    "hardware.memoryBytes": "Memory",
    "software.cudaToolkit": "CUDA toolkit",
    "software.libraries.rocm": "ROCm",
    "software.libraries.toolkit": "Toolkit",
    "software.libraries.setup": "Set-up",
    "options.cuda": "CUDA toolkit",
    "options.rocm": "ROCm",
    "options.setup": "Set-up",
    "software.kernel": "OS kernel",
    "software.framework.name": "Framework",
    "software.framework.version": "Framework version",
    "settings.eccEnabled": "ECC enabled",
}
_UNITS = {"hardware.memoryBytes": "bytes", "measurement.warmupDuration": "ns"}


class Field(NamedTuple):
    label: str
    text: str
    is_link: bool = False


def flatten(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Lists are leaves."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from flatten(child, (*path, key))
    else:
        yield path, value


@lru_cache(maxsize=1024)
def label_of(path: FieldPath) -> str:
    if ".".join(path) in _LABELS:
        return _LABELS[".".join(path)]
    if "environmentVariables" in path or "libraries" in path:
        return path[-1] if "environmentVariables" in path else path[-1].replace("_", " ")
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", path[-1]).capitalize()


def text_of(path: FieldPath, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if unit := _UNITS.get(".".join(path)):
        return format_value(value, unit)
    return "not stated" if value is None or value == "unknown" else str(value)


def labelled(spec: dict[str, Any], *sections: str, without: tuple[str, ...] = ()) -> list[Field]:
    """The fields under `sections`, in that order; all of them if none is named."""
    ordered = {name: spec[name] for name in sections or spec if name in spec}
    return [
        Field(label_of(path), text_of(path, value), path == ("harness", "repository"))
        for path, value in flatten(ordered)
        if ".".join(path) not in without
    ]
