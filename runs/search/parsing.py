"""Reads a question: what `marked` finds first, then names, sizes and plain words."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from runs.policy.words import key_of
from runs.search.axes import COMMON_NAMES
from runs.search.dtypes import dtype_named
from runs.search.entries import SHORTHAND
from runs.search.index import Index
from runs.search.jargon import BLAS_DTYPES, CONTEXT
from runs.search.marked import NUMBER, number_in
from runs.search.model_reading import ModelReader
from runs.search.notation import NOT_WHOLE, SERIES, VARIANT
from runs.search.question import Question, Size
from runs.search.spelling import mend
from runs.search.topics import TopicReader
from runs.search.word_reader import Word
from runs.search.words import phrase_at, stem, terms_of

_LONGEST_NAME = 8


def understand(text: str, index: Index) -> Question:
    printable = (c if c.isprintable() else " " for c in unicodedata.normalize("NFKC", text))
    question = Question(" ".join("".join(printable).split()))
    _Reader(question, index).read()
    return question


class _Reader(ModelReader, TopicReader):
    def __init__(self, question: Question, index: Index) -> None:
        super().__init__(question, index)
        # The places of words that are part of an operation's name, although they have digits.
        self.in_names: set[int] = set()

    def read(self) -> None:
        self.read_marked()
        if not self.question.sizes:
            named = self.lexicon.by_key.get(key_of(self.rest), [])
            # Another operation's name may read the same as a slug.
            by_slug = [entry for entry in named if entry.slug == self.rest.strip()]
            self.question.named = by_slug or list(named)
        self.read_gpu_counts()
        self.read_dimensions()
        self.split()
        self.read_names()
        self.read_nicknames()
        self.mend_topics()
        self.read_scoreboards()
        self.read_serving()
        self.read_settings()
        self.read_sizes()
        self.read_terms()
        self.read_any_gpu()
        self.read_negations()

    def read_names(self) -> None:
        """The longest at each word."""
        for start in range(len(self.words)):
            model_end = self.model_end(start) or start
            for end in range(min(len(self.words), start + _LONGEST_NAME), model_end, -1):
                if self.read_name(start, end):
                    break
            else:
                if model_end > start:
                    self.read_model(start, model_end)

    def read_name(self, start: int, end: int) -> bool:
        key = self.joined(start, end)
        kind = self.kind_of(key, start, end) if key else None
        if kind:
            span = self.claim(start, self.variant_end(end) if kind == "gpu" else end)
            typed = self.question.text[span[0] : span[1]]
            self.add_filter(kind, typed, span, strict=kind in ("source", "project"))
        return bool(kind)

    def read_model(self, start: int, end: int) -> None:
        """A model that the index lacks may still be a project's name, or part of an operation's."""
        typed = self.question.text[self.words[start].start : self.words[end - 1].end]
        if not any(names.meant_by(typed) for names in self.index.model_names):
            if self.read_name(start, end):
                return
            if self.question.named or self.is_in_a_name(start, end):
                self.in_names.update(range(start, end))
                return
        self.add_filter("model", typed, self.claim(start, end), strict=False)

    def is_in_a_name(self, start: int, end: int) -> bool:
        """Whether one operation's name has all of these words."""
        terms = {stem(word.text) for word in self.words[start:end]}
        entries = self.lexicon.postings.get(stem(self.words[start].text), ())
        return any(terms.issubset(entry.name_terms) for entry in entries)

    def read_nicknames(self) -> None:
        """`H100s`, and `on a 4090`."""
        for at, (text, start, _) in enumerate(self.words):
            placed = re.search(r"\bon (?:an? |my |the )?$", self.rest[:start], re.I)
            if text.isdigit() and placed and f"rtx{text}" in self.index.gpus:
                self.add_filter("gpu", f"RTX {text}", self.claim(at, at + 1), strict=False)
            elif re.fullmatch(r".+[0-9]x?s", text) and text[:-1] in self.index.gpus:
                self.add_filter("gpu", text[:-1].upper(), self.claim(at, at + 1), strict=False)

    def variant_end(self, end: int) -> int:
        """Takes in the `SXM5 80 GB` after a GPU's name."""
        for step in (2, 1):
            if VARIANT.fullmatch(self.joined(end, end + step)):
                return self.variant_end(end + step)
        return end

    def kind_of(self, key: str, start: int, end: int) -> str | None:
        index, texts = self.index, [word.text for word in self.words]
        if dtype_named(key):
            return "dtype"
        if SERIES.fullmatch(key) and not any(map(str.isdigit, texts[start : end - 1])):
            return "gpu"
        if key in index.gpus:
            # `h20` is twenty heads beside `kv4`, and `h 100` or `b 200` may be sizes too.
            like_size = re.fullmatch("[a-z][0-9]+", key) and not index.gpus[key]
            beside = (m[1] for t in texts[end : end + 1] if (m := SHORTHAND.fullmatch(t)))
            if not (like_size and (end - start > 1 or self.lexicon.labels.intersection(beside))):
                return "gpu"
        phrase = phrase_at(texts, start)
        is_term = any(stem(text) in self.lexicon.name_terms for text in texts[start:end])
        if (phrase and phrase[1] >= end) or self.is_common(key):
            return None
        if is_term and end - start == 1:
            return None
        if key != "bench" and key in index.sources_by_key:
            return "source"
        unheard = any(
            t.isalnum() and not t.isdigit() and self.is_unheard(t) for t in texts[start:end]
        )
        return "project" if unheard and index.common.projects.having(("key", key)) else None

    def read_settings(self) -> None:
        """`cuda 12.8`, `rocm 7` and `eps 1e-6` hold no size."""
        spans = [match.span() for match in NOT_WHOLE.finditer(self.rest)]
        spans += [
            (word.start, word.end)
            for before, word in pairwise(self.words)
            if stem(before.text) in CONTEXT and re.fullmatch("[0-9]{1,2}", word.text)
        ]
        for first, last in spans:
            inside = [n for n, w in enumerate(self.words) if w.text and first <= w.start < last]
            if inside and self.in_names.isdisjoint(inside):
                start = inside[0] - self.names_a_setting(inside[0] - 1)
                self.leave_out(self.claim(start, inside[-1] + 1), "it is not a size")

    def names_a_setting(self, at: int) -> bool:
        if not (text := self.joined(at, at + 1)) or self.ends_a_phrase(at):
            return False
        assigned = self.rest[self.words[at].end :].lstrip().startswith("=")
        return stem(text) in CONTEXT or (assigned and (len(text) == 1 or self.is_unheard(text)))

    def read_sizes(self) -> None:
        for at in range(len(self.words)):
            text = self.words[at].text
            short = SHORTHAND.fullmatch(text)
            named = short and (len(short[1]) == 1 or short[1] in self.lexicon.axis_names)
            if short and named and self.is_unheard(text):
                self.add_size(Size(int(short[2]), short[1]), self.claim(at, at + 1))
            elif re.fullmatch(NUMBER, text) and not self.is_part_of_name(at):
                name, start, end = self.axis_beside(at)
                self.add_size(Size(number_in(text), name), self.claim(start, end))

    def is_part_of_name(self, at: int) -> bool:
        """A problem's number such as `025` or that of `level 1`, or the 2 of `mamba 2`."""
        text = self.words[at].text
        if at in self.in_names or (text.startswith("0") and text in self.lexicon.postings):
            return True
        is_term = self.joined(at - 1, at + 1) in self.lexicon.postings
        return self.ends_a_phrase(at) and (is_term or not self.is_axis(at - 1, at))

    def ends_a_phrase(self, at: int) -> bool:
        phrase = phrase_at([word.text for word in self.words], at - 1) if at else None
        return bool(phrase and phrase[1] > at)

    def is_a_name(self, text: str) -> bool:
        return len(text) > 3 and text in self.index.common.project_words

    def mended(self) -> Iterator[Word]:
        known, at = self.lexicon.spellings, 0
        while at < len(self.words):
            word, pair = self.words[at], self.joined(at, at + 2)
            at += 1
            parts = self.words[at - 1 : at + 1]
            if pair in known and not all(stem(w.text) in self.lexicon.name_terms for w in parts):
                yield Word(pair, word.start, self.words[at].end)
                at += 1
            elif word.text and self.is_unheard(word.text) and not self.is_a_name(word.text):
                guess = mend(word.text, known, unfinished=at == len(self.words))
                yield from (word._replace(text=text) for text in guess or [word.text])
            else:
                yield word

    def read_terms(self) -> None:
        question = self.question
        words = [word for word in self.mended() if word.text]
        texts = [word.text for word in words]
        for term, start, end in terms_of(texts):
            span, shown = (words[start].start, words[end - 1].end), " ".join(texts[start:end])
            if dtype_named(shown):
                self.add_filter("dtype", shown, span, strict=False)
                continue
            if term in self.lexicon.postings:
                question.terms.append(term)
                question.note("word", shown, span)
            elif shown not in COMMON_NAMES:
                question.unknown.append(question.text[span[0] : span[1]])
            if term not in CONTEXT and shown not in COMMON_NAMES:
                question.subject.setdefault(term, shown)
            if shown in BLAS_DTYPES and not question.dtype:
                self.add_filter("dtype", BLAS_DTYPES[shown], span, strict=False)
        question.terms = list(dict.fromkeys(question.terms))
