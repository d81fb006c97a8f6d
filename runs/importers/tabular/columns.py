"""A column with what its cells are like, and the role that it has been given so far."""

import heapq
import operator
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat

from runs.importers.readings.roles import UNDECIDED
from runs.importers.results import spelling
from runs.importers.tabular import cells, words
from runs.importers.tabular.cases import is_dtype
from runs.importers.tabular.headings import names_a_parameter, parse_heading
from runs.importers.tabular.table import SheetTable

_SAMPLE = 300
_DIGITS_OF_A_SETTING = 2
# One number for each row, equal where the rows agree.
Codes = Sequence[int]


class Column:
    """Its role is certain unless it has a `guess`, and open if it has a `doubt`."""

    def __init__(self, table: SheetTable, key: str) -> None:
        self.table, self.key, self.heading = table, key, table.headings[key]
        self.parsed, self.words = parse_heading(self.heading), set(words.words_in(self.heading))
        self.role = self.guess = self.doubt = ""
        # Said by a person, a saved reading, a tool's format or our template's heading.
        self.is_fixed = False
        # Said by a person or a saved reading.
        self.is_given = False
        # Said by a person who has these very rows in front of them.
        self.is_answered = False
        self.is_private = False
        texts = table.column(key)
        counts = Counter(texts)
        self.rows = len(texts)
        self.blanks = counts.pop("", 0)
        self.starts_blank = texts[:1] == [""]
        self.distinct = len(counts)
        # Spread over the column, and the same whatever the order of its rows.
        self.sample = heapq.nsmallest(_SAMPLE, counts, key=_scrambled)
        said = [text for text in self.sample if not cells.is_not_run(text)]
        self.quantities = [found for found in map(self._quantity_in, said) if found]
        others = [text for text in said if not self._quantity_in(text)]
        words_only = sum(not cells.failure_in(text) for text in others)
        self.is_numeric = bool(said) and len(self.quantities) >= words_only
        verdicts = [text for text in said if not cells.is_reference(text)]
        self.is_verdict = bool(verdicts) and None not in map(cells.verdict_in, verdicts)
        self.is_flag = bool(said) and None not in map(cells.flag_in, said)

    def _quantity_in(self, text: str) -> cells.Quantity | None:
        """`7B` is billions, unless the heading says that it is memory."""
        is_billions = re.search(r"\d ?B$", text) and self.parsed.quantity not in ("size", "value")
        return None if is_billions else cells.quantity_in(text)

    def take(self, role: str, *, is_fixed: bool = False) -> None:
        self.role, self.is_fixed, self.guess, self.doubt = role, is_fixed, "", ""

    def propose(self, role: str, reason: str) -> None:
        """`reason` completes a sentence that has come as far as "since"."""
        self.role, self.is_fixed, self.guess, self.doubt = role, False, reason, ""

    def ask(self, doubt: str, *choices: str) -> None:
        options = f"{', '.join(choices[:-1])} or {choices[-1]}"
        self.role, self.guess = UNDECIDED, ""
        self.doubt = f"{doubt}. Give its role ({options}) with --column"

    @property
    def name(self) -> str:
        """To match columns by: `Quick` and `Quick++` differ, `Flash Attn` and `flash_attn` not."""
        return re.sub(r"[\s_-]+", "_", self.parsed.name.casefold())

    @property
    def is_unheaded(self) -> bool:
        return bool(re.fullmatch(r"column \d+", self.heading))

    @property
    def varies(self) -> bool:
        return self.distinct > 1

    @cached_property
    def has_fractions(self) -> bool:
        """Whether any cell is a fraction. `4,096` is none, as its comma may group thousands."""
        numbers = (re.sub(r",\d{3}(?!\d)", "", found.number) for found in self.quantities)
        return self.is_numeric and any(re.search(r"[.,]\d*[1-9]|e-", n, re.I) for n in numbers)

    @cached_property
    def digits(self) -> int:
        """The most significant digits in a cell: settings have few, and measurements many."""
        mantissas = (found.number.lower().partition("e")[0] for found in self.quantities)
        return max((len(re.sub(r"\D", "", text).strip("0")) for text in mantissas), default=0)

    @property
    def is_measured(self) -> bool:
        return self.has_fractions and self.digits > _DIGITS_OF_A_SETTING

    @cached_property
    def cell_quantity(self) -> str:
        """`time`, `rate` or `size`, if its cells carry units."""
        kinds = {found.scale.quantity for found in self.quantities if found.scale}
        return max(kinds, default="") if self.is_numeric else ""

    @property
    def quantity(self) -> str:
        return self.cell_quantity or self.parsed.quantity

    @property
    def is_ratio(self) -> bool:
        return self.is_numeric and any(found.mark for found in self.quantities)

    @property
    def is_similarity(self) -> bool:
        """A cosine, which is 1 where the output is exact."""
        is_cosine = self.words & {"cos", "cosine"} and self.words <= words.SIMILARITY
        return bool(is_cosine) and not self.quantity

    @cached_property
    def is_shape(self) -> bool:
        is_so_headed = bool(self.words & words.SHAPES) or bool(self.size_names)
        if self.key in ("size", "sizes") and self.table.separator != ";":
            is_so_headed |= any(
                re.fullmatch(r"\d+,[1-9]\d{3,}|\d{4,},[1-9]\d+", t) for t in self.sample
            )
        return any("x" in (cells.shape_in(t, is_shape=is_so_headed) or "") for t in self.sample)

    @cached_property
    def size_names(self) -> list[str]:
        """The names of the sizes in a heading such as `(H, T)` or `MxNxK`."""
        text = self.heading[:200].strip()
        if re.fullmatch(r"\(?[A-Z]( ?[x×] ?[A-Z])+\)?", text):
            return [name.lower() for name in re.findall("[A-Z]", text)]
        listed = re.fullmatch(r"(?:\w+ ?)?[(\[](\w+(?:, ?\w+)+)[)\]]|(\w+(?:, ?\w+)+)", text)
        return re.findall(r"\w+", (listed[1] or listed[2]).lower()) if listed else []

    @property
    def is_known_parameter(self) -> bool:
        if self.has_fractions and not self.words & words.FRACTIONAL_PARAMETERS:
            return False
        if re.search(r"= ?\d", self.heading):  # `size=1024` heads the results of that size.
            return False
        return names_a_parameter(self.heading) and not self.parsed.is_measure

    @property
    def is_setting(self) -> bool:
        """Whether it holds nothing but booleans or dtypes, which give nothing away."""
        return self.is_flag or all(map(is_dtype, self.sample))

    @property
    def is_usual_parameter(self) -> bool:
        """Whether its heading says outright that it is a size, a dtype or a switch."""
        unknown = {word.rstrip("0123456789") for word in self.words} - words.PARAMETERS
        is_so_headed = not unknown - words.QUALIFIERS and unknown != self.words
        is_sized = self.is_shape or (self.is_numeric and not self.is_measured)
        return (is_so_headed or bool(self.size_names)) and (is_sized or self.is_setting)

    @property
    def lists_operations(self) -> bool:
        named = (words.operations_in(text) for text in self.sample)
        return len({operations[0] for operations in named if operations}) > 1

    @property
    def may_list_rivals(self) -> bool:
        return self.varies and not self.lists_operations

    def written(self) -> list[str]:
        return self.table.column(self.key)

    def texts(self) -> list[str]:
        """Its cells, in one spelling for those that mean the same."""
        texts = self.written()
        spelled = {
            text: cells.shape_in(text, is_shape=self.is_shape) or spelling.parameter_text(text)
            for text in set(texts)
        }
        return [spelled[text] for text in texts]

    @cached_property
    def codes(self) -> Codes:
        return self.coded(self.texts())

    def coded(self, texts: Iterable[str]) -> Codes:
        """A hash of each text, small enough that those of all columns can be added up."""
        return array("q", (hash((self.key, text)) >> 11 for text in texts))


def _scrambled(text: str) -> tuple[str, str]:
    return text[::-1][:8], text


def combined(parts: Iterable[Codes], rows: int) -> Codes:
    return array("q", map(sum, zip(repeat(0, rows), *parts, strict=True)))


def without(whole: Codes, part: Codes) -> Codes:
    """Undoes `combined` for one of its parts."""
    return array("q", map(operator.sub, whole, part))


def count_distinct(*parts: Codes) -> int:
    return len(set(map(hash, zip(*parts, strict=True))))


def with_role(columns: Iterable[Column], *roles: str) -> list[Column]:
    return [column for column in columns if column.role in roles]
