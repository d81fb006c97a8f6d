"""Reads the parts of a question that their form gives away: filters, references, `m=4096`."""

import re
from collections.abc import Iterator

from runs.policy import permalinks
from runs.policy.words import key_of, split_words
from runs.search.axes import COMMON_NAMES
from runs.search.dtypes import dtype_named
from runs.search.filters import PUBLIC_CODE, SPELLINGS, apply_filter, exclude, unknown_filter
from runs.search.index import Index
from runs.search.notation import gpu_counts
from runs.search.question import Question, Size, Span, Wanted
from runs.search.words import terms_of

NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,4}(?![0-9])|[0-9]{1,15})[km]?"
_SUBMISSION = re.compile(r"(?:\bsubmission[\s/#:-]*|#)([0-9]+)\b", re.I)
_FILTER = re.compile(
    rf"""\b({"|".join(SPELLINGS)})\s*[:=]\s*(?!\w+[:=])(?:["“']([^"”']*)["”']?|(\S*))""",
    re.I | re.A,
)
_NEGATED = re.compile(
    r"""(?<!\S)(?:[-−!]|not\s+(?=\w+:))(?:([a-z]+)[:=])?("[^"]*"|[^\W\d_]\S*)""", re.I
)
_ANY_GPU = re.compile(r"\bgpus?\b", re.I)
_ASSIGNMENT = re.compile(rf"\b([a-z]\w*)\s*[=:]\s*({NUMBER})(?![^\W_]|\.[0-9])", re.I)
_OTHER_FILTER = re.compile(r"""(?<!\S)([a-z_]+):(?![:/])(?:"[^"]*"?|\S+)""", re.I)
_DIMENSIONS = re.compile(rf"\b{NUMBER}(?:\s*[x×*]\s*{NUMBER})+\b", re.I)
_OPEN_SOURCE = re.compile(r"\b(?:open|public)[\s-]source\b", re.I)
_PERMISSIVE = re.compile(r"\bpermissive(?:ly)?(?:\s+licen[cs]ed?)?\b", re.I)


def number_in(text: str) -> int:
    digits = text.lower().replace(",", "")
    return int(digits.rstrip("km")) * {"k": 2**10, "m": 2**20}.get(digits[-1], 1)


class MarkedReader:
    def __init__(self, question: Question, index: Index) -> None:
        self.question, self.index = question, index
        self.rest = question.text
        self.negated: list[re.Match[str]] = []

    def take(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        """Each match is blanked, so that later steps see the rest at the same positions."""
        for match in list(pattern.finditer(self.rest)):
            self.blank(*match.span())
            yield match

    def blank(self, start: int, end: int) -> None:
        self.rest = self.rest[:start] + " " * (end - start) + self.rest[end:]

    def leave_out(self, span: Span, why: str) -> None:
        typed = self.question.text[span[0] : span[1]].strip()
        self.question.hints.append(f"“{typed}” was left out: {why}.")

    def add_filter(self, name: str, value: str, span: Span, *, strict: bool) -> None:
        shown = apply_filter(self.question, self.index, name, value, strict)
        self.question.note(name, shown, span, is_filter=strict)

    def add_size(self, size: Size, span: Span) -> None:
        self.question.sizes.append(size)
        self.question.note("size", f"{size.name}={size.value}".lstrip("="), span)

    def read_marked(self) -> None:
        question = self.question
        self.negated = list(self.take(_NEGATED))
        for match in self.take(_FILTER):
            name, values = SPELLINGS[match[1].lower()], match[2] or match[3] or ""
            if not key_of(values):
                question.hints.append(f"“{name}:” needs a value.")
                continue
            parts = [values] if match[2] else filter(None, values.split(","))
            shown = [apply_filter(question, self.index, name, part, True) for part in parts]
            question.note(name, " or ".join(shown), match.span(), is_filter=True)
        for match in self.take(permalinks.IN_TEXT):
            question.digests.append(match["ref"].lower())
            question.note("digest", match["ref"].lower()[:19], match.span())
        for match in self.take(_SUBMISSION):
            question.external_ids += [match[1], f"submission/{match[1]}"]
            question.note("submission", match[1], match.span())
        for match in self.take(_PERMISSIVE):
            self.add_filter("license", "permissive", match.span(), strict=True)
        for match in self.take(_OPEN_SOURCE):
            question.run_filters |= PUBLIC_CODE
            question.note("code", "public", match.span(), is_filter=True)
        # `head dim = 128` is read with the plain words, where its first word can join it.
        for match in _ASSIGNMENT.finditer(self.rest):
            before = self.rest[: match.start()].split()[-1:]
            if not before or key_of(before[0] + match[1]) not in COMMON_NAMES:
                self.add_size(Size(number_in(match[2]), match[1].lower()), match.span())
                self.blank(*match.span())
        self.rest = re.sub(r":(?=[0-9]+\b)", " ", self.rest)
        for match in self.take(_OTHER_FILTER):
            question.hints.append(unknown_filter(match[1].lower()))

    def read_negations(self) -> None:
        """Last, since they take away from what the rest allows."""
        question, index = self.question, self.index
        for match in self.negated:
            name, value = SPELLINGS.get((match[1] or "").lower()), match[2].strip('"')
            name = name or (
                "gpu" if key_of(value) in index.gpus else "dtype" * bool(dtype_named(key_of(value)))
            )
            if name:
                shown = [exclude(question, index, name, part) for part in value.split(",") if part]
            else:
                found = (
                    index.lexicon.postings.get(t, ()) for t, _, _ in terms_of(split_words(value))
                )
                question.excluded.update(*([] if match[1] else found))
                shown = [None if match[1] else value]
            if all(shown):
                question.note(
                    "without", " or ".join(filter(None, shown)), match.span(), is_filter=True
                )
            else:
                self.leave_out(match.span(), "that cannot be excluded")

    def read_any_gpu(self) -> None:
        """`softmax gpu` does not mean a result on a CPU."""
        hardware = self.index.hardware
        gpus = {key for key, row in hardware.items() if not row.is_cpu}
        if not self.question.gpu and gpus != hardware.keys() and _ANY_GPU.search(self.rest):
            self.question.gpu = Wanted(["any GPU"], gpus)

    def read_gpu_counts(self) -> None:
        for span in list(gpu_counts(self.rest, self.index.gpus)):
            count = int(re.sub("[^0-9]", "", self.rest[span[0] : span[1]]))
            self.blank(*span)
            self.leave_out(span, "kernels are not searched by the number of GPUs")
            self.question.gpu_counts[count] = self.question.hints[-1]

    def read_dimensions(self) -> None:
        for match in self.take(_DIMENSIONS):
            values = [number_in(each) for each in re.findall(NUMBER, match[0], re.I)]
            names = {2: "nk", 3: "mnk"}.get(len(values)) or [""] * len(values)
            self.question.sizes += [Size(*pair, True) for pair in zip(values, names, strict=True)]
            self.question.note("size", "×".join(map(str, values)), match.span())
