import pytest

from runs.policy.gpus import identify
from runs.policy.names import readable_name, slugify
from runs.policy.units import format_value


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (740, "ns", "740 ns"),
        (5750, "ns", "5.75 µs"),
        (416169, "ns", "416.2 µs"),
        (1_030_000, "ns", "1.03 ms"),
        (9996, "ns", "10.0 µs"),
        (999_960, "ns", "1.00 ms"),
        (0.004, "ns", "0.004 ns"),
        (1.0048658e-05, "s", "10.0 µs"),
        (1234.56, "gb_s", "1,234.6 GB/s"),
        (1e300, "widgets", "1e+300 widgets"),
    ],
)
def test_values(value, unit, text):
    assert format_value(value, unit) == text


@pytest.mark.parametrize(
    ("name", "readable"),
    [
        ("012_fused_rmsnorm_fp8", "Fused RMSNorm FP8"),
        ("2D convolution", "2D convolution"),
        ("_", "_"),
        ("array/copyto!/gpu_to_gpu", "array/copyto!/gpu_to_gpu"),
    ],
)
def test_readable_names(name, readable):
    assert readable_name(name) == readable


def test_names_without_latin_letters_get_distinct_slugs():
    assert slugify("内核") != slugify("矩阵") != ""


@pytest.mark.parametrize(
    ("name", "vendor", "product"),
    [
        ("NVIDIA_B200", "nvidia", "NVIDIA B200"),
        ("NVIDIA H100 80GB HBM3", "nvidia", "NVIDIA H100 SXM"),
        ("h100 nvl", "nvidia", "NVIDIA H100 NVL"),
        ("MI300X", "amd", "AMD Instinct MI300X"),
        ("Intel(R) Data Center GPU Max 1550", "intel", "Intel Data Center GPU Max 1550"),
        ("AMD Radeon Graphics", "amd", "AMD Radeon Graphics"),
        ("Zeta 9000", "unknown", "Zeta 9000"),
    ],
)
def test_devices(name, vendor, product):
    assert (identify(name).vendor, identify(name).product) == (vendor, product)
