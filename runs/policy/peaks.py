"""What one visible device can do at best. docs/floors.md credits the figures' sources."""

from dataclasses import dataclass

# Widest first. bf16 has fp16's rate.
ARITHMETIC = ("fp64", "fp32", "tf32", "fp16", "fp8", "fp4")

# GB/s, MiB of last-level cache, then dense TFLOP/s. `?` is unknown, and `-` a type that the device
# lacks. `*` can be doubled: fp64 on tensor cores, the others by accumulating in fp16.
# An MI250 is one of its card's two dies. MI350X and MI355X emulate tf32, at a third of fp16's rate.
# The rates quoted for a Max 1550 mix the whole card with one of its two stacks.
_TABLE = """
                                     GB/s     MiB    fp64    fp32    tf32    fp16     fp8     fp4
NVIDIA B300                          8000   126.5       ?      80    1125    2250    4500   15000
NVIDIA GB300                         8000  129.25       ?      80    1250    2500    5000   15000
NVIDIA B200                          8000   126.5    37.2      80    1125    2250    4500    9000
NVIDIA GB200                         8000  129.25       ?      80    1250    2500    5000   10000
NVIDIA GB10                           273       ?    0.46    29.7       ?       ?       ?       ?
NVIDIA GH200 96GB                    4000       ?       ?      67   494.5     989    1979       -
NVIDIA GH200 144GB                   4800       ?       ?      67   494.5     989    1979       -
NVIDIA H200 SXM                      4800      60     34*      67   494.5     989    1979       -
NVIDIA H200 NVL                      4890      60     30*      60     420     840       ?       -
NVIDIA H100 SXM                      3350      50      67      67   494.5     989    1979       -
NVIDIA H100 PCIe                     2000      50   25.6*    51.2     378   756.5    1513       -
NVIDIA H100 NVL                      3940      50     30*      60   417.5   835.5       ?       -
NVIDIA H800 SXM                      3350      50       ?       ?       ?     989    1979       -
NVIDIA H800 PCIe                     2040      50       ?    51.2       ?       ?       ?       -
NVIDIA H20                           4000       ?       ?       ?       ?     148     296       -
NVIDIA H20-3e                        4800       ?       ?       ?       ?     148       ?       -
NVIDIA A100 SXM4 80GB                2039      40    19.5    19.5     156     312       -       -
NVIDIA A100 SXM4 40GB                1555      40    19.5    19.5     156     312       -       -
NVIDIA A100 PCIe 80GB                1935      40    19.5    19.5     156     312       -       -
NVIDIA A100 PCIe 40GB                1555      40    19.5    19.5     156     312       -       -
NVIDIA A100                             ?      40    19.5    19.5     156     312       -       -
NVIDIA A800 SXM4 80GB                2039      40       ?    19.5       ?     312       -       -
NVIDIA A800 SXM4 40GB                   ?       ?       ?       ?       ?     312       -       -
NVIDIA A800 PCIe 80GB                1940       ?       ?    19.5       ?     312       -       -
NVIDIA A40                            696       6    0.58    37.4    74.8   149.7       -       -
NVIDIA A30                            933      24       ?    10.3       ?     165       -       -
NVIDIA A10                            600       6       ?    31.2    62.5     125       -       -
NVIDIA A10G                           600       6       ?    31.5       ?       ?       -       -
NVIDIA L40S                           864      96    1.43    91.6   183.2  362.05     733       -
NVIDIA L40                            864      96    1.41    90.5    90.5     181     362       -
NVIDIA L20                            864      96       ?   59.35       ?   119.5     238       -
NVIDIA L4                             300      48    0.47    30.3      60     121     242       -
NVIDIA T4                             320       4    0.25     8.1       -      65       -       -
NVIDIA V100 SXM2 16GB                 898       6     7.8    15.7       -     125       -       -
NVIDIA V100 SXM2 32GB                 898       6     7.8    15.7       -     125       -       -
NVIDIA P100 SXM2                      732       4     5.3    10.6       -       ?       -       -
NVIDIA Quadro GV100                   868       6    8.33   16.66       -       ?       -       -
NVIDIA Quadro GP100                   732       4    5.17   10.34       -       ?       -       -
NVIDIA RTX A6000                      768       6       ?    38.7    77.4  154.85       -       -
NVIDIA RTX 6000 Ada                   960      96    1.42    91.1       ?       ?       ?       -
NVIDIA RTX PRO 6000 Workstation      1792     128    1.97     126       ?       ?       ?       ?
NVIDIA RTX PRO 6000 Max-Q            1790     128    1.72   109.7       ?       ?       ?       ?
NVIDIA RTX PRO 6000 Server           1792     128       ?       ?       ?   467.8   935.6  1871.2
NVIDIA GeForce RTX 5090              1790      96    1.64   104.8       ?  209.5*    419*    1676
NVIDIA GeForce RTX 5080               960      64    0.88    56.3       ?       ?       ?   900.4
NVIDIA GeForce RTX 4090              1010      72    1.29    82.6    82.6  165.2*  330.3*       -
NVIDIA GeForce RTX 4080               717      64       ?    48.7    48.7       ?       ?       -
NVIDIA GeForce RTX 4080 SUPER         736      64       ?    52.2    52.2       ?       ?       -
NVIDIA GeForce RTX 3090 Ti           1010       6       ?      40      40       ?       -       -
NVIDIA GeForce RTX 3090               936       6       ?    35.6    35.6       ?       -       -
NVIDIA GeForce RTX 3080 Ti            912       6       ?    34.1    34.1       ?       -       -
NVIDIA GeForce RTX 3070               448       4       ?    20.3    20.3       ?       -       -
NVIDIA GeForce RTX 3080                 ?       ?       ?    29.8    29.8       ?       -       -
NVIDIA GeForce RTX 5070 Ti            896      48       ?    43.9       ?       ?       ?       ?
NVIDIA GeForce RTX 5070               672      48       ?    30.9       ?       ?       ?       ?
NVIDIA GeForce RTX 4070 Ti            504      48       ?    40.1       ?       ?       ?       -
NVIDIA GeForce RTX 4070               504      36       ?    29.2       ?       ?       ?       -
NVIDIA GeForce RTX 4060               272      24       ?    15.1       ?       ?       ?       -
NVIDIA GeForce RTX 2080 Ti            616     5.5       ?   13.45       -       ?       -       -
AMD Instinct MI355X                  8000     256    78.6   157.3   833.3    2500    5000   10100
AMD Instinct MI350X                  8000     256    72.1   144.2   769.9  2309.6    4614    9200
AMD Instinct MI325X                  6000     256   163.4   163.4   653.7  1307.4  2614.9       -
AMD Instinct MI300X                  5300     256   163.4   163.4   653.7  1307.4  2614.9       -
AMD Instinct MI300A                  5300     256   122.6   122.6   490.3   980.6  1961.2       -
AMD Instinct MI308X                  5300       ?       ?       ?       ?     232     464       -
AMD Instinct MI250X                  1640       8       ?       ?       -   191.5       -       -
AMD Instinct MI250                   1640       8   45.25   45.25       -  181.05       -       -
AMD Instinct MI210                   1640       8    45.3    45.3       -     181       -       -
AMD Instinct MI100                   1228       8    11.5    46.1       -   184.6       -       -
AMD Radeon RX 7900 XTX                960      96    1.92    61.4       -       ?       -       -
AMD Radeon RX 9070 XT                 645      64    1.52    48.7       -       ?       ?       -
Intel Data Center GPU Max 1550       3280     408       ?       ?       ?       ?       -       -
Intel Data Center GPU Max 1100       1230     108    22.2    22.2       ?       ?       -       -
Intel Arc A770                        512      16       ?    19.7       ?       ?       -       -
Intel Arc B580                        456      18       ?    13.7       ?       ?       -       -
"""

