"""Two to eight runs set against each other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import Any, NamedTuple

from runs.manifests.canonical import hex_of
from runs.models import Run, load_manifests
from runs.models.manifest import Addressed
from runs.policy.caveats import DIFFERENT_GROUPS, UNREVIEWED, source_order
from runs.policy.noise import Gap, comparatives
from runs.policy.units import lower_is_better
from runs.queries.fields import FieldPath, flatten, label_of, text_of
from runs.queries.labels import run_labels
from runs.queries.lookup import find_each

FEWEST, MOST = 2, 8
_NAMED_BY_THEIR_KEYS = ("axes", "tensors", "scalars")
_MOST_FIELDS_NAMED = 3
_CASES = ("cases",)


class Aligned(NamedTuple):
    """One field of every run. A value is None where it is not stated."""

    path: FieldPath
    values: list[Any]
    # What people are shown in place of values that are digests.
    names: list[str] | None = None

    @property
    def field(self) -> str:
        return ".".join(self.path)

    @property
    def label(self) -> str:
        inner = self.path[1:] or self.path
        if inner[0] in _NAMED_BY_THEIR_KEYS and len(inner) > 1:
            return " ".join(inner[1:])
        return label_of(inner)

    @property
    def texts(self) -> list[str]:
        return self.names or [text_of(self.path[1:] or self.path, value) for value in self.values]

    @property
    def differs(self) -> bool:
        return any(value != self.values[0] for value in self.values)


def find_runs(refs: list[str]) -> list[Run]:
    """In the order given, each once, with the manifests that a comparison reads."""
    runs = list({run.id: run for run in find_each(list(dict.fromkeys(refs)))}.values())
    groups = [run.group for run in runs]
    load_manifests(*(part for g in groups for part in (g.workload, g.protocol, g.environment)))
    return runs


def _named_apart(names: list[str], identities: Sequence[object]) -> list[str]:
    """Unlike things of one name are lettered, as `suite of 16 cases (B)`."""
    bearers = defaultdict(list)
    for name, identity in dict.fromkeys(zip(names, identities, strict=True)):
        bearers[name].append(identity)
    return [
        f"{name} ({ascii_uppercase[bearers[name].index(identity)]})"
        if len(bearers[name]) > 1
        else name
        for name, identity in zip(names, identities, strict=True)
    ]


def _fields(row: Addressed) -> dict[FieldPath, Any]:
    fields = dict(flatten(row.spec))
    fields.pop(("operationSpecDigest",), None)
    cases = fields.get(_CASES)
    if cases:
        fields[_CASES] = f"{len(cases)} cases ({row.hex[:8]})"
    return fields


@dataclass
class Comparison:
    runs: list[Run]

    @property
    def same_group(self) -> bool:
        return len({run.group_id for run in self.runs}) == 1

    @cached_property
    def ranked(self) -> list[Run]:
        """Best first; none across groups."""
        ranked = [run for run in self.runs if self.same_group and run.rank]
        sign = -1 if ranked and not lower_is_better(ranked[0].unit) else 1
        return sorted(ranked, key=lambda run: (sign * (run.value or 0), run.standing.position))

    @cached_property
    def gap(self) -> Gap | None:
        """Between the best two."""
        return self.ranked[0].gap_to(self.ranked[1]) if len(self.ranked) >= FEWEST else None

    @property
    def verdict(self) -> str:
        if self.gap is None:
            return "not_comparable"
        return "too_close" if self.gap.too_close else "faster"

    @property
    def winner(self) -> Run | None:
        return self.ranked[0] if self.verdict == "faster" else None

    @property
    def summary(self) -> str:
        if not self.same_group:
            return DIFFERENT_GROUPS
        if self.gap is None:
            return "Not comparable: fewer than two of these runs are ranked."
        best, second = (self.labels[run] for run in self.ranked[:2])
        if self.is_repeat:
            name = self.ranked[0].implementation_name
            which = "These" if len(self.runs) == FEWEST else "The best two"
            claim = f"{which} are repeat runs of {name}, not rivals: {self.gap.size} apart."
        elif self.gap.too_close:
            claim = f"Too close to call: {best} and {second} are {self.gap.size} apart."
        else:
            claim = f"{best} is {self.gap.size} {comparatives(self.runs[0].unit)[0]} than {second}."
        return f"{claim} {self.gap.explanation}"

    @property
    def caveats(self) -> list[str]:
        """Beyond those in the summary."""
        is_scored = any(run.source_score is not None for run in self.ranked)
        found = [source_order(has_other_leader=False)] if is_scored else []
        if any(run.self_published for run in self.runs):
            found.append(UNREVIEWED)
        return found

    @cached_property
    def labels(self) -> dict[Run, str]:
        return dict(zip(self.runs, run_labels(self.runs), strict=True))

    @property
    def is_repeat(self) -> bool:
        """Whether the best two are one implementation, measured twice."""
        return bool(self.gap) and len({run.implementation_digest for run in self.ranked[:2]}) == 1

    @cached_property
    def subjects(self) -> list[str]:
        """What each run measured, and on what."""
        return [f"{run.operation_name} on {run.hardware_name}" for run in self.runs]

    @property
    def subject(self) -> str:
        """The same for all of them, with their workload if they share it."""
        told = "; ".join(dict.fromkeys(self.subjects))
        workloads = {run.group.workload for run in self.runs}
        shared = workloads.pop() if len(workloads) == 1 else None
        return f"{told}, {shared}" if shared else told

    @property
    def group_names(self) -> list[str]:
        groups = list(dict.fromkeys(run.group_id for run in self.runs))
        return [f"Group {ascii_uppercase[groups.index(run.group_id)]}" for run in self.runs]

    def aligned(self, part: str) -> list[Aligned]:
        """The fields of the runs' workloads, protocols or environments."""
        rows = [getattr(run.group, part) for run in self.runs]
        if not all(rows):
            return [self._whole(part)]
        if part == "workload" and self._operations.differs:
            named = [
                f"{run.group.workload} ({hex_of(run.group.workload_digest)[:8]})"
                for run in self.runs
            ]
            return [self._whole(part)._replace(values=named)]
        by_row = {row: _fields(row) for row in set(rows)}
        specs = [by_row[row] for row in rows]
        fields = []
        for path in sorted({path for spec in specs for path in spec}):
            values = [spec.get(path) for spec in specs]
            names = None
            if path == _CASES:
                names = _named_apart([str(run.group.workload) for run in self.runs], values)
            fields.append(Aligned((part, *path), values, names))
        return fields

    def _whole(self, part: str) -> Aligned:
        digests = [getattr(run.group, f"{part}_digest") for run in self.runs]
        names = [str(getattr(run.group, part) or "not held yet") for run in self.runs]
        return Aligned((part,), digests, _named_apart(names, digests))

    @cached_property
    def _operations(self) -> Aligned:
        def stated(run: Run) -> str | None:
            holder = run.group.workload or run.implementation
            return holder.operation_digest if holder else None

        digests = [stated(run) for run in self.runs]
        names = [
            f"{run.operation_name} ({hex_of(digest)[:8]})" if digest else None
            for run, digest in zip(self.runs, digests, strict=True)
        ]
        if len(set(digests)) == 1:
            names = [names[0] for _ in names]
        shown = _named_apart([run.operation_name for run in self.runs], digests)
        return Aligned(("operation",), names, shown)

    @cached_property
    def differences(self) -> list[Aligned]:
        """What would have to match for the runs to share a group."""
        if self.same_group:
            return []
        fields = [self._operations]
        for part in ("workload", "protocol", "environment"):
            differing = [field for field in self.aligned(part) if field.differs]
            # An empty mapping is hashed, but has no field to show.
            fields += differing or [self._whole(part)]
        groups = [run.group for run in self.runs]
        labels = [
            f"{group.metric_label} in {group.unit}" if group.unit else group.metric_label
            for group in groups
        ]
        fields.append(Aligned(("metric",), [group.metric for group in groups], labels))
        return [field for field in fields if field.differs]

    @property
    def differing_parts(self) -> list[str]:
        """The same in brief, such as `protocol: timer, harness version`."""
        labels: dict[str, list[str]] = {field.path[0]: [] for field in self.differences}
        for field in self.differences:
            if len(field.path) > 1:
                labels[field.path[0]].append(field.label.lower())
        parts = []
        for part, fields in labels.items():
            named = ", ".join(fields[:_MOST_FIELDS_NAMED])
            if len(fields) > _MOST_FIELDS_NAMED:
                named += f" and {len(fields) - _MOST_FIELDS_NAMED} more"
            parts.append(f"{part}: {named}" if named else part)
        return parts
