"""Which of some models a name means, however it is written."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from runs.policy.serving_words import model_key, plain_model
from runs.search.words import key_of, split_words

# A number of parameters: `70b`, `8x7b`, `a22b`, `1t`, `270m`. A `16m` is more likely a size.
PARAMETERS = re.compile(r"(?:[0-9]{1,3}x|[ae])?[0-9]{1,4}[bt]|[0-9]{3}m")

Parts = tuple[str, ...]


def family_of(word: str) -> str:
    """`qwen` for `qwen3`."""
    return word.rstrip("0123456789")


class ModelNames:
    """Of the operations' tags, or of the models that were served."""

    def __init__(self, models: Iterable[str]) -> None:
        self.parts = {model: _parts(model) for model in models}
        # `llama`, `llama3` and `llama 3.1 8b` all start `llama-3-1-8b`.
        self.by_start: dict[str, set[str]] = {}
        self.words_beside: dict[str, set[str]] = defaultdict(set)
        for model in self.parts:
            words = split_words(plain_model(model))
            family = family_of("".join(words[:1]))
            for word in words:
                self.words_beside[family_of(word)].update(words)
            starts = ("".join(words[:end]) for end in range(1, len(words) + 1))
            for start in filter(None, (family, *starts)):
                self.by_start.setdefault(start, set()).add(model)

    def meant_by(self, name: str) -> set[str]:
        """Empty for another version or size: `llama 2 70b` is no Llama 3."""
        starting = self.by_start.get(key_of(plain_model(name)))
        if starting:
            return set(starting)
        asked = _parts(name)
        if not asked:
            return set()
        unsized = tuple(takewhile(lambda part: not PARAMETERS.fullmatch(part), asked))
        return (
            self._called(asked)
            or self._having(asked)
            # What follows the size names a fine-tune or a date.
            or self._having(asked[: len(unsized) + 1])
            # `deepseek-v3` states no size, so `DeepSeek V3 671B` is that one.
            or self._called(unsized)
        )

    def _called(self, asked: Parts) -> set[str]:
        return {model for model, parts in self.parts.items() if parts == asked}

    def _having(self, asked: Parts) -> set[str]:
        """Those of its family, or else those named after it, as `nvidia-nemotron-3` is."""
        found = {model for model, parts in self.parts.items() if _fits(asked, parts)}
        return {model for model in found if self.parts[model][0] == asked[0]} or found


def _parts(name: str) -> Parts:
    """`Qwen-v2.5-7B-Instruct` has qwen, 2, 5 and 7b."""
    key = re.sub(r"(?<=[0-9])-([bmt])(?:r?illion)?\b", r"\1", model_key(name))
    key = re.sub(r"\b([ae])-(?=[0-9]+b\b)", r"\1", key)
    return tuple(part for part in key.split("-") if part not in ("", "v"))


def _fits(asked: Parts, parts: Parts) -> bool:
    """The version must follow the family. The other parts may stand anywhere."""
    family, *rest = asked
    if family not in parts:
        return False
    version = tuple(takewhile(str.isdigit, rest))
    after = parts[parts.index(family) + 1 :]
    return after[: len(version)] == version and set(rest) <= set(after)
