"""Which of some models a name means, however it is written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache
from itertools import accumulate, takewhile

from runs.policy.model_names import model_name
from runs.policy.serving_words import model_key, plain_model
from runs.policy.words import key_of, split_words

# A number of parameters: `70b`, `8x7b`, `a22b`, `1t`, `270m`. A `16m` is more likely a size.
PARAMETERS = re.compile(r"(?:[0-9]{1,3}x|[ae])?[0-9]{1,4}[bt]|[0-9]{3}m")
_MAKER = re.compile(r"^(?:nvidia|ai21)\b", re.I)
# What people leave off the end of a name: a size such as `1.2B`, a date, a dtype.
_ENDING = re.compile(r"\b(?:[0-9]\.[0-9]b|[0-9]{2}|(?:nv)?fp[0-9]|base\b|dev\b).*", re.I)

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
            for name in (plain_model(model), _MAKER.sub("", plain_model(model))):
                words = split_words(name)
                for word in words:
                    self.words_beside[family_of(word)].update(words)
                for start in filter(None, (*map(family_of, words[:1]), *accumulate(words))):
                    self.by_start.setdefault(start, set()).add(model)

    def meant_by(self, name: str) -> set[str]:
        """Empty for another version, size or line: Llama 2 is no Llama 3, GLM 4.5 no 4.5 Air."""
        for found in filter(None, self._readings(name)):
            if len(found) > 1 or all(map(str.isdigit, _left_out(name, *found))):
                return found
        return set()

    def named(self, name: str) -> list[str]:
        """The closest of those that it means, for a page that shows one model."""
        meant = self.meant_by(name)
        # Search lists Llama 3.1 8B for `Llama 3 8B`, but a page must not pass for the other's.
        if len(meant) == 1 and _left_out(name, *meant):
            return []
        found = [model for model in self.parts if model in meant]
        same = [model for model in found if key_of(plain_model(model)) == key_of(plain_model(name))]
        return same or [model for model in found if self.parts[model] == _parts(name)] or found

    def like(self, name: str) -> list[str]:
        """To suggest for a name that means none: those with all its parts, or spelt like it."""
        asked = set(_parts(name))
        around = [model for model, parts in self.parts.items() if asked and asked <= set(parts)]
        spelt = {key_of(plain_model(model)): model for model in self.parts}
        alike = get_close_matches(key_of(plain_model(name)), spelt, n=5, cutoff=0.7)
        return around or [spelt[each] for each in alike]

    def _readings(self, name: str) -> Iterator[set[str]]:
        """The most literal first."""
        asked = _parts(name)
        # Gemma 31B has the letters and digits of Gemma 3 1B.
        sizes = set(filter(PARAMETERS.fullmatch, asked))
        starting = self.by_start.get(key_of(plain_model(name)), ())
        yield {model for model in starting if sizes.issubset(self.parts[model])}
        # What follows the size names a fine-tune or a date.
        for parts in (asked, asked[: len(_unsized(asked)) + 1]):
            yield self._called(parts)
            yield self._having(parts)
        # `deepseek-v3` states no size, so `DeepSeek V3 671B` is that one.
        yield self._called(_unsized(asked))

    def _called(self, asked: Parts) -> set[str]:
        return {model for model, parts in self.parts.items() if asked and parts == asked}

    def _having(self, asked: Parts) -> set[str]:
        """The family and its version must come first. The other parts may stand anywhere."""
        first = (*asked[:1], *takewhile(str.isdigit, asked[1:]))
        return {
            model
            for model, parts in self.parts.items()
            if asked and parts[: len(first)] == first and set(asked) <= set(parts)
        }


@lru_cache(maxsize=4096)
def _parts(name: str) -> Parts:
    """`Qwen-v2.5-7B-Instruct` has qwen, 2, 5 and 7b."""
    key = model_key(_MAKER.sub("", plain_model(name)))
    key = re.sub(r"(?<=[0-9])-([bmt])(?:r?illion)?\b", r"\1", key)
    key = re.sub(r"\b([ae])-(?=[0-9]+b\b)", r"\1", key)
    return tuple(part for part in key.split("-") if part not in ("", "v"))


def _unsized(parts: Parts) -> Parts:
    return tuple(takewhile(lambda part: not PARAMETERS.fullmatch(part), parts))


@lru_cache(maxsize=1024)
def _left_out(name: str, model: str) -> Parts:
    """The model's parts before its size that the name lacks. A name of no version lacks none."""
    asked = _parts(name)
    stated = "".join(part for part in asked if not PARAMETERS.fullmatch(part))
    if stated.isalpha():
        return ()
    if asked == _unsized(asked):
        model = _ENDING.sub("", model_name(model))
    return tuple(part for part in _unsized(_parts(model)) if part not in stated and part != "0")
