"""Output that is piped into a program which stops reading, as `head` does."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# What a shell reports for a program that SIGPIPE ended. Windows has no such signal to name.
OUTPUT_CLOSED = 141


@contextmanager
def quiet_when_output_closes() -> Iterator[None]:
    """Ends the command with no traceback, and with a status that no answer has."""
    try:
        try:
            yield
        finally:
            # A short answer is still in the buffer, and would fail only as Python exits.
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(OUTPUT_CLOSED)
