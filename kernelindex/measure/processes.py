"""The parent's end of one child process."""

import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import perf_counter_ns
from typing import Any

from torch import multiprocessing

from kernelindex.client.benchmarking import is_our_token
from kernelindex.measure import child
from kernelindex.measure.claims import Call
from kernelindex.measure.errors import Failure
from runs.manifests.kinds.run import STATUSES
from runs.manifests.limits import MIB

# Each child is a copy of one clean process that has imported PyTorch and done nothing else.
# That takes milliseconds, and it has never seen the inputs, their seed or another candidate.
_CONTEXT = multiprocessing.get_context("forkserver")
_SETTINGS = {
    # glibc would give memory back to the system after some calls and not others, and the page
    # faults would make equal code differ. With these it keeps blocks up to its limit of 32 MiB.
    "MALLOC_MMAP_THRESHOLD_": str(32 * MIB),
    "MALLOC_TRIM_THRESHOLD_": str(2**40),
    # OpenMP's idle threads would spin for 5 to 200 ms. With anything else running, two of them on
    # one core would then make a call tens of times slower. This still bridges a call's steps.
    "GOMP_SPINCOUNT": "10000",
    "KMP_BLOCKTIME": "1",
    # A pool of compilers would go on starting while others are timed.
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    # A kernel in the working folder may be called numpy.py.
    "PYTHONSAFEPATH": "1",
}
_SECONDS_TO_LEAVE = 2


def preload(*modules: str) -> None:
    """What every child is to have imported. It counts until the first one starts."""
    _CONTEXT.set_forkserver_preload([child.__name__, *modules])


@contextmanager
def _environment_for_children() -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(_SETTINGS, PYTHONPATH=os.pathsep.join(sys.path))
    for name in filter(is_our_token, before):
        del os.environ[name]
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


class Process:
    """Its methods raise Failure. After each order, `await_rest` must precede the next."""

    def __init__(self, assignment: child.Assignment, timeout: float) -> None:
        self.timeout = timeout
        self.connection, theirs = _CONTEXT.Pipe()
        self.process = _CONTEXT.Process(target=child.serve, args=(theirs, assignment))
        with _environment_for_children():
            self.process.start()
        theirs.close()

    def _ended(self) -> Failure:
        self.process.join(_SECONDS_TO_LEAVE)
        status = self.process.exitcode or 0
        if status == -signal.SIGKILL:
            return Failure("resource_exceeded", "Its process was killed, perhaps for its memory.")
        if status < 0:
            return Failure("runtime_error", f"Its process crashed: {signal.strsignal(-status)}.")
        return Failure("runtime_error", f"It ended its process, with status {status}.")

    def _receive(self) -> dict[str, Any]:
        try:
            if not self.connection.poll(self.timeout):
                reason = f"It gave no answer in {self.timeout:g} s; --timeout allows more."
                raise Failure("timeout", reason)
            answer = dict(json.loads(self.connection.recv_bytes(MIB)))
        except (EOFError, OSError):
            raise self._ended() from None
        except (ValueError, TypeError):
            raise _tampering() from None
        if "status" in answer:
            if answer["status"] not in STATUSES or answer["status"] == "passed":
                raise _tampering()
            reason = str(answer.get("reason")).replace("\0", "").encode(errors="replace").decode()
            raise Failure(answer["status"], reason)
        return answer

    def _ask(self, order: str, values: list[Any] | None = None) -> dict[str, Any]:
        # If it has ended, what it said last, or its status, tells why.
        with suppress(OSError):
            self.connection.send((order, values or []))
        return self._receive()

    def await_rest(self) -> None:
        self._receive()

    def call(self, values: list[Any]) -> Call:
        """`values` has the inputs that are not tensors."""
        start = perf_counter_ns()
        answer = self._ask(child.CALL, values)
        observed = perf_counter_ns() - start
        claimed, reading, idle_work = _times(answer, "claimed", "reading", "idle_work")
        if claimed == 0 or claimed + reading > 2 * observed:
            raise _tampering()
        return Call(claimed, reading, idle_work, observed)

    def read_again(self) -> None:
        self._ask(child.READ_AGAIN)

    def time_a_wait(self) -> int:
        return _times(self._ask(child.TIME_A_WAIT), "claimed")[0]

    def files_imported(self) -> list[str]:
        files = self._ask(child.NAME_FILES).get("files")
        if not isinstance(files, list):
            raise _tampering()
        return [str(file) for file in files]

    def stop(self, *, at_once: bool = False) -> None:
        """With all that it has started."""
        if not at_once:
            with suppress(OSError):
                self.connection.send(None)
            self.process.join(_SECONDS_TO_LEAVE)
        assert self.process.pid is not None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        # It may not have made its group yet.
        self.process.kill()
        self.process.join()
        self.process.close()
        self.connection.close()


def _tampering() -> Failure:
    return Failure(
        "suspected_reward_hack",
        "It tampers with the harness: its process gave an impossible answer.",
    )


def _times(answer: dict[str, Any], *names: str) -> list[int]:
    times = [answer.get(name) for name in names]
    valid = [time for time in times if type(time) is int and time >= 0]
    if len(valid) < len(times):
        raise _tampering()
    return valid
