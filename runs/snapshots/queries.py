"""A snapshot as it reads today: its rows, less those withdrawn, with what was corrected since."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from runs.manifests.validation import shown
from runs.models import Run, Snapshot
from runs.models.manifest import digest_span
from runs.models.run_queryset import in_any_state
from runs.policy import caveats
from runs.policy.frozen import Heading, cell_text, heading_groups, own_heading
from runs.policy.permalinks import parse_ref
from runs.policy.states import SELF_PUBLISHED, STATES
from runs.queries.citation import bibtex_entry, corrections_text, plain_line, tex
from runs.queries.lookup import NotFound

WITHDRAWN = "Taken out, because a run that it rests on was withdrawn."
WITHDRAWN_TITLE = "A withdrawn table"
_TOLD = [state for state in STATES if state.notice]
# A LaTeX table cannot break across pages, so a longer one is set as several.
_PAGE_ROWS = 45


def find_snapshot(ref: str) -> Snapshot:
    """By its digest, or 8 or more of its digits."""
    if isinstance(digits := parse_ref(ref), str):
        found = list(Snapshot.objects.filter(digest__range=digest_span(digits))[:2])
        if len(found) == 1:
            return found[0]
    raise NotFound(f"No snapshot goes by {shown(ref)}.")


@dataclass(frozen=True)
class FrozenLine:
    # Empty if the whole table is withdrawn.
    digest: str
    # Both are empty once it is withdrawn.
    cells: dict[str, Any]
    runs: list[str]
    corrected: list[Run] = field(default_factory=list)

    def text(self, column: Heading) -> str:
        return cell_text(self.cells[column.name], column.kind, self.cells.get("unit", ""))

    @property
    def has_correction(self) -> bool:
        """Being self-published is told in its notice too, but is no change."""
        told = {state for run in self.corrected for state in run.states if state in _TOLD}
        return bool(told - {SELF_PUBLISHED})

    @property
    def notice(self) -> str:
        if not self.cells:
            return WITHDRAWN
        if len(self.corrected) == 1:
            scope = f"Run {self.corrected[0].hex[:8]}: " if len(self.runs) > 1 else ""
            return scope + corrections_text(self.corrected[0])
        states = Counter(s.name for run in self.corrected for s in run.states if s in _TOLD)
        told = (
            f"{count} of its runs {'is' if count == 1 else 'are'} {state}."
            for state, count in states.items()
        )
        return " ".join(told)


@dataclass(frozen=True)
class Frozen:
    about: dict[str, Any]
    rows: list[FrozenLine]
    # What was hashed. Empty once the whole table is withdrawn.
    canonical: str

    @classmethod
    def of(cls, text: str, row_texts: list[str]) -> "Frozen":
        about, rows = json.loads(text), []
        names = [column["name"] for column in about["columns"]]
        for digest, each in zip(about["rows"], row_texts, strict=True):
            row = json.loads(each) if each else {"cells": [], "runs": []}
            rows.append(
                FrozenLine(digest, dict(zip(names, row["cells"], strict=False)), row["runs"])
            )
        return cls(about, rows, text)

    @property
    def caveats(self) -> list[str]:
        if "caveats" in self.about:
            return list(self.about["caveats"])
        found = caveats.among_rules(self.about["rules"])
        ranked = [row for row in self.rows if row.cells.get("rank")]
        if any(row.cells.get("source_score") is not None for row in ranked):
            found.insert(0, caveats.source_order(has_other_leader=False))
        return found

    @property
    def columns(self) -> list[Heading]:
        return [Heading(**column) for column in self.about["columns"]]

    @property
    def withdrawn(self) -> int:
        return sum(not row.cells for row in self.rows)

    @property
    def corrected(self) -> int:
        return sum(row.has_correction for row in self.rows)

    def layout(self) -> tuple[list[tuple[str, str]], list[Heading]]:
        """What is the same in every row, to be said once, and the columns that remain."""
        rows, once, varying = [row for row in self.rows if row.cells], [], []
        for column in self.columns:
            values = {row.cells[column.name] for row in rows}
            if column.kind == "unit" or values <= {None, ""}:
                continue
            if column.name in ("name", "baseline_name"):
                values -= {None}
            is_context = column.kind == "text" or column.name in ("problems", "group_size")
            if is_context and len(values) == 1 and len(rows) > 1:
                once.append((column.heading, cell_text(values.pop(), column.kind)))
            else:
                varying.append(column)
        return once, varying


def title_of(snapshot: Snapshot) -> str:
    return WITHDRAWN_TITLE if snapshot.is_withdrawn() else json.loads(snapshot.text)["title"]


def _withdrawn_whole(snapshot: Snapshot) -> Frozen:
    """It reads nothing from the snapshot's text, which a restored site does not have."""
    size = snapshot.rows.count()
    about = {
        "date": snapshot.taken_at.date().isoformat(),
        "title": WITHDRAWN_TITLE,
        "subject": "",
        "barred": "",
        "rules": [],
        "credits": [],
        "columns": [],
    }
    return Frozen(about, [FrozenLine("", {}, []) for _ in range(size)], canonical="")


