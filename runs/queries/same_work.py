"""The best listed run of each other group that measured the same work on the same device."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from django.db.models import Q

from runs.models import ComparisonGroup, Operation, Run, load_manifests
from runs.policy import environments, workloads
from runs.policy.groups import NO_METRIC, GroupIdentity
from runs.policy.named_work import sizes_among
from runs.policy.same_work import WorkIdentity, identify_work
from runs.policy.work import Definition
from runs.queries.fields import flatten, label_of, text_of

MOST_SHOWN = 20
Spec = dict[str, Any]
_PARTS = ("operation", "workload", "protocol", "environment")


@dataclass
class Setting:
    """What a group measured, and how. The group need not be stored; a part not held is None."""

    identity: GroupIdentity
    operation: Definition | None
    workload: Spec | None
    protocol: Spec | None
    environment: Spec | None

    @classmethod
    def of(cls, group: ComparisonGroup) -> "Setting":
        parts = (group.workload, group.protocol, group.environment)
        operation = group.operation.definition if group.operation else None
        return cls(group.identity, operation, *(part.spec if part else None for part in parts))

    @cached_property
    def work(self) -> WorkIdentity:
        if self.operation and self.workload:
            return identify_work(self.operation, self.workload)
        stated = self.workload.get("axes", {}) if self.workload else {}
        return WorkIdentity((self.identity.workload,), names="", sizes=tuple(stated.values()))

    @cached_property
    def device(self) -> tuple[str, int] | None:
        """Its slug, and how many of it shared the work."""
        if not self.environment:
            return None
        slug = environments.device_of(self.environment).slug
        return slug, self.environment["hardware"].get("count", 1)

    def is_set_up_as(self, other: "Setting") -> bool:
        """A run that measured nothing belongs with the groups of every metric."""
        if self.identity.metric == NO_METRIC:
            return self.identity._replace(metric=other.identity.metric) == other.identity
        return self.identity == other.identity


class Elsewhere(NamedTuple):
    run: Run
    # Each says what that run had in place of ours, such as `metric: mean latency`.
    differs: list[str]


def same_work_as(run: Run) -> list[Elsewhere]:
    group = run.group
    return same_work_for([Setting.of(group)])[group.identity]


def same_work_for(settings: Iterable[Setting]) -> dict[GroupIdentity, list[Elsewhere]]:
    """For each, those measured most like it come first, then the newest: no order by value."""
    asked = list(settings)
    index: dict[Any, dict[ComparisonGroup, Setting]] = defaultdict(dict)
    for group in _candidates([each for each in asked if each.device]):
        theirs = Setting.of(group)
        for work in (theirs.work.key, theirs.identity.workload):
            index[theirs.device, work][group] = theirs
    answers = {}
    for ours in asked:
        alike = index[ours.device, ours.work.key].items()
        others = {group: theirs for group, theirs in alike if ours.work.is_same_as(theirs.work)}
        others |= index[ours.device, ours.identity.workload]
        groups = [group for group, theirs in others.items() if not ours.is_set_up_as(theirs)]
        groups.sort(key=lambda group: _distance(ours.identity, group))
        answers[ours.identity] = [
            Elsewhere(_leader(group), _differences(ours, others[group], group))
            for group in groups[:MOST_SHOWN]
        ]
    return answers


def _leader(group: ComparisonGroup) -> Run:
    assert group.listed_leader
    return group.listed_leader


def _distance(ours: GroupIdentity, group: ComparisonGroup) -> tuple[Any, ...]:
    unlike = sum(mine != theirs for mine, theirs in zip(ours, group.identity, strict=True))
    has_other_unit = ours.unit != group.unit
    return has_other_unit, unlike, -_leader(group).observed_at.timestamp(), group.provisional_key


def _candidates(asked: list[Setting]) -> list[ComparisonGroup]:
    """The groups that may hold this work, narrowed by names and sizes before a manifest is read."""
    if not asked:
        return []
    digests = {each.workload["operationSpecDigest"] for each in asked if each.workload}
    may_do_it = Q(manifest__among=digests)
    names = "|".join(sorted({each.work.names for each in asked} - {""}))
    if names:
        may_do_it |= Q(family__iregex=names) | Q(manifest__metadata__name__iregex=names)
    workload_digests = {each.identity.workload for each in asked}
    operations = list(Operation.objects.filter(may_do_it).values_list("id", flat=True))
    led = ComparisonGroup.objects.filter(
        Q(operation__among=operations) | Q(workload_digest__among=workload_digests),
        hardware__slug__among={each.device[0] for each in asked if each.device},
        listed_leader__isnull=False,
    )
    # A summary has the sizes too, and thousands are read far sooner than their JSON.
    is_possible = _size_test([each.work for each in asked])
    ids = [
        group_id
        for group_id, summary in led.values_list("id", "workload__summary")
        if all(map(is_possible, (summary or "").split(", ")))
    ]
    found = ComparisonGroup.objects.filter(id__among=ids).defer("outline", "history")
    groups = list(found.select_related(*_PARTS, "listed_leader__implementation"))
    load_manifests(*(getattr(group, part) for group in groups for part in _PARTS))
    return groups


def _size_test(works: list[WorkIdentity]) -> Callable[[str], bool]:
    """Whether a term such as `rows=8` is a size of one of these works, or a factor of its first."""
    sizes = {size for work in works for size in work.sizes}
    products = {work.sizes[0] for work in works if work.sizes}

    @cache
    def is_possible(term: str) -> bool:
        name, _, digits = term.partition("=")
        size = int(digits) if digits.isdecimal() else 0
        if not size or size in sizes or not sizes_among({name: size}):
            return True
        return any(product % size == 0 for product in products)

    return is_possible


def _differences(ours: Setting, theirs: Setting, group: ComparisonGroup) -> list[str]:
    mine, other = ours.identity, theirs.identity
    told: dict[str, str] = {}
    if ours.workload and theirs.workload and mine.workload != other.workload:
        told |= _workload_differences(ours.workload, theirs.workload, group)
    if mine.protocol != other.protocol:
        told["protocol"] = str(group.protocol or "not held")
        if ours.protocol and theirs.protocol:
            is_same_harness = ours.protocol["harness"] == theirs.protocol["harness"]
            if is_same_harness:
                told["protocol"] = _unlike_fields(ours.protocol, theirs.protocol)
    if ours.environment and theirs.environment and mine.environment != other.environment:
        summary = environments.summary(theirs.environment)
        if summary == environments.summary(ours.environment):
            summary = _unlike_fields(ours.environment, theirs.environment)
        told["environment"] = summary
    if mine.metric not in (other.metric, NO_METRIC):
        told["metric"] = group.metric_label
    return [f"{part}: {text or 'not stated'}" for part, text in told.items()]


def _workload_differences(ours: Spec, theirs: Spec, group: ComparisonGroup) -> dict[str, str]:
    told = {}
    inputs = [{key: spec[key] for key in spec if key != "correctness"} for spec in (ours, theirs)]
    if ours["operationSpecDigest"] != theirs["operationSpecDigest"]:
        told["definition"] = f"{group.operation}, {workloads.summary(theirs)}"
    elif inputs[0] != inputs[1]:
        told["inputs"] = (
            "cases with other ids or seeds" if "cases" in theirs else _unlike_fields(*inputs)
        )
    if ours["correctness"] != theirs["correctness"]:
        told["correctness check"] = _unlike_fields(ours["correctness"], theirs["correctness"])
    return told


def _unlike_fields(ours: Spec, theirs: Spec) -> str:
    """The first few fields in which they differ, with the values of `theirs`."""
    mine, other = dict(flatten(ours)), dict(flatten(theirs))
    # What they state says more than what they leave out.
    paths = [path for path in other | mine if mine.get(path) != other.get(path)]
    texts = (f"{label_of(path).lower()} {text_of(path, other.get(path))}" for path in paths)
    return ", ".join(list(dict.fromkeys(texts))[:3])
