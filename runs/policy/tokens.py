"""How many tokens one call of a case handles, by the usual names of its axes."""

import math
import re
from collections.abc import Mapping

# Beyond this ratio to the tokens asked for, another kernel may well be the fastest.
FAR = 2
_TOTALS = ("num_tokens", "total_tokens", "tokens", "total_q", "total_seq_len", "batch_seq_len")
ROW_AXES = ("m", "rows", "num_rows")
_BATCHES = ("batch_size", "batchsize", "batch", "bs", "b")
_LENGTHS = ("seq_len_q", "q_len", "qseqlen", "seq_len", "seqlen", "seq")
# With one of these, an item of the batch is more than one token.
_OTHER_LENGTH = re.compile(r"^(height|time|t|s|size)$|_seq_len$|_tokens$|^token_|^time_|frames")


def tokens_in(axes: Mapping[str, int]) -> int | None:
    """None where the axes do not say."""
    total, rows, batch, length = (
        next((axes[name] for name in names if axes.get(name, 0) > 0), None)
        for names in (_TOTALS, ROW_AXES, _BATCHES, _LENGTHS)
    )
    if total:
        return total
    if length or rows:
        return (batch or 1) * (length or rows or 1)
    return None if any(map(_OTHER_LENGTH.search, axes)) else batch


def distance(tokens: int | None, wanted: int) -> float:
    """By ratio, so 1,024 and 4,096 are equally near to 2,048."""
    return max(tokens, wanted) / min(tokens, wanted) if tokens else math.inf


def far_text(tokens: int | None, wanted: int) -> str:
    """Empty unless the case is far from what was asked."""
    ratio = distance(tokens, wanted)
    if not tokens or ratio <= FAR:
        return ""
    times = f"{ratio:,.1f}".removesuffix(".0")
    return f"{times}× {'more' if tokens > wanted else 'fewer'} than asked"
