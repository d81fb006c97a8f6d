"""Tables inside text: Markdown, boxes, and what Triton and torch.utils.benchmark print."""

import html
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import pairwise, takewhile

from runs.importers.results.printouts import plain_text
from runs.importers.results.tables import Record, first_rows
from runs.importers.tabular.cases import device_in
from runs.importers.tabular.cells import quantity_in
from runs.importers.tabular.headings import parse_heading
from runs.importers.tabular.sheets import (
    TORCH,
    TRITON,
    Sheet,
    Skip,
    has_fractions,
    header_among,
    states_results,
)
from runs.manifests.problems import InvalidInput, Where

_BAR = re.compile(r"(?<!\\)[|│┃║]")
_RULE = re.compile(r"(?=.*[-=─━═]{1,})[-=+|:\s\u2500-\u257f]+")
_TORCH_TITLE = re.compile(r"\[-+ (.*) -+\]")
_TORCH_THREADS = re.compile(r"(\d+) threads: -*")
_TORCH_UNIT = re.compile(r"Times are in \w+ \((\w+)\)")
_GAP = re.compile(r"\s{2,}")
_COMMENT = re.compile(r"(?<!`)<!--.*?(?:-->|\Z)", re.S)
_LONGEST_LINE = 20_000
_LONGEST_GAP = 6
# A bold line serves as a heading below Markdown's six levels.
_LEVEL_OF_BOLD = 7
Line = tuple[int, str]


def _visible(lines: Iterable[str], skip: Skip) -> Iterator[Line]:
    """The numbered lines, with comments removed and each run of empty lines cut to one."""
    above, in_comment = "", False
    for number, line in enumerate(lines, 1):
        text = f"<!--{line}" if in_comment else line
        comments = _COMMENT.findall(text)
        if comments:
            new_comments = comments[1:] if in_comment else comments
            if new_comments:
                skip("Markdown comment", len(new_comments))
            in_comment = not comments[-1].endswith("-->")
            text = _COMMENT.sub("", text)
            if not text.strip():
                continue
        if text != "\n" or above != "\n":
            yield number, text
        above = text


class _Lines:
    """Numbered lines, with a look at those to come."""

    def __init__(self, lines: Iterator[Line]) -> None:
        self._rest = lines
        self._ahead: deque[Line] = deque()

    def peek(self, offset: int = 0) -> str | None:
        while len(self._ahead) <= offset:
            line = next(self._rest, None)
            if not line:
                return None
            number, text = line
            self._ahead.append((number, plain_text(text).rstrip()))
        return self._ahead[offset][1]

    def take(self) -> Line:
        self.peek()
        return self._ahead.popleft()

    def take_while(self, belongs: Callable[[str], object]) -> Iterator[Line]:
        while (text := self.peek()) and belongs(text):
            yield self.take()


def _plain(cell: str) -> str:
    """Without Markdown's emphasis, links and trophies."""
    return _without_markup(cell) if len(cell) <= 1000 else cell.strip()


@lru_cache(maxsize=1024)
def _without_markup(cell: str) -> str:
    cell = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", re.sub(r"<br ?/?>", " ", cell))
    cell = re.sub(r"</?(b|i|em|strong|code|u)>|\*\*|`|[🏆🥇🥈🥉🚀⭐🔥]", "", cell).strip()
    cell = re.sub(r"^(\*|_{1,2})(.+)\1$", r"\2", cell)
    return html.unescape(re.sub(r"\\([|_*])", r"\1", cell)).strip()


def _barred(text: str, has_edges: bool) -> list[str]:
    cells = _BAR.split(text.strip())
    if has_edges and not cells[-1]:
        del cells[-1]
    if has_edges and cells and not cells[0]:
        del cells[0]
    return [_plain(cell) for cell in cells]


def _body(lines: _Lines, split: Callable[[str], list[str]], width: int) -> Iterator[Record]:
    """Rows may go on after empty lines. Words in such a gap are passed on, to be refused."""

    def is_row(text: str) -> bool:
        return bool(_RULE.fullmatch(text) or _BAR.match(text)) or len(split(text)) > 1

    def resumes(offset: int) -> bool:
        text = lines.peek(offset) or ""
        cells = split(text)
        is_header = _BAR.search(text) and _RULE.fullmatch(lines.peek(offset + 1) or "")
        is_alike = len(cells) == width and not cells[0].endswith(":")
        return is_alike and any(map(quantity_in, cells)) and not is_header

    while True:
        body = lines.take_while(is_row)
        yield from ((n, split(text)) for n, text in body if not _RULE.fullmatch(text))
        ahead = ((offset, lines.peek(offset) or "") for offset in range(_LONGEST_GAP))
        gap = next((n for n, text in ahead if len(split(text)) > 1), 0)
        if not gap or not resumes(gap):
            return
        between = [lines.take() for _ in range(gap)]
        yield from ((n, [text]) for n, text in between if text and not _RULE.fullmatch(text))


