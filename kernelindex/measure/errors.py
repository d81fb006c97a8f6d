from runs.manifests.kinds.run import Status

_LONGEST_REASON = 400


class CannotMeasure(Exception):
    """The problem or the device is at fault, not a candidate. The message says what to do."""


class Failure(Exception):
    """Ends one implementation's measurement of one case. The reason is one sentence."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status, self.reason = status, reason


def in_one_line(error: BaseException) -> str:
    message = " ".join(str(error).split()).rstrip(".")
    if len(message) > _LONGEST_REASON:
        message = f"{message[:_LONGEST_REASON]}…"
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
