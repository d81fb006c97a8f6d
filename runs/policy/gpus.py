"""What devices are called, and which figures a name stands for."""

import re
from dataclasses import dataclass

from runs.policy.names import slugify
from runs.policy.peaks import OTHER_NAMES, PEAKS, Peaks

CPU = "cpu"


@dataclass(frozen=True)
class Device:
    vendor: str
    product: str
    architecture: str = "unknown"
    # Peak memory bandwidth in GB/s and last-level cache in whole MiB. Absent where unsure.
    bandwidth: int | None = None
    cache: int | None = None
    spellings: tuple[str, ...] = ()

    @property
    def slug(self) -> str:
        return slugify(self.product)


_BRAND_WORDS = {"nvidia", "amd", "intel", "geforce", "tesla", "instinct", "radeon", "r", "tm"}
_FILLER_WORDS = {"data", "center", "gpu", "graphics"}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _key(name: str) -> str:
    return "".join(word for word in _words(name) if word not in _BRAND_WORDS | _FILLER_WORDS)


_PEAKS_BY_NAME = {
    _key(name): row
    for product, row in PEAKS.items()
    for name in (product, *OTHER_NAMES.get(product, ()))
}


def _device(vendor: str, product: str, architecture: str, *spellings: str) -> Device:
    peaks = _PEAKS_BY_NAME.get(_key(product))
    cache = peaks.cache_bytes // 2**20 if peaks and peaks.cache_bytes else None
    return Device(
        vendor, product, architecture, peaks.bandwidth if peaks else None, cache, spellings
    )


def _nvidia(name: str, sm: int, *spellings: str) -> Device:
    return _device("nvidia", f"NVIDIA {name}", f"sm_{sm}", *spellings)


def _amd(name: str, gfx: str) -> Device:
    return _device("amd", f"AMD {name}", f"gfx{gfx}")


# Importers hash these names and architectures, so a new row or spelling would give a known file new
# digests. A further device or driver name belongs in `peaks`.
DEVICES = (
    _nvidia("B300", 103),
    _nvidia("GB300", 103),
    _nvidia("B200", 100),
    _nvidia("B200 SXM", 100),
    _nvidia("GB200", 100),
    _nvidia("GH200", 90),
    _nvidia("H200", 90),
    _nvidia("H200 SXM", 90),
    _nvidia("H200 NVL", 90),
    _nvidia("H100", 90),
    _nvidia("H100 SXM", 90, "H100 80GB HBM3", "H100 SXM5", "H100 SXM5 80GB"),
    _nvidia("H100 PCIe", 90, "H100 PCIe 80GB"),
    _nvidia("H100 NVL", 90),
    _nvidia("H800", 90),
    _nvidia("H20", 90),
    _nvidia("A100", 80),
    _nvidia("A100 SXM4 80GB", 80, "A100 SXM 80GB", "A100 80GB SXM"),
    _nvidia("A100 SXM4 40GB", 80, "A100 SXM 40GB", "A100 40GB SXM"),
    _nvidia("A100 PCIe 80GB", 80, "A100 80GB PCIe"),
    _nvidia("A100 PCIe 40GB", 80, "A100 40GB PCIe"),
    _nvidia("A800", 80),
    _nvidia("A800 SXM4 80GB", 80),
    _nvidia("A40", 86),
    _nvidia("A30", 80),
    _nvidia("A10", 86),
    _nvidia("A10G", 86),
    _nvidia("L40S", 89),
    _nvidia("L40", 89),
    _nvidia("L4", 89),
    _nvidia("T4", 75),
    _nvidia("V100", 70),
    _nvidia("V100 SXM2 16GB", 70),
    _nvidia("V100 SXM2 32GB", 70),
    _nvidia("P100", 60),
    _nvidia("Quadro GV100", 70),
    _nvidia("Quadro GP100", 60),
    _nvidia("RTX A6000", 86, "A6000"),
    _nvidia("RTX 6000 Ada", 89, "RTX 6000 Ada Generation"),
    _nvidia("GeForce RTX 5090", 120),
    _nvidia("GeForce RTX 5080", 120),
    _nvidia("GeForce RTX 4090", 89),
    _nvidia("GeForce RTX 4080", 89),
    _nvidia("GeForce RTX 3090", 86),
    _nvidia("GeForce RTX 3080", 86),
    _nvidia("GeForce RTX 2080 Ti", 75),
    _amd("Instinct MI355X", "950"),
    _amd("Instinct MI350X", "950"),
    _amd("Instinct MI325X", "942"),
    _amd("Instinct MI300X", "942"),
    _amd("Instinct MI300A", "942"),
    _amd("Instinct MI250X", "90a"),
    _amd("Instinct MI250", "90a"),
    _amd("Instinct MI210", "90a"),
    _amd("Instinct MI100", "908"),
    _amd("Radeon RX 7900 XTX", "1100"),
    _amd("Radeon RX 9070 XT", "1201"),
    _device("intel", "Intel Data Center GPU Max 1550", "xe_hpc"),
    _device("intel", "Intel Data Center GPU Max 1100", "xe_hpc"),
    _device("intel", "Intel Arc A770", "xe_hpg"),
    _device("intel", "Intel Arc B580", "xe2_hpg"),
)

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
    device = known_device(name)
    return _PEAKS_BY_NAME.get(_key(device.product if device else name))


def identify(name: str) -> Device:
    """The table's device, or the name as written with only the vendor that it states."""
    if device := known_device(name):
        return device
    words = set(_words(name))
    vendor = next((vendor for vendor, marks in _VENDOR_WORDS.items() if words & marks), "unknown")
    return Device(vendor, " ".join(name.split()), CPU if words & _CPU_WORDS else "unknown")
