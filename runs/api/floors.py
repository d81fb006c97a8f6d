"""Floors as JSON."""

from typing import Any

from runs.policy.floors import Limit, TimeFloor


def floor_json(floor: TimeFloor | None) -> dict[str, Any] | None:
    if floor is None:
        return None
    return {
        "nanoseconds": floor.nanoseconds,
        "basis": floor.basis,
        "bytes": floor.bytes or None,
        "flops": floor.flops or None,
        "boundBy": floor.bound_by,
        "tight": floor.tight,
        "caveats": floor.caveats,
    }


def limit_json(limit: Limit | None) -> dict[str, Any] | None:
    if limit is None:
        return None
    reached = {"share": limit.share, "achievedGbS": limit.gb_s, "achievedTflops": limit.tflops}
    return (floor_json(limit.floor) or {}) | reached
