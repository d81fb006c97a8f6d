"""What can be said about an environment from its manifest."""

from dataclasses import replace
from typing import Any

from runs.policy.gpus import Device, known_device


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


def summary(spec: dict[str, Any]) -> str:
    """What tells this environment from others on the same device."""
    software = spec["software"]
    framework = software.get("framework")
    parts = [
        spec["hardware"].get("formFactor", "").replace("runner:", "runner "),
        f"{framework['name']} {framework['version']}" if framework else "",
        f"CUDA {software['cudaToolkit']}" if "cudaToolkit" in software else "",
        f"driver {software['driver']}" if "driver" in software else "",
        *(f"{k.replace('_', ' ')} {v}" for k, v in sorted(software.get("libraries", {}).items())),
    ]
    return ", ".join(filter(None, parts))[:200]
