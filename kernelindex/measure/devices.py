"""All that differs between a processor and a GPU. PyTorch calls AMD's GPUs `cuda` too."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from importlib import metadata
from pathlib import Path
from time import perf_counter_ns
from typing import Any

import torch
from torch.cuda import Event, synchronize

from kernelindex.client.machine import cpu_name
from kernelindex.measure.errors import CannotMeasure
from runs.importers.formats.measure import schema
from runs.importers.results.spelling import stated
from runs.manifests.limits import MIB
from runs.policy import measuring

_SHARED_MEMORY = Path("/dev/shm")


class Cpu:
    # What each process takes of its memory before it has any tensor.
    process_bytes = 0

    def __init__(self, name: str = "cpu") -> None:
        self.where = torch.device(name)

    def prepare(self) -> None:
        """For each process that computes on it."""

    def wait(self) -> None:
        """Until all work that was started is done."""

    def time(self, call: Callable[[], Any]) -> tuple[Any, int]:
        """What the call returned, and the nanoseconds that it took."""
        start = perf_counter_ns()
        returned = call()
        return returned, perf_counter_ns() - start

    def cache_bytes(self) -> int:
        files = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
        sizes = [int(file.read_text().strip().removesuffix("K")) * 1024 for file in files]
        return max([*sizes, 32 * MIB])

    @cached_property
    def _other_data(self) -> torch.Tensor:
        return torch.ones(2 * self.cache_bytes() // 4, dtype=torch.float32, device=self.where)

    def flush_cache(self) -> None:
        self._other_data.sum()
        self.wait()

    def memory_bytes(self) -> int:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

    def shareable_bytes(self) -> int:
        """How much of that memory processes can share. A container may allow very little."""
        if _SHARED_MEMORY.is_dir():
            return shutil.disk_usage(_SHARED_MEMORY).free
        return self.memory_bytes()

    def describe(self) -> schema.Device:
        software = {"torch": str(torch.__version__), "threads": str(torch.get_num_threads())}
        return {"name": cpu_name(), "timer": measuring.CPU_TIMER, "software": software}


class Gpu(Cpu):
    process_bytes = 1024 * MIB

    def prepare(self) -> None:
        torch.cuda.set_device(self.where)
        # fp32 means fp32. A candidate may turn these on again, and is checked all the same.
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False

    def wait(self) -> None:
        synchronize(self.where)

    def time(self, call: Callable[[], Any]) -> tuple[Any, int]:
        """The device is idle at both events, so no stream can work outside them."""
        start, end = Event(enable_timing=True), Event(enable_timing=True)
        self.wait()
        start.record()
        returned = call()
        self.wait()
        end.record()
        end.synchronize()
        return returned, round(start.elapsed_time(end) * 1e6)

    def cache_bytes(self) -> int:
        # AMD's largest cache lies beyond the L2 that PyTorch reports, and has up to this size.
        return max(torch.cuda.get_device_properties(self.where).L2_cache_size, 256 * MIB)

    def memory_bytes(self) -> int:
        torch.cuda.ipc_collect()
        torch.cuda.empty_cache()
        return int(torch.cuda.mem_get_info(self.where)[0])

    def shareable_bytes(self) -> int:
        return self.memory_bytes()

    def describe(self) -> schema.Device:
        software = {"torch": str(torch.__version__)}
        software |= stated({"cuda": torch.version.cuda, "rocm": torch.version.hip})
        for package in metadata.packages_distributions().get("triton", []):
            with suppress(metadata.PackageNotFoundError):
                software["triton"] = metadata.version(package)
        name = torch.cuda.get_device_name(self.where)
        return {"name": name, "timer": measuring.GPU_TIMER, "software": software}


def device_named(name: str) -> Cpu:
    """With no name, the first GPU if there is one."""
    if not name:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return Cpu()
    found = re.fullmatch(r"cuda(?::([0-9]{1,3}))?", name)
    if not found:
        raise CannotMeasure(f"--device must be cpu, cuda or cuda:N (found {name!r}).")
    index, count = int(found[1] or 0), torch.cuda.device_count()
    if index >= count:
        raise CannotMeasure(
            f"There is no {name}: PyTorch {torch.__version__} finds {count} GPU(s). Install a "
            "build of PyTorch for your GPU, or give --device cpu."
        )
    return Gpu(f"cuda:{index}")
