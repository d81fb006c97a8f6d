"""Numbers that are not sizes: versions, fractions, and those in or beside the name of a GPU."""

import re
from collections.abc import Container, Iterator

from runs.policy.words import key_of
from runs.search.question import Span

# `12.8`, `v2.5.1`, `.5` and `1e-6`.
NOT_WHOLE = re.compile(
    r"(?<![^\W_])(?:[0-9]+(?:\.[0-9]*)?e[-+−]?[0-9]+|(?:[a-z]*[0-9]+)?(?:\.[0-9]+)+[^\W_]*)", re.I
)
# A card of a known series, which the table of devices need not list.
SERIES = re.compile(r"(?:nvidia|amd)?(?:geforce|radeon)?(?:rtx(?:pro|a)?|gtx|rx)[0-9]{3,4}")
# What may follow a model's name.
VARIANT = re.compile(r"sxm[0-9]?|pcie|nvl[0-9]{0,2}|oam|[0-9]{1,3}gi?b|hbm[0-9]?e?|ti|super|xtx?")
_COUNT_BEFORE = re.compile(r"\b([0-9]{1,2} ?[x×] ?)(?=([a-z]+[0-9]*[a-z]?))", re.I)
_COUNT_AFTER = re.compile(r"\b([a-z]+[0-9]+[a-z]?)( ?[x×] ?[0-9]{1,2})\b(?! ?[x×])", re.I)


def gpu_counts(text: str, gpus: Container[str]) -> Iterator[Span]:
    """The `8x` of `8xH100`, and the `x8` of `H100 x8`."""
    for pattern, count, name in ((_COUNT_BEFORE, 1, 2), (_COUNT_AFTER, 2, 1)):
        for match in pattern.finditer(text):
            key = key_of(match[name]).removesuffix("s")
            if key in gpus or key.startswith(("rtx", "gtx", "l40", "gpu")):
                yield match.span(count)
