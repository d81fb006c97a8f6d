"""The check's limits, on tensors in this process."""

import pytest

from kernelindex.measure.errors import Failure

pytestmark = pytest.mark.torch


@pytest.fixture
def torch():
    import torch

    torch.manual_seed(0)
    return torch


def error_of(output, *expected, limit=1e-4):
    from kernelindex.measure.checking import OutputCheck

    check = OutputCheck("output", limit)
    for each in expected:
        check.expect(each)
    return check.error_of(output)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_the_error_is_relative_at_any_scale(torch, scale):
    expected = torch.randn(64, 32) * scale
    assert error_of(expected * (1 + 5e-5), expected) == pytest.approx(5e-5, rel=0.02)
    with pytest.raises(Failure, match=r"relative error of 0\.0002"):
        error_of(expected * (1 + 2e-4), expected)


@pytest.mark.parametrize("shape", [(100_000, 4), (100_000,)])
def test_one_bad_row_of_many_is_caught(torch, shape):
    expected = (torch.rand(shape) + 1).bfloat16()
    output = expected.clone()
    output[7] = 0
    with pytest.raises(Failure, match="wrong in 1 of 100,000 rows"):
        error_of(output, expected, limit=2e-2)


def test_what_is_near_zero_goes_by_a_typical_size(torch):
    expected = torch.randn(64, 32)
    expected[3] = 1e-9
    assert error_of(expected + 1e-6, expected) < 1e-4
    sums = [torch.tensor(value) for value in (30.0, -20.0, 0.001)]
    assert error_of(torch.tensor(0.00101), *sums) < 1e-4
    assert error_of(torch.full((4, 4), 1e-6), torch.zeros(4, 4)) < 1e-4
    with pytest.raises(Failure):
        error_of(torch.full((4, 4), 0.1), torch.zeros(4, 4))


def test_values_that_are_not_finite_must_be_the_references(torch):
    inf, nan = float("inf"), float("nan")
    expected = torch.tensor([[1.0, -inf, nan, 2.0]])
    assert error_of(torch.tensor([[1.00001, -inf, nan, 2.0]]), expected) < 1e-4
    for wrong in ([1, inf, nan, 2], [1, -inf, 0, 2], [nan, -inf, nan, 2], [3, -inf, nan, 2]):
        with pytest.raises(Failure):
            error_of(torch.tensor([wrong]), expected)
