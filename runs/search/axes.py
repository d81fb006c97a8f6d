"""Which of an operation's axes a name such as `hidden`, `kv heads` or `bs` stands for."""

from functools import lru_cache

from runs.policy.tokens import ROW_AXES
from runs.policy.words import key_of, split_words
from runs.search.words import stem

_MEANINGS = {
    spelling: line.split()[0]
    for line in (
        "hidden hiddensize hiddendim hiddendimension dhidden dmodel modeldim embeddim",
        "batch batchsize bs bsz b",
        "seq seqlen sequence sequencelength seqlength sq sl context contextlength ctx length",
        "tokens token toks numtokens ntokens totaltokens inputtokens prompttokens",
        "heads head numheads nheads numqoheads numqheads numattentionheads qheads qoheads"
        " queryheads attentionheads",
        "kvheads kvhead numkvheads numkeyvalueheads keyvalueheads",
        "headdim headsize headdimension dhead hd attentionheaddim",
        "experts numexperts nexperts nroutedexperts numlocalexperts",
        "topk numexpertspertok nexpertspertoken expertspertoken",
        "intermediate intermediatesize moeintermediatesize ffndim dexpert dff",
        "vocab vocabsize vocabulary vocabularysize",
        "page pagesize",
        "size elements numel",
    )
    for spelling in line.split()
}
COMMON_NAMES = frozenset(_MEANINGS) | {"dim", "dimension", "width", "m", "n", "k"}
# Names that mean one of several things, tried in this order.
_LOOSE = {
    "dim": ("hidden", "headdim"),
    "dimension": ("hidden", "headdim"),
    "d": ("headdim", "hidden"),
    "h": ("hidden", "heads"),
    "n": ("size", "hidden"),
    "m": ("tokens", "batch"),
    "k": ("topk",),
    "width": ("hidden",),
    "tokens": ("seq", "batch"),
}
_GENERIC = frozenset({"num", "size", "len", "dim"})


def meaning_of(name: str) -> str:
    """`batch` for `bs`."""
    return _MEANINGS.get(name, name)


@lru_cache(maxsize=4096)
def core_of(axis: str) -> str:
    """`num_frames` and `chunk_size` go by `frames` and `chunk`."""
    return "".join(word for word in split_words(axis) if word not in _GENERIC)


@lru_cache(maxsize=8192)
def _distance(name: str, axis: str) -> int | None:
    """How far a name is from an axis: 0 for the same, None for unrelated."""
    key, words = key_of(axis), split_words(axis)
    meaning = _MEANINGS.get(key)
    tests = (
        name == key,
        meaning is not None and meaning == _MEANINGS.get(name),
        stem(name) == stem(core_of(axis)),
        *(meaning == each for each in (*_LOOSE.get(name, ()), "", "")[:2]),
        _MEANINGS.get(name) == "tokens" and axis in ROW_AXES,
        name == "".join(word[0] for word in words),
        name in words and name not in _MEANINGS and len(name) > 1,
        name not in _MEANINGS and core_of(axis).startswith(name),
    )
    return tests.index(True) if any(tests) else None


@lru_cache(maxsize=2048)
def axes_named(name: str, axes: tuple[str, ...]) -> list[str]:
    """The axes that fit the name best; several only where they fit equally."""
    distances = {axis: d for axis in axes if (d := _distance(name, axis)) is not None}
    least = min(distances.values(), default=0)
    return [axis for axis, distance in distances.items() if distance == least]
