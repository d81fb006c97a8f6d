"""What a question asks for, once it is understood."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from runs.policy.words import key_of
from runs.search.entries import Entry

Span = tuple[int, int]
# What another variant of the GPU that was asked for is worth, against 1 for that very one.
SAME_MODEL = 0.8


class Size(NamedTuple):
    value: int
    # As typed; empty for a bare number.
    name: str = ""
    # The name is only a guess, as for the parts of `1024x1536x7168`.
    guessed: bool = False

    @property
    def key(self) -> str:
        is_plain = not self.name or (self.name.isalpha() and self.name.islower())
        return self.name if is_plain else key_of(self.name)


class Chip(NamedTuple):
    """One thing that was understood, and the question without it."""

    kind: str
    value: str
    typed: str
    without: str
    start: int
    is_filter: bool = False

    @property
    def label(self) -> str:
        if self.kind == "without":
            return self.kind
        name = {"gpu": "GPU", "license": "licence"}.get(self.kind, self.kind)
        return f"only {name}" if self.is_filter else name

    @property
    def is_mended(self) -> bool:
        return self.kind == "word" and key_of(self.typed) != key_of(self.value)


@dataclass
class Wanted:
    """GPUs, dtypes or models. A filter rules the rest out; a plain word only prefers these."""

    names: list[str] = field(default_factory=list)
    values: set[Any] = field(default_factory=set)
    strict: bool = False
    # Second best: the plain H100 for an H100 SXM.
    near: set[Any] = field(default_factory=set)

    def closeness(self, known: Collection[Any]) -> float:
        if not self.values.isdisjoint(known):
            return 1
        return 0 if self.strict or self.near.isdisjoint(known) else SAME_MODEL

    def __bool__(self) -> bool:
        return bool(self.names)


@dataclass
class Question:
    text: str = ""
    terms: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    # The words that describe the operation, known or not, each with its term.
    subject: dict[str, str] = field(default_factory=dict)
    sizes: list[Size] = field(default_factory=list)
    gpu: Wanted = field(default_factory=Wanted)
    dtype: Wanted = field(default_factory=Wanted)
    model: Wanted = field(default_factory=Wanted)
    family: Wanted = field(default_factory=Wanted)
    # What its models, GPUs and scenarios are called in serving runs. None if it names no GPU.
    served: set[str] = field(default_factory=set)
    excluded_served: set[str] = field(default_factory=set)
    accelerators: set[str] | None = None
    # The 8 of `8xH200`, with the hint that says that kernels are not searched by it.
    gpu_counts: dict[int, str] = field(default_factory=dict)
    scenarios: set[str] = field(default_factory=set)
    wants_serving: bool = False
    wants_boards: bool = False
    levels: set[int] = field(default_factory=set)
    # The ids of the sources that it names.
    sources: set[int] = field(default_factory=set)
    # Lookups that a run must satisfy.
    run_filters: dict[str, Any] = field(default_factory=dict)
    # Operations that it rules out, as with `-backward`.
    excluded: set[Entry] = field(default_factory=set)
    # Operations that it names outright.
    named: list[Entry] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    external_ids: list[str] = field(default_factory=list)
    chips: list[Chip] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    # Those of the hints that say that no kernel has some GPU or model, by its name.
    absences: dict[str, str] = field(default_factory=dict)

    def note(self, kind: str, value: str, span: Span, *, is_filter: bool = False) -> None:
        start, end = span
        without = " ".join(f"{self.text[:start]} {self.text[end:]}".split())
        self.chips.append(Chip(kind, value, self.text[start:end], without, start, is_filter))
        self.chips.sort(key=lambda chip: chip.start)

    def drop_absences(self, names: Collection[str]) -> None:
        dropped = {self.absences[name] for name in names}
        self.hints = [hint for hint in self.hints if hint not in dropped]

    @property
    def has_conditions(self) -> bool:
        return any((self.sizes, self.gpu, self.dtype, self.model, self.family, self.run_filters))