# Drivers' names, and names that the index knows, where they are not the table's.
OTHER_NAMES = {
    "NVIDIA B300": ("B300 SXM6 AC",),
    "NVIDIA B200": ("B200 SXM",),
    "NVIDIA GH200 96GB": ("GH200 480GB", "GH200 120GB"),
    "NVIDIA GH200 144GB": ("GH200 144G HBM3e",),
    "NVIDIA H200 SXM": ("H200",),
    "NVIDIA H800 SXM": ("H800",),
    "NVIDIA A800 PCIe 80GB": ("A800 80GB PCIe",),
    "NVIDIA P100 SXM2": ("P100 SXM2 16GB",),
    "NVIDIA RTX PRO 6000 Workstation": ("RTX PRO 6000 Blackwell Workstation Edition",),
    "NVIDIA RTX PRO 6000 Max-Q": ("RTX PRO 6000 Blackwell Max-Q Workstation Edition",),
    "NVIDIA RTX PRO 6000 Server": ("RTX PRO 6000 Blackwell Server Edition",),
    "AMD Instinct MI355X": ("MI355",),
    "AMD Instinct MI350X": ("MI350",),
    # The driver gives both one name. The faster one's figures bound either.
    "AMD Instinct MI250X": ("MI250X / MI250",),
}


