"""One table of devices: spellings, architectures, and the figures that bound a kernel's speed."""

import re
from dataclasses import dataclass

from runs.policy.names import slugify

CPU = "cpu"


@dataclass(frozen=True)
class Device:
    vendor: str
    product: str
    architecture: str = "unknown"
    # Peak memory bandwidth in GB/s and last-level cache in MB. Absent where unsure.
    bandwidth: int | None = None
    cache: int | None = None
    spellings: tuple[str, ...] = ()

    @property
    def slug(self) -> str:
        return slugify(self.product)


def _nvidia(
    name: str, sm: int, bandwidth: int | None = None, cache: int | None = None, *also: str
) -> Device:
    return Device("nvidia", f"NVIDIA {name}", f"sm_{sm}", bandwidth, cache, also)


def _amd(name: str, gfx: str, bandwidth: int | None = None, cache: int | None = None) -> Device:
    return Device("amd", f"AMD {name}", f"gfx{gfx}", bandwidth, cache)


# A name that leaves the variant open, such as plain H100, has no bandwidth.
DEVICES = (
    _nvidia("B300", 103),
    _nvidia("GB300", 103),
    _nvidia("B200", 100, 8000, 126),
    _nvidia("B200 SXM", 100, 8000, 126),
    _nvidia("GB200", 100, 8000, 126),
    _nvidia("GH200", 90),
    _nvidia("H200", 90, 4800, 50),
    _nvidia("H200 SXM", 90, 4800, 50),
    _nvidia("H200 NVL", 90, 4800, 50),
    _nvidia("H100", 90),
    _nvidia("H100 SXM", 90, 3350, 50, "H100 80GB HBM3", "H100 SXM5", "H100 SXM5 80GB"),
    _nvidia("H100 PCIe", 90, 2000, 50, "H100 PCIe 80GB"),
    _nvidia("H100 NVL", 90, 3900, 50),
    _nvidia("H800", 90),
    _nvidia("H20", 90),
    _nvidia("A100", 80),
    _nvidia("A100 SXM4 80GB", 80, 2039, 40, "A100 SXM 80GB", "A100 80GB SXM"),
    _nvidia("A100 SXM4 40GB", 80, 1555, 40, "A100 SXM 40GB", "A100 40GB SXM"),
    _nvidia("A100 PCIe 80GB", 80, 1935, 40, "A100 80GB PCIe"),
    _nvidia("A100 PCIe 40GB", 80, 1555, 40, "A100 40GB PCIe"),
    _nvidia("A800", 80),
    _nvidia("A800 SXM4 80GB", 80, 2039, 40),
    _nvidia("A40", 86, 696, 6),
    _nvidia("A30", 80, 933, 24),
    _nvidia("A10", 86, 600, 6),
    _nvidia("A10G", 86, 600, 6),
    _nvidia("L40S", 89, 864, 96),
    _nvidia("L40", 89, 864, 96),
    _nvidia("L4", 89, 300, 48),
    _nvidia("T4", 75, 320, 4),
    _nvidia("V100", 70),
    _nvidia("V100 SXM2 16GB", 70, 900, 6),
    _nvidia("V100 SXM2 32GB", 70, 900, 6),
    _nvidia("P100", 60),
    _nvidia("Quadro GV100", 70, 870, 6),
    _nvidia("Quadro GP100", 60, 732, 4),
    _nvidia("RTX A6000", 86, 768, 6, "A6000"),
    _nvidia("RTX 6000 Ada", 89, 960, 96, "RTX 6000 Ada Generation"),
    _nvidia("GeForce RTX 5090", 120, 1792, 96),
    _nvidia("GeForce RTX 5080", 120, 960, 64),
    _nvidia("GeForce RTX 4090", 89, 1008, 72),
    _nvidia("GeForce RTX 4080", 89, 717, 64),
    _nvidia("GeForce RTX 3090", 86, 936, 6),
    _nvidia("GeForce RTX 3080", 86),
    _nvidia("GeForce RTX 2080 Ti", 75, 616),
    _amd("Instinct MI355X", "950", 8000, 256),
    _amd("Instinct MI350X", "950", 8000, 256),
    _amd("Instinct MI325X", "942", 6000, 256),
    _amd("Instinct MI300X", "942", 5300, 256),
    _amd("Instinct MI300A", "942", 5300, 256),
    _amd("Instinct MI250X", "90a", 3277, 16),
    _amd("Instinct MI250", "90a", 3277, 16),
    _amd("Instinct MI210", "90a", 1638, 8),
    _amd("Instinct MI100", "908", 1229, 8),
    _amd("Radeon RX 7900 XTX", "1100", 960, 96),
    _amd("Radeon RX 9070 XT", "1201", 640, 64),
    Device("intel", "Intel Data Center GPU Max 1550", "xe_hpc", 3277, 408),
    Device("intel", "Intel Data Center GPU Max 1100", "xe_hpc", 1229, 108),
    Device("intel", "Intel Arc A770", "xe_hpg"),
    Device("intel", "Intel Arc B580", "xe2_hpg", 456),
)

_VENDOR_WORDS = {
    "nvidia": {"nvidia", "geforce", "tesla", "quadro", "rtx", "gtx"},
    "amd": {"amd", "radeon", "instinct", "epyc", "ryzen"},
    "intel": {"intel", "xeon"},
    "apple": {"apple"},
}
_CPU_WORDS = {"cpu", "processor", "xeon", "epyc", "ryzen", "threadripper", "graviton"}
_BRAND_WORDS = {"nvidia", "amd", "intel", "geforce", "tesla", "instinct", "radeon", "r", "tm"}
_FILLER_WORDS = {"data", "center", "gpu", "graphics"}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _key(name: str) -> str:
    return "".join(word for word in _words(name) if word not in _BRAND_WORDS | _FILLER_WORDS)


_BY_SPELLING = {_key(name): d for d in DEVICES for name in (d.product, *d.spellings)}


def known_device(name: str) -> Device | None:
    return _BY_SPELLING.get(_key(name))


def identify(name: str) -> Device:
    """The table's device, or the name as written with only the vendor that it states."""
    if device := known_device(name):
        return device
    words = set(_words(name))
    vendor = next((vendor for vendor, marks in _VENDOR_WORDS.items() if words & marks), "unknown")
    return Device(vendor, " ".join(name.split()), CPU if words & _CPU_WORDS else "unknown")
