"""What can be said about an environment from its manifest."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from runs.policy.gpus import Device, known_device

_LONGEST_SUMMARY = 200
_SPELLINGS = {"cuda": "CUDA", "rocm": "ROCm"}


def device_of(spec: dict[str, Any]) -> Device:
    """The table's device, or the one that the manifest states."""
    hardware = spec["hardware"]
    stated = Device(hardware["vendor"], hardware["product"], hardware["architecture"])
    # Catalogs write H100 and PCIe apart. A runner's label is a fleet, and no variant.
    variant = known_device(f"{stated.product} {hardware.get('formFactor', '')}")
    return (
        variant
        or known_device(stated.product)
        or replace(stated, product=stated.product.strip() or "Unnamed")
    )


def set_up_words(versions: Mapping[str, str]) -> list[str]:
    """Such as `ROCm 6.4` for each. The free text under `setup` speaks for itself."""
    return [
        text if name == "setup" else f"{_SPELLINGS.get(name, name).replace('_', ' ')} {text}"
        for name, text in versions.items()
    ]


def summary(spec: dict[str, Any]) -> str:
    """What tells this environment from others on the same device."""
    software = spec["software"]
    framework = software.get("framework")
    parts = [
        spec["hardware"].get("formFactor", "").replace("runner:", "runner "),
        f"{framework['name']} {framework['version']}" if framework else "",
        f"CUDA {software['cudaToolkit']}" if "cudaToolkit" in software else "",
        f"driver {software['driver']}" if "driver" in software else "",
        *set_up_words(dict(sorted(software.get("libraries", {}).items()))),
    ]
    return shortened_apart(", ".join(filter(None, parts)))


def shortened_apart(label: str) -> str:
    """A long label is cut, and ends in a hash, so that two that differ late still differ."""
    if len(label) <= _LONGEST_SUMMARY:
        return label
    ending = f"… ({hashlib.sha256(label.encode()).hexdigest()[:6]})"
    return label[: _LONGEST_SUMMARY - len(ending)] + ending