def _sheet(lines: _Lines, title: str, split: Callable[[str], list[str]]) -> Sheet:
    number, text = lines.take()
    header = split(text)
    return Sheet((number, header), _body(lines, split, len(header)), title=title)


def _aligned(text: str) -> list[str]:
    return _GAP.split(text.strip())


def _ruled_split(text: str, rule: str) -> Callable[[str], list[str]] | None:
    """For a header with dashes under each column, which show where a blank cell belongs."""
    starts = [dashes.start() for dashes in re.finditer("-+", rule)]
    if rule.strip("- ") or len(starts) < 2 or len(starts) != len(_aligned(text)):
        return None

    def split(row: str) -> list[str]:
        is_in_line = all(not row[start - 1 : start].strip() for start in starts[1:])
        if not is_in_line or len(_aligned(row)) == 1:
            return _aligned(row)
        return [row[start:end].strip() for start, end in pairwise([0, *starts[1:], len(row)])]

    return split


def _is_aligned_header(text: str, lines: _Lines) -> bool:
    headings = _aligned(text)
    if len(headings) < 2 or any(map(quantity_in, headings)):
        return False
    cells = _aligned(lines.peek(2 if _RULE.fullmatch(lines.peek(1) or "") else 1) or "")
    return len(cells) == len(headings) and any(map(quantity_in, cells))


def _spaced_split(text: str, below: str) -> Callable[[str], list[str]] | None:
    """For headings of one word, such as `time_ms`. pandas puts a row number before each row."""
    headings, cells = text.split(), below.split()
    is_numbered = len(cells) == len(headings) + 1 and text[0] == " " and cells[0].isdigit()
    if is_numbered:
        del cells[0]
    if len(cells) != len(headings) or len(cells) < 2 or any(map(quantity_in, headings)):
        return None
    timed = (name for name, cell in zip(headings, cells, strict=True) if quantity_in(cell))
    if not any("_" in name and parse_heading(name).scale for name in timed):
        return None

    def split(row: str) -> list[str]:
        has_row_number = is_numbered and row != text
        return row.split()[1:] if has_row_number else row.split()

    return split


def _fenced_separator(lines: _Lines) -> str:
    """The separator of the CSV that a code block starts with. Blank if it starts with none."""
    ahead = (lines.peek(offset) or "" for offset in range(10))
    head = "\n".join(takewhile(_is_fenced_row, ahead))
    for separator in ",;\t":
        rows = first_rows(head, separator)
        is_even = len(set(map(len, rows[:2]))) == 1 and header_among(rows) == 0
        if is_even and (states_results(rows[0], rows[1:]) or has_fractions(rows[1:2])):
            return separator
    return ""


def _is_fenced_row(text: str) -> bool:
    return bool(text) and not text.lstrip().startswith("```")


def _fenced_sheet(lines: _Lines, title: str, separator: str) -> Sheet:
    body = lines.take_while(_is_fenced_row)
    rows = ((n, next(iter(first_rows(text, separator)), [text])) for n, text in body)
    return Sheet(next(rows), rows, separator, title or "table")


def _frame_sheet(lines: _Lines, title: str, file: str) -> Sheet:
    """A pandas frame: a row number, then cells that end where their headings do."""
    (number, header), first = lines.take(), lines.peek() or ""
    if header.endswith("\\") or " ... " in header:
        message = "is wrapped or cut short by pandas; use the CSV that Triton's save_path writes"
        raise InvalidInput.at(Where(file, number), message)
    ends = {match.end() for match in re.finditer(r"\S+", header)}
    edges = [match.end() for match in re.finditer(r"\S+", first) if match.end() in ends]
    is_aligned = bool(edges) and edges[-1] == len(header) == len(first)
    spans = list(pairwise([0, *edges]))

    def cells(text: str) -> list[str]:
        index, _, rest = text.strip().partition(" ")
        if not is_aligned or len(text) != len(header):
            return rest.split()
        text = text.replace(index, " " * len(index), 1)
        return [text[start:end].strip() for start, end in spans]

    headings = [header[a:b].strip() for a, b in spans] if is_aligned else _GAP.split(header.strip())
    body = lines.take_while(lambda text: re.match(r"\s*(\d+|\.\.)\s", text))
    rows = ((line, cells(text)) for line, text in body)
    return Sheet((number, headings), rows, title=title, tool=TRITON, context=[title])


