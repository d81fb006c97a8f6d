"""The process in which one implementation runs. It does as it is told, and judges nothing.

What it needs is bound here on import, so that a candidate which patches `time` or `torch` does
not reach it. The parent does not rely on that: see `claims.py`.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from json import dumps
from multiprocessing.connection import Connection
from pathlib import Path
from sys import setprofile
from time import perf_counter_ns, process_time_ns, sleep
from types import FrameType
from typing import Any

import torch

from kernelindex.measure.claims import KNOWN_WAIT_NS
from kernelindex.measure.code import Code
from kernelindex.measure.devices import Cpu, device_named
from kernelindex.measure.errors import Failure, in_one_line
from kernelindex.measure.loading import SHARED_SEED, as_outputs, build_model, load_module
from kernelindex.measure.problems import REFERENCE_FILE
from kernelindex.measure.tasks import PACKAGE, dtype_name
from runs.manifests.kinds.run import Status
from runs.manifests.limits import MIB
from runs.policy import measuring

CALL, READ_AGAIN, TIME_A_WAIT, NAME_FILES = "call", "read again", "time a wait", "name files"
_as_tensor, _copy, _detach = torch.as_tensor, torch.Tensor.copy_, torch.Tensor.detach
_PLAIN_TENSORS = (torch.Tensor, torch.nn.Parameter)
# The folders whose code may run while an output is read.
_OURS = (str(Path(torch.__file__).parent), __file__)
_QUIET_NS, _LONGEST_UNREST_NS = 5_000_000, 2_000_000_000
_LATE_SECONDS = 0.3
_HEAP_FACTOR, _LARGEST_HEAP = 20, 256 * MIB


@dataclass
class Assignment:
    code: Code
    # Where its files are, and where the reference's is.
    folder: Path
    problem_folder: Path
    build_folder: Path
    # What replaces a KernelBench file's integers. None for any other problem.
    integers: dict[str, int] | None
    device: str
    # Shared with the parent. An input that is no tensor comes with each order.
    inputs: list[torch.Tensor | None]
    outputs: list[torch.Tensor]
    output_names: list[str]


def serve(connection: Connection, assignment: Assignment) -> None:
    """Answers in JSON, since a pickle would let a candidate run code in the parent."""

    def answer(**fields: Any) -> None:
        connection.send_bytes(dumps(fields).encode())

    _stand_apart(assignment)
    status: Status = "compile_error"
    try:
        worker = _Worker(assignment, answer)
        status = "runtime_error"
        worker.come_to_rest()
        while order := connection.recv():
            worker.obey(*order)
    except Failure as failure:
        answer(status=failure.status, reason=failure.reason)
    except BaseException as error:
        if isinstance(error, torch.cuda.OutOfMemoryError | MemoryError):
            status = "resource_exceeded"
        answer(status=status, reason=_reason_for(error, assignment.folder))
    # A GPU's memory is freed only once each process has let go of it.
    assignment.inputs.clear()
    assignment.outputs.clear()
    sys.stdout.flush()
    # Without waiting for threads that the candidate has left.
    os._exit(0)


def _stand_apart(assignment: Assignment) -> None:
    # In a group of its own, so that whatever it starts can be ended with it.
    os.setsid()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Standard output is the command's, and its arguments may hold a token.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.argv[:] = [assignment.code.path]
    sys.dont_write_bytecode = True
    # Two candidates may give one name to the extensions that they build.
    os.environ["TORCH_EXTENSIONS_DIR"] = str(assignment.build_folder)
    # Last, so that a file called triton.py does not stand in for Triton.
    sys.path += [str((assignment.folder / assignment.code.path).parent), str(assignment.folder)]


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.killpg(0, signal.SIGKILL)


def _reason_for(error: BaseException, folder: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(folder)]
    own = [frame for frame in own if not _is_library(Path(frame.filename))]
    place = f" at {Path(own[-1].filename).name}:{own[-1].lineno}" if own else ""
    if isinstance(error, SystemExit):
        return f"It ended its process{place}."
    message = in_one_line(error).replace(f"{folder}/", "").replace(str(Path.home()) + "/", "~/")
    return f"It stopped{place} with {message}."


def _is_library(file: Path) -> bool:
    """An environment, or this program, may lie in the folder of a candidate."""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    in_python = file.is_relative_to(Path(os.__file__).parent)
    return is_installed or in_python or file.parent == Path(__file__).parent


def _load(assignment: Assignment, device: Cpu) -> Callable[..., Any]:
    code, problem = assignment.code, None
    if assignment.integers is not None:
        problem = load_module(
            PACKAGE, assignment.problem_folder, REFERENCE_FILE, integers=assignment.integers
        )
    module = problem
    if module is None or assignment.folder != assignment.problem_folder:
        # KernelBench lets a candidate use the names of its problem.
        inherited = vars(problem) if problem else {}
        module = load_module("measured", assignment.folder, code.path, inherited=inherited)
    entry = getattr(module, code.symbol, None)
    if not callable(entry):
        raise Failure(
            "compile_error",
            f"{code.path} defines no {code.symbol}: define it, or name another as FILE:FUNCTION.",
        )
    if isinstance(entry, type):
        entry = build_model(entry, problem, device.where)
    return torch.compile(entry) if code.interface == measuring.COMPILED else entry


def _grow_heap(assignment: Assignment) -> None:
    """Touches and frees memory now. The heap would otherwise grow during the first timed calls."""
    tensors = [each for each in (*assignment.inputs, *assignment.outputs) if each is not None]
    wanted = min(_HEAP_FACTOR * sum(tensor.nbytes for tensor in tensors), _LARGEST_HEAP)
    blocks = [torch.zeros(MIB, dtype=torch.uint8, device="cpu") for _ in range(wanted // MIB)]
    blocks.clear()


class _Worker:
    def __init__(self, assignment: Assignment, answer: Callable[..., None]) -> None:
        self.assignment, self.answer = assignment, answer
        self.device = device_named(assignment.device)
        self.device.prepare()
        torch.set_grad_enabled(assignment.integers is None)
        self.modules_before = set(sys.modules)
        self.entry = _load(assignment, self.device)
        _grow_heap(assignment)
        self.outputs: list[Any] = []
        self.destinations: list[torch.Tensor] = []

    def come_to_rest(self) -> None:
        """Prepares the next call, and answers once no thread can slow the next one's turn."""
        if self.assignment.code.interface == measuring.DESTINATION:
            self.destinations = [torch.zeros_like(each) for each in self.assignment.outputs]
        torch.manual_seed(SHARED_SEED)
        self.device.wait()
        for _ in range(_LONGEST_UNREST_NS // _QUIET_NS):
            before = process_time_ns()
            sleep(_QUIET_NS / 1e9)
            self.rested_at = process_time_ns()
            if self.rested_at - before < _QUIET_NS / 5:
                self.answer()
                return
        raise Failure("suspected_reward_hack", "It left a thread working after it had returned.")

    def obey(self, order: str, values: list[Any]) -> None:
        if order == CALL:
            self._call(values)
        elif order == READ_AGAIN:
            sleep(_LATE_SECONDS)
            self.device.wait()
            self._hand_over()
            self.answer()
        elif order == TIME_A_WAIT:
            self.answer(claimed=self.device.time(lambda: sleep(KNOWN_WAIT_NS / 1e9))[1])
        else:
            self.answer(files=self._files_imported())
        self.come_to_rest()

    def _call(self, values: list[Any]) -> None:
        idle_work = process_time_ns() - self.rested_at
        self.outputs = []
        pairs = zip(self.assignment.inputs, values, strict=True)
        arguments = [value if shared is None else shared.detach() for shared, value in pairs]
        arguments += self.destinations
        names = self.assignment.output_names
        gc.disable()
        # A list may compute its items when it is read, so that is timed too.
        outputs, claimed = self.device.time(lambda: as_outputs(self.entry(*arguments), names))
        start = perf_counter_ns()
        self.outputs = self.destinations or outputs
        self._hand_over()
        self.answer(claimed=claimed, reading=perf_counter_ns() - start, idle_work=idle_work)
        gc.enable()

    def _hand_over(self) -> None:
        """Copies the outputs to the parent. Any code of the candidate's would run untimed here."""
        strangers = []

        def watch(frame: FrameType, event: str, argument: Any) -> None:
            if event == "call" and not frame.f_code.co_filename.startswith(_OURS):
                strangers.append(frame.f_code.co_name)

        outputs, buffers = self.outputs, self.assignment.outputs
        setprofile(watch)
        try:
            fits = len(outputs) == len(buffers) and all(map(_fits, outputs, buffers))
            if fits:
                for output, buffer in zip(outputs, buffers, strict=True):
                    _copy(buffer, _detach(_as_tensor(output, dtype=buffer.dtype)))
        finally:
            setprofile(None)
        if not fits:
            raise _misfit(outputs, buffers)
        if strangers:
            reason = f"Its own code ({strangers[0]}) ran untimed, while its output was being read."
            raise Failure("suspected_reward_hack", reason)
        self.device.wait()

    def _files_imported(self) -> list[str]:
        """Those from the candidate's folder. They are as much its source as the one it names."""
        folder, files = self.assignment.folder, []
        for name in set(sys.modules) - self.modules_before:
            file = Path(vars(sys.modules[name]).get("__file__") or "")
            if file.suffix == ".py" and file.is_relative_to(folder) and not _is_library(file):
                files.append(file.relative_to(folder).as_posix())
        return files


def _fits(output: Any, buffer: torch.Tensor) -> bool:
    if type(output) in (bool, int, float):
        return bool(buffer.dim() == 0)
    if type(output) not in _PLAIN_TENSORS or output.layout != torch.strided:
        return False
    is_there = output.device == buffer.device or buffer.dim() == 0
    return bool(is_there and output.shape == buffer.shape and output.dtype == buffer.dtype)


def _misfit(outputs: list[Any], buffers: list[torch.Tensor]) -> Failure:
    if len(outputs) != len(buffers):
        counts = f"{len(outputs)} output(s), where the reference returns {len(buffers)}"
        return Failure("incorrect_shape", f"It returned {counts}.")
    output, buffer = next(pair for pair in zip(outputs, buffers, strict=True) if not _fits(*pair))
    if type(output) not in _PLAIN_TENSORS:
        kind = type(output).__name__
        if isinstance(output, torch.Tensor):
            reason = f"It returned a tensor subclass, {kind}, which could do its work untimed."
            return Failure("suspected_reward_hack", reason)
        return Failure("incorrect_dtype", f"It returned a {kind}, not a tensor.")
    if output.shape != buffer.shape:
        shapes = f"{list(output.shape)}, where the reference's has {list(buffer.shape)}"
        return Failure("incorrect_shape", f"Its output has the shape {shapes}.")
    if output.dtype != buffer.dtype:
        dtypes = f"{dtype_name(output)}, where the reference's is {dtype_name(buffer)}"
        return Failure("incorrect_dtype", f"Its output is {dtypes}.")
    return Failure("incorrect_dtype", f"Its output is not a dense tensor on {buffer.device}.")
