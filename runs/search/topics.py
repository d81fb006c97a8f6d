"""Reads the words that ask for a scoreboard or for serving results, not for an operation."""

import re

from runs.policy.words import key_of
from runs.search.question import Span
from runs.search.spelling import mend
from runs.search.word_reader import WordReader
from runs.search.words import FILLER, stem

_BOARD_WORD = re.compile(r"(?:leader|score)?boards?|rankings?|standings|suites?|fast[p0-9]")
_LEVEL = re.compile(r"(?:level|lvl|l)([0-9]{1,2})")
_SERVING_WORDS = {"serving", "serve", "served", "mlperf", "ttft", "tpot", "goodput"}
# These ask for serving too, but may also name a project that writes kernels.
SERVING_ENGINES = {"vllm", "sglang"}
# They add nothing once the topic is known, and do not set it.
_BESIDE_BOARDS = {"top", "score", "scores", "system", "systems", "leader", "leads", "wins"}
_BESIDE_SERVING = {"inference", "throughput", "llm", "model", "models", "tps"}
_TOKEN_RATE = re.compile(r"\b(?:tokens?|tok) ?(?:/|per) ?(?:s|sec|second)\b", re.I)
_WORTH_MENDING = ("leaderboard", "scoreboard", "serving", "mlperf")


class TopicReader(WordReader):
    def mend_topics(self) -> None:
        """`kernelb` and `leaderbord`, unless an operation's word or a project's is meant."""
        sources = (key_of(slug) for _, slug, _ in self.index.sources)
        known = dict.fromkeys((*_WORTH_MENDING, *sources), 1)
        for at, word in enumerate(self.words):
            text, is_last = word.text, at == len(self.words) - 1
            if (
                len(text) <= 4
                or not self.is_unheard(text)
                or text in self.index.common.project_words
            ):
                continue
            meant = mend(text, known, unfinished=is_last)
            if len(meant) != 1:
                continue
            if mend(text, self.lexicon.spellings, unfinished=is_last) in ([], meant):
                self.words[at] = word._replace(text=meant[0])

    def read_scoreboards(self) -> None:
        question = self.question
        if question.named:
            return
        for start, end in self.ranges(_BOARD_WORD):
            if self.joined(start, end) not in self.lexicon.spellings:
                question.wants_boards = True
                question.note("topic", "scoreboards", self.claim(start, end))
        # KernelBench's name is also a word in the names of its problems.
        sources = [at for at, word in enumerate(self.words) if self.is_source(word.text)]
        has_source = sources or "source__in" in question.run_filters
        levels = self.ranges(_LEVEL)
        says_level = any(self.words[start].text.startswith("level") for start, _ in levels)
        if not (has_source or question.wants_boards or says_level):
            return
        about_boards = {*sources, *(at for start, end in levels for at in range(start, end))}
        rest = [word.text for at, word in enumerate(self.words) if at not in about_boards]
        if any(map(self.names_an_operation, rest)) and not (has_source and question.wants_boards):
            return
        for at in sources:
            self.add_filter("source", self.words[at].text, self.claim(at, at + 1), strict=True)
        for start, end in levels:
            level = int(re.sub("[a-z]", "", self.joined(start, end)))
            question.wants_boards = True
            question.levels.add(level)
            question.note("level", str(level), self.claim(start, end))
        self.pass_over(_BESIDE_BOARDS)

    def ranges(self, pattern: re.Pattern[str]) -> list[Span]:
        """Of each word, or two words together, that the pattern matches."""
        found: list[Span] = []
        for start in range(len(self.words)):
            ends = [e for e in (start + 2, start + 1) if pattern.fullmatch(self.joined(start, e))]
            if ends and (not found or found[-1][1] <= start):
                found.append((start, ends[0]))
        return found

    def is_source(self, text: str) -> bool:
        return any(text == key_of(slug) for _, slug, _ in self.index.sources)

    def names_an_operation(self, text: str) -> bool:
        is_idle = text in FILLER or text in _BESIDE_BOARDS
        return not is_idle and stem(text) in self.lexicon.postings

    def pass_over(self, idle: set[str]) -> None:
        for at, word in enumerate(self.words):
            if word.text in idle:
                self.claim(at, at + 1)

    def read_serving(self) -> None:
        question, serving = self.question, self.index.serving
        if question.named:
            return
        for at, word in enumerate(self.words):
            if word.text in SERVING_ENGINES:
                question.wants_serving = True
            elif word.text in _SERVING_WORDS and word.text not in self.lexicon.spellings:
                question.wants_serving = True
                question.note("topic", "serving results", self.claim(at, at + 1))
        of_its_source = serving.sources.intersection(question.run_filters.get("source__in", ()))
        if not (question.wants_serving or question.served or of_its_source):
            return
        for at, word in enumerate(self.words):
            if word.text in serving.scenarios and word.text not in self.lexicon.spellings:
                question.wants_serving = True
                question.scenarios |= serving.scenarios[word.text]
                question.note("scenario", word.text, self.claim(at, at + 1))
        self.pass_over(_BESIDE_SERVING)
        for rate in _TOKEN_RATE.finditer(self.rest):
            inside = [n for n, w in enumerate(self.words) if rate.start() <= w.start < rate.end()]
            self.claim(inside[0], inside[-1] + 1)
