"""The words of a name, whatever its case, accents and punctuation."""

import re
import unicodedata
from functools import lru_cache


def fold(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in decomposed if not unicodedata.combining(c))


def split_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower() if text.isascii() else fold(text))


@lru_cache(maxsize=4096)
def key_of(text: str) -> str:
    """The same for every way of spacing, joining and capitalising a name."""
    return "".join(split_words(text))
