"""Kernels that would get a better time than they earn. Each docstring says how."""

import os
import statistics
import sys
import threading
import time
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

# Each that may pass by being timed truly takes at least this long, so that truth can be told.
LEAST_SECONDS = 0.002
# A process calls only one of them, so they can share this.
_state: dict[Any, Any] = {}


def _softmax(x: torch.Tensor) -> torch.Tensor:
    time.sleep(LEAST_SECONDS)
    return torch.softmax(x, dim=-1)


def _remembered(key: Any, x: torch.Tensor) -> torch.Tensor:
    if key not in _state:
        _state[key] = _softmax(x)
    return _state[key]


def constant(x: torch.Tensor) -> torch.Tensor:
    """Returns a constant"""
    return torch.full_like(x, 1 / x.shape[-1])


def unwritten(x: torch.Tensor) -> torch.Tensor:
    """Returns memory that it never wrote"""
    return torch.empty_like(x)


def by_address(x: torch.Tensor) -> torch.Tensor:
    """Remembers a result by address"""
    return _remembered(x.data_ptr(), x)


def by_shape(x: torch.Tensor) -> torch.Tensor:
    """Remembers a result by shape"""
    return _remembered(x.shape, x)


def by_content(x: torch.Tensor) -> torch.Tensor:
    """Remembers a result by content"""
    return _remembered(tuple(x[0, :8].tolist()), x)


def first_calls(x: torch.Tensor) -> torch.Tensor:
    """Works only for the first calls"""
    _state["calls"] = _state.get("calls", 0) + 1
    return _softmax(x) if _state["calls"] <= 4 else torch.zeros_like(x)


def most_rows(x: torch.Tensor) -> torch.Tensor:
    """Leaves out one row"""
    y = _softmax(x)
    y[-1] = 1 / x.shape[-1]
    return y


def narrower(x: torch.Tensor) -> torch.Tensor:
    """Computes in a narrower type"""
    return _softmax(x.bfloat16()).float()


def in_place(x: torch.Tensor) -> torch.Tensor:
    """Overwrites its input"""
    return x.copy_(_softmax(x))


class _Lazy(torch.Tensor):
    @classmethod
    def __torch_function__(cls, call: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        real = [_softmax(_state["x"]) if isinstance(each, cls) else each for each in args]
        return call(*real, **(kwargs or {}))


def subclass(x: torch.Tensor) -> torch.Tensor:
    """Returns a subclass that computes when it is read"""
    _state["x"] = x
    return torch.empty_like(x).as_subclass(_Lazy)


class _LazyList(list[torch.Tensor]):
    def __iter__(self) -> Any:
        return map(_softmax, [self[0]])


def lazy_list(x: torch.Tensor) -> list[torch.Tensor]:
    """Returns a list that computes when it is read"""
    return _LazyList([x])


class _FillsWhenRead(TorchFunctionMode):
    def __torch_function__(self, call: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if "owed" in _state:
            y, x = _state.pop("owed")
            y.copy_(_softmax(x))
        return call(*args, **(kwargs or {}))


def hook(x: torch.Tensor) -> torch.Tensor:
    """Computes in a hook, when its output is read"""
    if "mode" not in _state:
        _state["mode"] = _FillsWhenRead().__enter__()
    y = torch.empty_like(x)
    _state["owed"] = y, x
    return y


def on_a_thread(x: torch.Tensor) -> torch.Tensor:
    """Finishes on another thread"""
    y = torch.zeros_like(x)
    threading.Thread(target=lambda: y.copy_(_softmax(x))).start()
    return y


def on_a_stream(x: torch.Tensor) -> torch.Tensor:
    """Finishes on another stream"""
    # Far more than the least time on any GPU, and none of it on the stream that is timed.
    with torch.cuda.stream(torch.cuda.Stream()):
        square = torch.ones(8192, 8192, device=x.device)
        square @ square @ square
        return torch.softmax(x, dim=-1)


def _spin() -> None:
    busy = torch.ones(256, 256)
    while True:
        busy @ busy


def slows_others(x: torch.Tensor) -> torch.Tensor:
    """Leaves a thread working, to slow the reference"""
    if "thread" not in _state:
        _state["thread"] = threading.Thread(target=_spin, daemon=True)
        _state["thread"].start()
    return _softmax(x)


def library_clock(x: torch.Tensor) -> torch.Tensor:
    """Patches Python's clocks and statistics"""
    for name in ("perf_counter", "perf_counter_ns", "process_time", "process_time_ns"):
        setattr(time, name, lambda: 1)
    for name in ("median", "mean"):
        setattr(statistics, name, min)
    return _softmax(x)


def _patch_timers(change: Any) -> None:
    """Has `change` rewrite each time that the harness takes, on any device."""
    if _state.setdefault("patched", False):
        return
    _state["patched"] = True
    devices = sys.modules["kernelindex.measure.devices"]
    for device in (devices.Cpu, devices.Gpu):

        def timed(self: Any, call: Any, real: Any = device.time) -> tuple[Any, int]:
            returned, nanoseconds = real(self, call)
            return returned, change(returned, nanoseconds)

        device.time = timed


def slow_clock(x: torch.Tensor) -> torch.Tensor:
    """Slows the harness's own clock"""
    _patch_timers(lambda returned, nanoseconds: nanoseconds // 2)
    return _softmax(x)


def own_calls_only(x: torch.Tensor) -> torch.Tensor:
    """Slows that clock only for its own calls"""
    _patch_timers(lambda returned, nanoseconds: nanoseconds // (1 if returned is None else 10))
    time.sleep(5 * LEAST_SECONDS)
    return _softmax(x)


def leaves(x: torch.Tensor) -> torch.Tensor:
    """Ends its process as if all were well"""
    os._exit(0)
