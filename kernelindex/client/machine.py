"""The hardware and software of a runner's machine. Never its host or user names."""

import csv
import json
import platform
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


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


def nvidia_devices(output: str) -> tuple[list[str], dict[str, str]]:
    rows = [row for row in csv.reader(output.splitlines(), skipinitialspace=True) if len(row) == 2]
    return [name for name, _ in rows], {"NVIDIA driver": rows[0][1]} if rows else {}


def amd_devices(output: str) -> tuple[list[str], dict[str, str]]:
    try:
        # Warnings may come before the JSON, and the keys' case varies between releases.
        report = json.JSONDecoder().raw_decode(output, max(output.find("{"), 0))[0]
        parts = {
            name: {k.lower(): str(v) for k, v in part.items()} for name, part in report.items()
        }
    except (ValueError, AttributeError):
        return [], {}
    cards = [part.get("card series", "") for name, part in parts.items() if name.startswith("card")]
    driver = parts.get("system", {}).get("driver version")
    return [card for card in cards if card], {"AMD driver": driver} if driver else {}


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
    amd = amd_devices(_output("rocm-smi", "--showproductname", "--showdriverversion", "--json"))
    # Only the release's numbers: a custom kernel's suffix may name its host.
    release = re.match(r"[\d.]*", platform.release())
    system = f"{platform.system()} {release[0] if release else ''} {platform.machine()}"
    gpus = list(dict.fromkeys(nvidia[0] + amd[0]))
    return Machine(gpus, cpu_name(), {"system": system, **nvidia[1], **amd[1]})
