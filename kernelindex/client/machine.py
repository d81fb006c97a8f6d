"""The hardware and software of a runner's machine. Never its host or user names."""

import csv
import json
import platform
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

# The GPUs' names, and their driver's version.
Devices = tuple[list[str], dict[str, str]]


class Machine(NamedTuple):
    gpus: list[str]
    cpu: str
    software: dict[str, str]


def _output(*command: str) -> str:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, timeout=30, check=True
        ).stdout
    except (OSError, UnicodeError, subprocess.SubprocessError):
        return ""


def _found(vendor: str, names: Iterable[Any], drivers: Iterable[Any]) -> Devices:
    """The vendors' tools print N/A for what they cannot read."""

    def stated(values: Iterable[Any]) -> list[str]:
        texts = (str(value or "").strip() for value in values)
        return [text for text in texts if text.strip("[]").upper() not in ("", "N/A")]

    # Only the number. For a driver that is part of the kernel, AMD's tools give the kernel's
    # release, or all of /proc/version with the user and host that built it.
    number = re.search(r"\d+(?:\.\d+)+", " ".join(stated(drivers)))
    return stated(names), {f"{vendor} driver": number[0]} if number else {}


def _json_in(output: str) -> Any:
    """Warnings may come before it, and the keys' case varies between releases."""
    start = re.search(r"^\s*(\{|\[\s*\{)", output, re.M)
    decoder = json.JSONDecoder(object_pairs_hook=lambda pairs: {k.lower(): v for k, v in pairs})
    return decoder.raw_decode(output, start.start(1) if start else 0)[0]


def nvidia_devices(output: str) -> Devices:
    rows = [row for row in csv.reader(output.splitlines(), skipinitialspace=True) if len(row) == 2]
    return _found("NVIDIA", (name for name, _ in rows), (driver for _, driver in rows))


def amd_devices(output: str) -> Devices:
    """From `rocm-smi`."""
    try:
        parts = _json_in(output)
        cards = [part.get("card series") for name, part in parts.items() if name.startswith("card")]
        return _found("AMD", cards, [parts.get("system", {}).get("driver version")])
    except (ValueError, AttributeError):
        return [], {}


def amd_smi_devices(output: str) -> Devices:
    try:
        report = _json_in(output)
        cards = list(report.get("gpu_data", []) if isinstance(report, dict) else report)
    except (ValueError, TypeError):
        return [], {}

    def each(section: str, *keys: str) -> list[Any]:
        parts = (card.get(section) for card in cards if isinstance(card, dict))
        return [part.get(key) for part in parts if isinstance(part, dict) for key in keys]

    return _found("AMD", each("asic", "market_name"), each("driver", "version", "driver_version"))


def cpu_name() -> str:
    with suppress(OSError):
        if match := re.search(r"^model name\s*:\s*(.+)", Path("/proc/cpuinfo").read_text(), re.M):
            return match[1].strip()
    brand = _output("sysctl", "-n", "machdep.cpu.brand_string").strip()
    return brand or platform.processor() or platform.machine()


def detect() -> Machine:
    nvidia = nvidia_devices(
        _output("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
    )
    amd = amd_smi_devices(_output("amd-smi", "static", "--asic", "--driver", "--json"))
    if not amd[0]:
        amd = amd_devices(_output("rocm-smi", "--showproductname", "--showdriverversion", "--json"))
    # Only the release's numbers: a custom kernel's suffix may name its host.
    release = re.match(r"[\d.]*", platform.release())
    system = f"{platform.system()} {release[0] if release else ''} {platform.machine()}"
    gpus = list(dict.fromkeys(nvidia[0] + amd[0]))
    return Machine(gpus, cpu_name(), {"system": system, **nvidia[1], **amd[1]})
