"""Takes a heading such as `Triton median (ms)` apart."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from runs.importers.tabular import words
from runs.importers.tabular.units import Scale, scale_of

_WORD = re.compile(r"[pP]\d\d\.\d+|[^\W_]+?(?<=[a-z])(?=[MUN]s\b|Time|Latency)|[^\W_]+|[%±]")
# As Triton writes it: the name, then the plot's label, which ends in the unit or is empty.
_LABELLED = re.compile(r"(.+?) ?(?:\((?:[^()]*\()?([^()]*)\){1,2}|\[([^\[\]]+)\])")
_ASIDE = re.compile(
    r" ?\(\w+er(?: is|,)? better\)|,? ?\b(lower|higher|smaller|larger) is better|[↑↓]", re.I
)
_PLAIN_SIGNS = str.maketrans("\xa0\uff08\uff09", " ()", "\0")
_SECONDS = ("s", "sec", "secs", "second", "seconds")
# A time for each of something, or of another step, is not the kernel's time.
_ANOTHER_MEASURE = re.compile(
    r"(/|(?<![a-z])per[ _-])(?!(iter|iteration|call|launch|op|run|step)(?![a-z]))[a-z]"
    r"|(?<!torch[._ -])(compile|compilation|autotune|tuning)[ _-]time|speed[ _-]up"
    r"|(gpu|core|mem)[ _]temp|temp(erature)?[ _(\[]+°?c(?![a-z])"
)
Span = tuple[int, int]


@dataclass(frozen=True)
class Heading:
    # What is left without the words below. In a wide table, it is the implementation.
    name: str
    scale: Scale | None = None
    # `time`, `rate` or `size`; `value` for a result of an unstated kind.
    quantity: str = ""
    statistic: str = ""
    # `deviation`, `check`, or `derived` for errors, ratios and all else that is never ranked.
    aspect: str = ""
    is_percent: bool = False
    # Whether it is no more than a name and a label in brackets.
    is_plain: bool = False

    @property
    def is_measure(self) -> bool:
        return not self.aspect and bool(self.quantity or (self.statistic and not self.name))


def _unit_span(text: str, spans: list[Span]) -> tuple[Span, Scale] | None:
    found = [text[start:end].lower() for start, end in spans]
    for length in (3, 2, 1):
        for first in reversed(range(len(spans) - length + 1)):
            start, end = spans[first][0], spans[first + length - 1][1]
            scale = scale_of(text[start:end])
            if not scale or text[start] in "%±" or text[end - 1] in "%±":
                continue
            if length > 1 or (
                found[first] != "b" and _stands_for_a_unit(text, found, first, start)
            ):
                return (start, end), scale
    return None


def _stands_for_a_unit(text: str, found: list[str], index: int, start: int) -> bool:
    """A lone `s` is also a size, and the end of a rate such as `images/s`."""
    if found[index] not in _SECONDS:
        return True
    if text[:start].endswith("/") or "per" in found[:index][-1:]:
        return False
    timed = any(words.QUANTITIES.get(w) == "time" or w in words.STATISTICS for w in found)
    is_last = index == len(found) - 1
    # `mine_s` is a time, while `frames_s` is a rate and `head_s` a size.
    is_of_code = index > 0 and not (
        found[index - 1].endswith("s") or names_a_parameter(text[:start])
    )
    return len(found[index]) > 1 or (is_last and (timed or is_of_code))


def _statistic(word: str) -> str:
    is_percentile = re.fullmatch(r"[pq]\d\d+(\.\d+)?|\d\dth", word)
    if word in words.STATISTICS:
        return words.STATISTICS[word]
    return word if is_percentile or word in ("best", "worst") else ""


def _without(text: str, spans: list[Span]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = f"{text[:start]}\0{text[end:]}"
    if spans:
        text = re.sub(r"[(\[][\s\0,/_-]*[)\]]", "\0", text)
        text = re.sub(r"[\s,/_:-]*\0[\s\0,/_:.-]*", " ", text).strip()
        text = re.sub(r"^[(\[] ?([^()\[\]]*?) ?[)\]]$", r"\1", text)
    return text


def _aspect(found: list[str], rest: str, quantity: str) -> str:
    present = set(found) - ({"peak"} if quantity == "size" else set())
    if "mem" in present:
        present.discard("eff")  # The name of an attention kernel.
    if quantity in ("time", "rate"):
        # `smem_ms` times the kernel that uses it, and `loss_ms` the one that computes it.
        present -= {"smem", "regs", "registers", "loss", "cos", "cosine", "score"}
    if present & words.DEVIATIONS and not present & (words.DERIVED - words.PROPORTIONS):
        return "deviation"
    if present & words.DERIVED or _ANOTHER_MEASURE.search(rest.lower()):
        return "derived"
    return "check" if present & words.CHECKS and not quantity else ""


@lru_cache(maxsize=2048)
def parse_heading(heading: str) -> Heading:
    text = _ASIDE.sub("", heading[:200].translate(_PLAIN_SIGNS)).replace("+/-", "±").strip()
    text, scale, cut = words.in_english(text), None, []
    label = _LABELLED.fullmatch(text)
    if label:
        inside = label[2] or label[3] or ""
        if inside not in ("", "B"):
            scale = scale_of(inside)
        if scale or not inside:
            text = label[1].strip()
    spans = [match.span() for match in _WORD.finditer(text)]
    unit = None if scale else _unit_span(text, spans)
    if unit:
        (start, end), scale = unit
        cut, spans = [(start, end)], [span for span in spans if not start <= span[0] < end]
    found = {span: text[span[0] : span[1]].lower() for span in spans}
    said = [words.QUANTITIES[word] for word in found.values() if word in words.QUANTITIES]
    quantity = said[-1] if said else ""
    if scale:
        quantity = scale.quantity
    aspect = _aspect(list(found.values()), _without(text, cut), quantity)
    if cut and not said and re.search(r"(/|(?<![a-z])per)[ _-]?$", text[: cut[0][0]].lower()):
        aspect = aspect or "derived"  # Such as `tokens/ms`.

    def take(vocabulary: frozenset[str] | dict[str, str]) -> None:
        cut.extend(span for span in spans if found[span] in vocabulary)
        spans[:] = [span for span in spans if found[span] not in vocabulary]

    if aspect:
        take(words.DEVIATIONS | words.DERIVED | words.CHECKS | words.FILLERS)
    statistic = ""
    # Only from the ends, and not after a dot: `torch.max` and `flash_mem_eff` are names.
    for end in (-1, 0):
        while spans and not text[: spans[end][0]].endswith("."):
            word = found[spans[end]]
            is_filler = word in words.FILLERS and (quantity or statistic) and word != "standard"
            if not (_statistic(word) or is_filler or _is_quantity(word, quantity)):
                break
            statistic = statistic or _statistic(word)
            cut.append(spans.pop(end))
    name = _without(text, cut) if spans else ""
    parsed = Heading(
        name, scale, quantity, statistic, aspect, "%" in heading, not cut and not aspect
    )
    if {"pct", "percent"} & set(found.values()):
        parsed = replace(parsed, is_percent=True)
    if not scale and said and not cut:
        return replace(parsed, quantity="")
    if quantity == "size" and not said and (not name or names_a_parameter(name)):
        return Heading(heading, is_plain=True)  # `Size (MB)` is the problem's size.
    return parsed


def _is_quantity(word: str, quantity: str) -> bool:
    """`Shared memory (ms)` is a kernel's time, so its `memory` belongs to the name."""
    return word in words.QUANTITIES and (words.QUANTITIES[word] != "size" or quantity != "time")


def names_a_parameter(heading: str) -> bool:
    # A letter counts only in front, as in `n_ctx`: in `temp_c` it is no size.
    first, *rest = words.words_in(heading) or [""]
    found = {first, *(word for word in rest if len(word) > 1)}
    return bool(found & words.PARAMETERS) and not found & words.TUNING