def as_of_today(snapshot: Snapshot) -> Frozen:
    if snapshot.is_withdrawn():
        return _withdrawn_whole(snapshot)
    gone = set(snapshot.cited.withdrawn().values_list("position", flat=True))
    stored = snapshot.rows.order_by("position").values_list("position", "text")
    frozen = Frozen.of(snapshot.text, ["" if at in gone else text for at, text in stored])
    rows_citing = defaultdict(list)
    for row in frozen.rows:
        for digest in row.runs:
            rows_citing[digest].append(row)
    marked = Run.objects.public().filter(in_any_state(_TOLD))
    for run in marked.filter(manifest__in=snapshot.cited.values("digest")).order_by("id"):
        for row in rows_citing[run.digest]:
            row.corrected.append(run)
    return frozen


def _changes(frozen: Frozen) -> str:
    parts = [(frozen.corrected, "on corrected runs"), (frozen.withdrawn, "withdrawn")]
    return " ".join(f"Rows {what}: {count}." for count, what in parts if count)


def bibtex(snapshot: Snapshot, frozen: Frozen, permalink: str) -> str:
    about = frozen.about
    credits = [f"{'; '.join(about['credits'])}."] if about["credits"] else []
    note = [f"Frozen on {about['date']}.", *credits, *frozen.caveats, f"Digest {snapshot.digest}."]
    fields = {
        "author": "{KernelIndex}",
        "title": f"{{{tex(plain_line(about['title']))}}}",
        "year": about["date"][:4],
        "howpublished": "KernelIndex",
        "url": permalink,
        "note": tex(plain_line(" ".join([*note, _changes(frozen)]))),
    }
    return bibtex_entry(citation_key(snapshot), fields)


def citation_key(snapshot: Snapshot) -> str:
    return f"kernelindex-snapshot-{snapshot.hex[:12]}"


def latex(snapshot: Snapshot, frozen: Frozen) -> str:
    """It needs no package. Each cell is in braces, so none is read as an option of `\\\\`."""
    (once, columns), about = frozen.layout(), frozen.about
    lines = [[own_heading(column.heading) for column in columns]]
    for row in frozen.rows:
        lines.append([row.text(column) if row.cells else "" for column in columns])
    alignment = "".join("l" if column.kind == "text" else "r" for column in columns)
    if any(row.notice for row in frozen.rows):
        alignment += "l"
        for line, notice in zip(
            lines, ["Today", *(row.notice for row in frozen.rows)], strict=True
        ):
            line.append(notice)
    body = [" & ".join(f"{{{tex(plain_line(c))}}}" for c in line) + r" \\" for line in lines]
    told = [about["title"], about["subject"], *(": ".join(fact) for fact in once)]
    caption = ". ".join([*filter(None, told), *about["credits"], f"As of {about['date']}"])
    caption = rf"{tex(plain_line(caption))}~\cite{{{citation_key(snapshot)}}}."
    heading, *rows = body
    if groups := heading_groups(column.heading for column in columns):
        spans = (rf"\multicolumn{{{span}}}{{c}}{{{tex(group)}}}" for group, span in groups)
        heading = " & ".join(spans) + r" \\" + f"\n{heading}"
    # Each part has the caveats, since it may land on a page of its own.
    warnings = "".join(f" {tex(plain_line(caveat))}" for caveat in frozen.caveats)
    floats = []
    for start in range(0, len(rows) or 1, _PAGE_ROWS):
        said = ("Continued." if start else caption) + warnings
        floats.append(_float(said, alignment, heading, rows[start : start + _PAGE_ROWS]))
    return "\n".join(floats)


def _float(caption: str, alignment: str, heading: str, rows: list[str]) -> str:
    size = "scriptsize" if len(alignment) > 6 else "footnotesize"
    return "\n".join(
        [
            r"\begin{table}",
            rf"\centering\{size}\setlength{{\tabcolsep}}{{3pt}}",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\hline", heading, r"\hline", *rows, r"\hline"),
            r"\end{tabular}",
            r"\end{table}",
        ]
    )
