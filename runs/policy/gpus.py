"""What devices are called and what they can do, from `devices.csv`.

docs/floors.md explains its columns. Importers hash a device's product and architecture, so a new
architecture or spelling there would give a known file new digests.
"""

import csv
import re
from dataclasses import dataclass, field
from pathlib import Path

from runs.policy.names import slugify
from runs.policy.peaks import ARITHMETIC, Peaks

CPU = "cpu"


@dataclass(frozen=True)
class Device:
    vendor: str
    product: str
    architecture: str = "unknown"
    spellings: tuple[str, ...] = ()
    peaks: Peaks | None = field(default=None, compare=False)

    @property
    def slug(self) -> str:
        return slugify(self.product)

    @property
    def cache(self) -> int | None:
        """Its last-level cache in whole MiB, if that is known."""
        if self.peaks and self.peaks.cache_mib:
            return int(self.peaks.cache_mib)
        return None


_BRAND_WORDS = {"nvidia", "amd", "intel", "geforce", "tesla", "instinct", "radeon", "r", "tm"}
_FILLER_WORDS = {"data", "center", "gpu", "graphics"}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _key(name: str) -> str:
    return "".join(word for word in _words(name) if word not in _BRAND_WORDS | _FILLER_WORDS)


def _names_in(cell: str) -> tuple[str, ...]:
    return tuple(cell.split("; ")) if cell else ()


def _figure_in(cell: str) -> float | None:
    return None if cell == "?" else float(cell.removesuffix("*"))


def _peaks_in(row: dict[str, str]) -> Peaks | None:
    if not row["gb_s"]:
        return None
    bandwidth, cache_mib = _figure_in(row["gb_s"]), _figure_in(row["cache_mib"])
    rates = {name: row[name] for name in ARITHMETIC if row[name] != "-"}
    return Peaks(
        product=row["product"],
        bandwidth=int(bandwidth) if bandwidth else None,
        cache_bytes=int(cache_mib * 2**20) if cache_mib else None,
        tflops={name: _figure_in(cell) for name, cell in rates.items()},
        doubled=frozenset(name for name, cell in rates.items() if cell.endswith("*")),
    )


def _read_table() -> tuple[list[Device], dict[str, Peaks | None]]:
    """The devices whose names are hashed, and the figures by the key of every name."""
    lines = Path(__file__).with_name("devices.csv").read_text("utf-8").splitlines()
    rows = {row["product"]: row for row in csv.DictReader(lines, skipinitialspace=True)}
    devices, peaks_by_name = [], {}
    for product, row in rows.items():
        spellings = _names_in(row["spellings"])
        peaks = _peaks_in(rows[row["figures_of"] or product])
        for name in (product, *spellings, *_names_in(row["driver_names"])):
            peaks_by_name[_key(name)] = peaks
        if row["architecture"]:
            vendor = _words(product)[0]
            devices.append(Device(vendor, product, row["architecture"], spellings, peaks))
    return devices, peaks_by_name


DEVICES, _PEAKS_BY_NAME = _read_table()
GENERATIONS = {
    architecture: name
    for name, architectures in {
        "Pascal": "sm_60 sm_61",
        "Volta": "sm_70",
        "Turing": "sm_75",
        "Ampere": "sm_80 sm_86",
        "Ada Lovelace": "sm_89",
        "Hopper": "sm_90",
        "Blackwell": "sm_100 sm_103 sm_120 sm_121",
        "CDNA": "gfx908",
        "CDNA 2": "gfx90a",
        "CDNA 3": "gfx942",
        "CDNA 4": "gfx950",
        "RDNA 3": "gfx1100",
        "RDNA 4": "gfx1201",
    }.items()
    for architecture in architectures.split()
}

_VENDOR_WORDS = {
    "nvidia": {"nvidia", "geforce", "tesla", "quadro", "rtx", "gtx"},
    "amd": {"amd", "radeon", "instinct", "epyc", "ryzen"},
    "intel": {"intel", "xeon"},
    "apple": {"apple"},
}
_CPU_WORDS = {"cpu", "processor", "xeon", "epyc", "ryzen", "threadripper", "graviton"}
_BY_SPELLING = {_key(name): d for d in DEVICES for name in (d.product, *d.spellings)}


def known_device(name: str) -> Device | None:
    return _BY_SPELLING.get(_key(name))


def peaks_of(name: str) -> Peaks | None:
    """By any name that a manifest, a driver or `lspci` gives. Its `product` is the same for all."""
    bracketed = re.search(r"\[([^][]+)\]", name)
    # A module, a virtual function or a host function is the same chip.
    name = re.sub(r" (OAM|VF|HF)$", "", (bracketed[1] if bracketed else name).strip(), flags=re.I)
    return _PEAKS_BY_NAME.get(_key(name))


def identify(name: str) -> Device:
    """The table's device, or the name as written with only the vendor that it states."""
    device = known_device(name)
    if device:
        return device
    words = set(_words(name))
    vendor = next((vendor for vendor, marks in _VENDOR_WORDS.items() if words & marks), "unknown")
    return Device(vendor, " ".join(name.split()), CPU if words & _CPU_WORDS else "unknown")
