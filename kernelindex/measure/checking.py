"""Whether an output is the reference's, by a check that scales with the output."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean

import torch

from kernelindex.measure.errors import Failure
from runs.importers.formats.traces.cases import SOL_TOLERANCE
from runs.importers.results.nodes import Node
from runs.policy.measuring import ROW_ALLOWANCE

# Compared at a time, as fp64, so that a large output needs little more memory. A processor is
# quickest with what fits its cache.
_ELEMENTS_ON_CPU, _ELEMENTS_ON_GPU = 2**17, 2**24
_INTEGER_OF_WIDTH = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
# An error up to this looks like the rounding of a narrower type, not like a mistake.
_ROUNDING = 0.01


def same_bits(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Unlike `equal`, it takes NaN for itself."""
    if a.is_complex():
        a, b = torch.view_as_real(a), torch.view_as_real(b)
    as_integers = _INTEGER_OF_WIDTH[a.element_size()]
    return bool(torch.equal(a.view(as_integers), b.view(as_integers)))


def _in_rows(tensor: torch.Tensor) -> Iterator[torch.Tensor]:
    """A few rows at a time, as fp64. Each element of a vector is a row."""
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor)
    width = tensor.shape[-1] if tensor.dim() > 1 else 1
    at_once = _ELEMENTS_ON_GPU if tensor.is_cuda else _ELEMENTS_ON_CPU
    for rows in tensor.reshape(-1, width).split(max(1, at_once // width)):
        yield rows.double()


def _row_norms(rows: torch.Tensor) -> torch.Tensor:
    return torch.linalg.vector_norm(rows, dim=1)


def _finite_part(rows: torch.Tensor) -> torch.Tensor:
    return rows.nan_to_num(nan=0, posinf=0, neginf=0)


@dataclass(frozen=True)
class Tolerance:
    """What a problem states: that so many of the elements be so near."""

    absolute: float
    relative: float
    ratio: float
    cap: float

    @classmethod
    def stated_in(cls, node: Node) -> "Tolerance | None":
        if not node:
            return None
        usual = SOL_TOLERANCE | {"max_error_cap": math.inf}
        keys = ("max_atol", "max_rtol", "required_matched_ratio", "max_error_cap")
        return cls(*(node[key].non_negative() if node[key] else usual[key] for key in keys))


@dataclass
class OutputCheck:
    """Judges one output, call after call. Give it each new expected value first."""

    # What messages call it, such as `output y`.
    label: str
    # 0 asks for the very same values.
    limit: float
    tolerance: Tolerance | None = None
    # For an output that is zero but for rounding, and so has no size to set an error against.
    is_absolute: bool = False
    _typical_norms: list[float] = field(default_factory=list)

    def expect(self, expected: torch.Tensor) -> None:
        self.expected = expected
        if not self.limit or not expected.numel():
            return
        norms = torch.cat([_row_norms(_finite_part(rows)) for rows in _in_rows(expected)])
        if norms.any():
            self._typical_norms.append(float(norms[norms > 0].median()))
        if self.is_absolute or not self._typical_norms:
            typical = math.sqrt(expected.numel() / len(norms))
            self._whole_scale = math.sqrt(expected.numel())
        else:
            # Over all draws, since a sum may happen to be near zero in one of them.
            typical = fmean(self._typical_norms)
            self._whole_scale = max(float(torch.linalg.vector_norm(norms)), typical)
        self._row_scales = norms.clamp(min=typical)

    def _wrong(self, how: str) -> Failure:
        return Failure("incorrect_numerical", f"Its {self.label} {how}.")

    def error_of(self, output: torch.Tensor) -> float:
        """The norm of the error over that of the reference. Raises Failure."""
        if not output.numel() or same_bits(output, self.expected):
            return 0
        if not self.limit:
            wrong = int((output != self.expected).sum())
            if wrong:
                raise self._wrong(
                    f"must be exact, but {wrong:,} of {output.numel():,} values differ"
                )
            return 0
        norms, outside, largest = [], 0, 0.0
        for rows, expected in zip(_in_rows(output), _in_rows(self.expected), strict=True):
            difference = self._difference(rows, expected)
            norms.append(_row_norms(difference))
            if self.tolerance:
                allowed = self.tolerance.absolute + self.tolerance.relative * expected.abs()
                outside += int((difference.abs() > allowed).sum())
                largest = max(largest, float(difference.abs().max()))
        error = self._check_norms(torch.cat(norms))
        self._check_tolerance(outside / output.numel(), largest)
        return error

    def _difference(self, rows: torch.Tensor, expected: torch.Tensor) -> torch.Tensor:
        difference = rows - expected
        if difference.sum().isfinite():
            return difference
        both_finite = rows.isfinite() & expected.isfinite()
        both_nan = rows.isnan() & expected.isnan()
        if not (both_finite | both_nan | (rows == expected)).all():
            raise self._wrong("and the reference's have NaN or infinity in different places")
        return difference.where(both_finite, 0)

    def _check_norms(self, norms: torch.Tensor) -> float:
        error = float(torch.linalg.vector_norm(norms)) / self._whole_scale
        by_row = norms / self._row_scales
        row_limit = ROW_ALLOWANCE * self.limit
        wrong_rows = int((by_row > row_limit).sum())
        if error <= self.limit and not wrong_rows:
            return error
        right_rows = int((by_row <= self.limit).sum())
        if wrong_rows and right_rows >= len(by_row) / 10:
            raise self._wrong(
                f"is wrong in {wrong_rows:,} of {len(by_row):,} rows, by a relative error of up to "
                f"{float(by_row.max()):.2g} where a row may have {row_limit:g}"
            )
        worst = error if error > self.limit else float(by_row.max())
        limit = self.limit if error > self.limit else row_limit
        hint = ", as if it were computed in a narrower type" if worst < _ROUNDING else ""
        raise self._wrong(f"has a relative error of {worst:.2g} where {limit:g} is allowed{hint}")

    def _check_tolerance(self, share_outside: float, largest: float) -> None:
        tolerance = self.tolerance
        if tolerance and 1 - share_outside < tolerance.ratio:
            raise self._wrong(
                f"has {1 - share_outside:.2%} of its values within the problem's tolerance, "
                f"which asks for {tolerance.ratio:.2%}"
            )
        if tolerance and largest > tolerance.cap:
            raise self._wrong(
                f"is off by {largest:.2g}, past the problem's cap of {tolerance.cap:g}"
            )
