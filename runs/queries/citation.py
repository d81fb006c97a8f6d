"""A run's citation. It dates the rank, the one fact in it that moves."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from runs.models import Run, ServingRun
from runs.policy.units import format_value

_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff-\uffff]+")
_TEX_NAMES = {
    "\\": "textbackslash",
    # BibTeX counts braces even after a backslash.
    "{": "textbraceleft",
    "}": "textbraceright",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "µ": "textmu",
    "×": "texttimes",
}
_TEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_"}
    | {char: f"\\{name}{{}}" for char, name in _TEX_NAMES.items()}
    | {'"': '{"}', "@": "{@}"}
)


def plain_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text).strip()


def tex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_TEX))


def bibtex_entry(key: str, fields: dict[str, Any]) -> str:
    lines = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items())
    return f"@misc{{{key},\n{lines}\n}}"


def _csl_text(text: str) -> str:
    """Citation processors obey a few HTML tags, and have no escape but a word joiner."""
    return re.sub(r"<(?=/?(i|b|sup|sub|sc|span)\b)", "<\u2060", text)


def _date_parts(day: date) -> dict[str, Any]:
    return {"date-parts": [[day.year, day.month, day.day]]}


def result_text(run: Run | ServingRun) -> str:
    if isinstance(run, ServingRun):
        return run.result_text
    if run.status == "passed" and run.value is not None:
        return f"{format_value(run.value, run.unit)} {run.group.metric_label}"
    return run.get_status_display()


def corrections_text(run: Run | ServingRun) -> str:
    """What a reader must know before relying on the run; empty for most."""
    # A curator's own words come last, since they may end in anything.
    states = sorted(run.states, key=lambda state: bool(getattr(state, "reason_column", "")))
    return plain_line(" ".join(state.notice.format(run=run) for state in states))


@dataclass(frozen=True)
class Citation:
    run: Run | ServingRun
    permalink: str
    accessed: date

    @property
    def key(self) -> str:
        return f"kernelindex-{self.run.hex[:12]}"

    @property
    def author(self) -> str:
        run = self.run
        if isinstance(run, ServingRun):
            entry = run.mlperf_entry
            return plain_line(entry["submitter"] if entry else run.source.name)
        stated = run.implementation and plain_line(run.implementation.author)
        return stated or plain_line((run.project or run.source).name)

    @property
    def note(self) -> str:
        run = self.run
        return plain_line(
            f"{result_text(run)} on {run.hardware_name}, {run.rank_text} as of {self.accessed}. "
            f"Source: {run.source.name}. Digest {run.digest}. {corrections_text(run)}"
        )

    @property
    def text(self) -> str:
        run = self.run
        return plain_line(
            f"{run.title}. {result_text(run)}, {run.rank_text}. Source: {run.source.name}. "
            f"KernelIndex, {run.digest}. {self.permalink} (accessed {self.accessed}). "
            f"{corrections_text(run)}"
        )

    @property
    def bibtex(self) -> str:
        # The inner braces keep a name whole and a title's capitals.
        fields = {
            "author": f"{{{tex(self.author)}}}",
            "title": f"{{{tex(plain_line(self.run.title))}}}",
            "year": self.run.observed_at.year,
            "howpublished": "KernelIndex",
            "url": self.permalink,
            "urldate": self.accessed,
            "note": tex(self.note),
        }
        return bibtex_entry(self.key, fields)

    @property
    def csl(self) -> list[dict[str, Any]]:
        """A CSL-JSON file is a list of items."""
        item = {
            "id": self.key,
            "type": "dataset",
            "title": _csl_text(plain_line(self.run.title)),
            "author": [{"literal": _csl_text(self.author)}],
            "publisher": "KernelIndex",
            "number": self.run.digest,
            "source": _csl_text(plain_line(self.run.source.name)),
            "issued": _date_parts(self.run.observed_at.date()),
            "accessed": _date_parts(self.accessed),
            "URL": self.permalink,
            "note": _csl_text(self.note),
        }
        return [item]


def citation_text(run: Run | ServingRun, permalink: str, accessed: date) -> str:
    return Citation(run, permalink, accessed).text
