"""The words that `marked` leaves of a question, which the later steps claim one by one."""

import re
from typing import NamedTuple

from runs.policy.words import fold
from runs.search.axes import COMMON_NAMES
from runs.search.index import Index
from runs.search.marked import NUMBER, MarkedReader
from runs.search.question import Question, Span
from runs.search.words import FILLER, phrase_at, stem

_WORD = re.compile(r"(?<![0-9],)[0-9]{1,3}(?:,[0-9]{3}){1,4}(?![\w,])|[^\W_]+")


class Word(NamedTuple):
    """Empty once something has claimed it."""

    text: str
    start: int
    end: int


class WordReader(MarkedReader):
    def __init__(self, question: Question, index: Index) -> None:
        super().__init__(question, index)
        self.lexicon = index.lexicon
        self.words: list[Word] = []

    def split(self) -> None:
        self.words = [Word(fold(m[0]), *m.span()) for m in _WORD.finditer(self.rest)]

    def claim(self, start: int, end: int) -> Span:
        span = self.words[start].start, self.words[end - 1].end
        self.words[start:end] = [word._replace(text="") for word in self.words[start:end]]
        return span

    def joined(self, start: int, end: int) -> str:
        texts = [word.text for word in self.words[max(start, 0) : end]]
        return "".join(texts) if len(texts) == end - start and all(texts) else ""

    def is_unheard(self, text: str) -> bool:
        known = text in self.lexicon.spellings or text in FILLER or text in self.lexicon.axis_names
        return not (known or stem(text) in self.lexicon.postings or phrase_at([text], 0))

    def is_axis(self, start: int, end: int) -> bool:
        key = self.joined(start, end)
        if end - start == 1 and key not in COMMON_NAMES and key not in self.lexicon.labels:
            return (
                bool(key)
                and key in self.lexicon.axis_names
                and stem(key) not in self.lexicon.name_terms
            )
        return bool(key) and key in self.lexicon.axis_names

    def axis_beside(self, at: int) -> tuple[str, int, int]:
        """The name before or after the number at this place, and the range of both together."""
        stop = at - 1 if self.joined(at - 1, at) in ("of", "is") else at
        ranges = [(stop - n, stop) for n in (4, 3, 2, 1)] + [(at + 1, at + n) for n in (4, 3, 2)]
        for start, end in ranges:
            if self.is_axis(start, end):
                # In `4096 batch 64`, the name belongs to the number after it.
                follows = start > at and re.fullmatch(NUMBER, self.joined(end, end + 1))
                if follows and not any(self.is_axis(end + 1, end + n) for n in (2, 3)):
                    break
                name = " ".join(word.text for word in self.words[start:end])
                return name, min(start, at), max(end, at + 1)
        return "", at, at + 1