@dataclass(frozen=True)
class Peaks:
    product: str
    bandwidth: int | None  # GB/s, which is also bytes a nanosecond
    cache_bytes: int | None
    # By the types that the device has; None where the rate is unknown.
    tflops: dict[str, float | None]
    doubled: frozenset[str]

    @property
    def cache_mib(self) -> float | None:
        return self.cache_bytes / 2**20 if self.cache_bytes else None

    @property
    def known_tflops(self) -> dict[str, float]:
        return {name: rate for name, rate in self.tflops.items() if rate}

    def fastest(self, operands: frozenset[str]) -> tuple[str, float] | None:
        """The best type and rate for arithmetic on these types; None if that is not known."""
        if not operands or not operands <= set(ARITHMETIC):
            return None
        # Libraries may multiply fp32 as tf32, and no manifest says whether one did.
        usable = (operands | {"tf32"} if "fp32" in operands else operands) & self.tflops.keys()
        if not usable:
            wider = ARITHMETIC[: min(map(ARITHMETIC.index, operands))]
            usable = frozenset([name for name in wider if name in self.tflops][-1:])
        narrowest = max(usable, key=ARITHMETIC.index)
        rate = self.tflops[narrowest]
        return (narrowest, rate) if rate else None

    def ceiling_for(self, operands: frozenset[str]) -> tuple[str, float] | None:
        """The type and rate that no kernel on these types can pass. The highest, if in doubt."""
        fastest = self.fastest(operands)
        arithmetic = fastest[0] if fastest else max(self.tflops, key=ARITHMETIC.index)
        rate = self.tflops[arithmetic]
        if rate is None:
            return None
        return arithmetic, rate * (2 if arithmetic in self.doubled else 1)


def _number(cell: str) -> float | None:
    return None if cell == "?" else float(cell.rstrip("*"))


def _row(line: str) -> Peaks:
    product, bandwidth, cache, *cells = line.rsplit(maxsplit=2 + len(ARITHMETIC))
    rates = {name: cell for name, cell in zip(ARITHMETIC, cells, strict=True) if cell != "-"}
    return Peaks(
        product,
        int(_number(bandwidth) or 0) or None,
        int((_number(cache) or 0) * 2**20) or None,
        {name: _number(cell) for name, cell in rates.items()},
        frozenset(name for name, cell in rates.items() if cell.endswith("*")),
    )


PEAKS = {row.product: row for row in map(_row, _TABLE.splitlines()[2:])}
