"""Finds where a model's name ends, so that none of its numbers is taken for a size."""

import re

from runs.policy.named_models import PARAMETERS, family_of
from runs.policy.serving_words import model_key
from runs.policy.words import split_words
from runs.policy.workloads import NOT_SIZES
from runs.search.dtypes import dtype_named
from runs.search.jargon import MODEL_FAMILIES
from runs.search.marked import NUMBER
from runs.search.spelling import mend
from runs.search.word_reader import WordReader
from runs.search.words import FILLER, phrase_at, stem

_MOST_WORDS = 12
# As in `meta-llama/Llama-2-70b` and `Meta Llama 3`.
_PUBLISHER = re.compile(r"[a-z][a-z-]*/(?=[\w.]+-)|meta[- ](?=llama)", re.I)
# As in `DeepSeek V2`, `Gemma 3n` and `GPT-4o`.
_RELEASE = re.compile(r"v[0-9]|[0-9][no]")


class ModelReader(WordReader):
    def model_end(self, start: int) -> int | None:
        """Of the name that starts at this word, whether or not the index has that model."""
        first = self.after_publisher(start)
        text = self.joined(first, first + 1)
        if not text:
            return None
        known_end = self.known_end(first)
        end = known_end or first + 1
        family = family_of(text)
        is_family = family in MODEL_FAMILIES or self.index.starts_a_model(family)
        if end == first + 1 and (family in self.index.gpus or family in NOT_SIZES):
            return None
        while end < first + _MOST_WORDS and (step := self.further_words(first, end)):
            end += step
        texts = [word.text for word in self.words]
        phrase = phrase_at(texts, first)
        if (phrase and phrase[1] >= end) or self.is_common(self.joined(first, end)):
            return None
        if known_end and known_end > first + 1:
            return end
        if is_family and not self.is_common(family):
            if end > first + 1:
                return end
            is_term = stem(text) in self.lexicon.name_terms
            return end if not is_term and (known_end or family != text) else None
        is_sized = any(map(PARAMETERS.fullmatch, texts[first + 1 : end]))
        return end if is_sized and self.is_new_name(text) else None

    def after_publisher(self, start: int) -> int:
        publisher = _PUBLISHER.match(self.rest, self.words[start].start)
        words = split_words(publisher[0]) if publisher else []
        is_term = words and stem(words[0]) in self.lexicon.name_terms
        if is_term and not self.index.starts_a_model(words[0]):
            return start
        end = start + len(words)
        return end if self.joined(start, end) else start

    def known_end(self, first: int) -> int | None:
        for end in range(min(len(self.words), first + _MOST_WORDS), first, -1):
            if self.index.starts_a_model(self.joined(first, end)) and not self.is_count(end - 1):
                return end
        return None

    def further_words(self, first: int, at: int) -> int:
        """How many words from here carry on the name."""
        text, following = self.joined(at, at + 1), self.joined(at + 1, at + 2)
        if len(text) == 1 and text.isalpha() and PARAMETERS.fullmatch(following):
            return 2
        if not text.isdigit():
            return int(bool(text) and self.carries_on(family_of(self.words[first].text), text))
        # `70 B`, unless that is the batch of `b 8`.
        if following in ("b", "billion") and not re.fullmatch(NUMBER, self.joined(at + 2, at + 3)):
            return 2
        if PARAMETERS.fullmatch(following) and self.is_attached(at + 1):
            return 2
        if self.is_attached(at):
            return int(len(text) <= 2)
        is_version = at == first + 1 and len(text) == 1 and self.words[first].text.isalpha()
        return int(is_version and not self.is_count(at))

    def carries_on(self, family: str, text: str) -> bool:
        is_fine_tune = text.isascii() and not model_key(text)
        if PARAMETERS.fullmatch(text) or _RELEASE.fullmatch(text) or is_fine_tune:
            return True
        if dtype_named(text) or self.is_common(text) or stem(text) in self.lexicon.name_terms:
            return False
        names = self.index.model_names
        known = {word for each in names for word in each.words_beside.get(family, ())}
        # `Kimi K3` would follow K2, while the `k8` of `qwen3 k8` is a size.
        if re.fullmatch("[a-z][0-9]", text):
            return any(re.fullmatch(f"{text[0]}[0-9]", word) for word in known)
        return text in known

    def is_attached(self, at: int) -> bool:
        """To the word before, as the 1 of `3.1` is."""
        return self.rest[self.words[at - 1].end : self.words[at].start] in (".", "-", "_")

    def is_count(self, at: int) -> bool:
        """The 1 of `deepseek v3 1 token`, or the 8 of `mixtral 8 experts`."""
        if not self.words[at].text.isdigit() or self.is_attached(at):
            return False
        name, start, _ = self.axis_beside(at)
        return start == at and name.endswith(("token", "s")) and name != "s"

    def is_common(self, key: str) -> bool:
        return len(key) < 3 or key in FILLER or key in self.lexicon.axis_names

    def is_new_name(self, text: str) -> bool:
        """Neither a word that search knows, nor a slip for one."""
        if len(text) < 2 or not text.isalpha() or text in self.index.gpus or dtype_named(text):
            return False
        return self.is_unheard(text) and not mend(text, self.lexicon.spellings, unfinished=False)
