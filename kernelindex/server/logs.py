import logging
import sys


def log_to_stdout(logger_name: str | None = None) -> None:
    """Servers log to standard output. Other commands keep it for their results."""
    for handler in logging.getLogger(logger_name).handlers:
        if type(handler) is logging.StreamHandler:
            handler.setStream(sys.stdout)