def _torch_sheets(lines: _Lines) -> Iterator[Sheet]:
    """Their unit comes last, so these few rows are held until it is known."""
    waiting: list[Sheet] = []
    while title := _TORCH_TITLE.fullmatch((lines.peek() or "").strip()):
        number, _ = lines.take()
        rows, threads = [], ""
        for line, text in lines.take_while(lambda text: "|" in text or "threads:" in text):
            match = _TORCH_THREADS.fullmatch(text.strip())
            if match:
                threads = match[1]
            else:
                cells = [re.sub(r"\(! ?\d+%\)", "", cell).strip() for cell in text.split("|")]
                rows.append((line, [*cells, threads]))
        if rows:
            (number, header), *rows = rows
            headings = ["label", *(name or "time" for name in header[1:-1]), "threads"]
            # One thread is the default, which says nothing about the case.
            if all(cells[-1] in ("1", "") for _, cells in rows):
                headings = headings[:-1]
                rows = [(line, cells[:-1]) for line, cells in rows]
            name = title[1].strip()
            waiting.append(
                Sheet((number, headings), iter(rows), title=name, tool=TORCH, context=[name])
            )
        while lines.peek() == "":
            lines.take()
    unit = _TORCH_UNIT.match((lines.peek() or "").strip())
    for sheet in waiting:
        sheet.unit = unit[1] if unit else ""
        yield sheet


def _title_among(headings: dict[int, str]) -> str:
    """The nearest heading, after that of a section which names the GPU."""
    *outer, title = headings.values() or [""]
    # The document's own title says less about where a table was measured.
    gpus = [each for each in outer if each != headings.get(1) and device_in(each)]
    return f"{gpus[-1]} {title}" if gpus and not device_in(title) else title


def printed_sheets(text_lines: Iterable[str], file: str, skip: Skip) -> Iterator[Sheet]:
    lines = _Lines(_visible(text_lines, skip))
    title, above, is_code = "", "", False
    # Of the sections that hold this line, by their level.
    headings: dict[int, str] = {}
    while (text := lines.peek()) is not None:
        below, sheet = (lines.peek(1) or "")[:_LONGEST_LINE], None
        if not text or len(text) > _LONGEST_LINE or _RULE.fullmatch(text):
            lines.take()
        elif _TORCH_TITLE.fullmatch(text.strip()):
            yield from _torch_sheets(lines)
        elif _BAR.search(text) and _RULE.fullmatch(below):
            sheet = _sheet(lines, title, partial(_barred, has_edges=bool(_BAR.match(text.strip()))))
        elif above.endswith(":") and text.startswith(" ") and re.match(r"\s*0\s", below):
            sheet = _frame_sheet(lines, above.removesuffix(":").strip(), file)
        elif is_code and "```" in above and (separator := _fenced_separator(lines)):
            sheet = _fenced_sheet(lines, title, separator)
        elif split := _ruled_split(text, below):
            sheet = _sheet(lines, title, split)
        elif _is_aligned_header(text, lines):
            sheet = _sheet(lines, title, _aligned)
        elif split := _spaced_split(text, below):
            sheet = _sheet(lines, title, split)
        else:
            if text.lstrip().startswith("```"):
                is_code = not is_code
            if not is_code and re.match(r"#+ |\*\*.*\*\*:?$", text):
                level = len(text) - len(text.lstrip("#")) or _LEVEL_OF_BOLD
                headings = {outer: each for outer, each in headings.items() if outer < level}
                headings[level] = _plain(text.lstrip("#")).removesuffix(":")
                title = _title_among(headings)
            lines.take()
        above = text
        if sheet:
            rows = sheet.rows
            sheet.context += reversed(headings.values())
            yield sheet
            deque(rows, maxlen=0)  # Passes over the rows that the caller did not read.
