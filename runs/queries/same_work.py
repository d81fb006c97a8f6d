"""The best listed run of each other group that measured the same work on the same device."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from runs.models import ComparisonGroup, Operation, Run, load_manifests
from runs.policy import environments, workloads
from runs.policy.groups import NO_METRIC, GroupIdentity
from runs.policy.same_work import WorkIdentity, identify_work
from runs.policy.work import Definition
from runs.queries.fields import flatten, label_of, text_of

MOST_SHOWN = 20
Spec = dict[str, Any]
_PARTS = ("operation", "workload", "protocol", "environment")
_LISTED_IDS = ComparisonGroup.objects.filter(listed_size__gt=0).values_list("id", flat=True)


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
    def work(self) -> WorkIdentity | None:
        if self.operation and self.workload:
            return identify_work(self.operation, self.workload)
        return None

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


class _Sought(NamedTuple):
    """The stored keys that another group must share in part, if it is to hold the same work."""

    case_key: str
    kind: str
    problem_key: str
    join_key: str


def in_other_groups(group: ComparisonGroup) -> list[Elsewhere]:
    if group.operation and not _shares_its_case(group):
        return []
    candidates = _candidates_for([group], group.operation).exclude(id=group.id)
    return _among([group], candidates).get(group, [])


def _shares_its_case(group: ComparisonGroup) -> bool:
    """Whether its device has another group of these sizes, as each of `_candidates_for` is.

    Few have, and this is quick to ask.
    """
    if not group.workload or not group.hardware_id:
        return False
    case = group.workload.case_key
    alike = _LISTED_IDS.filter(workload__case_key=case, hardware=group.hardware_id)
    return any(other != group.id for other in alike[:2])


def in_other_operations(
    operation: Operation, groups: Sequence[ComparisonGroup]
) -> dict[ComparisonGroup, list[Elsewhere]]:
    """For those of an operation's groups that have any."""
    for group in groups:
        group.operation = operation
    return _among(groups, _candidates_for(groups, operation).exclude(operation=operation))


def same_work_for(settings: Iterable[Setting]) -> dict[GroupIdentity, list[Elsewhere]]:
    """For groups that need not be stored."""
    asked = list(settings)
    works = [each.work for each in asked if each.work]
    sought = [_Sought(*each.case, each.problem.key, each.problem.join_key) for each in works]
    devices = {each.device[0] for each in asked if each.device}
    by_digest = _of_workloads({each.identity.workload for each in asked})
    ids: set[int] = set()
    for groups in (_with_keys(sought), by_digest):
        ids.update(groups.filter(hardware__slug__among=devices).values_list("id", flat=True))
    candidates = _loaded(ids)
    _load_manifests_of(candidates)
    return _matched(asked, candidates)


def _of_workloads(digests: Iterable[str]) -> QuerySet[ComparisonGroup]:
    return ComparisonGroup.objects.filter(workload_digest__among=digests, listed_size__gt=0)


def _with_keys(sought: Sequence[_Sought]) -> QuerySet[ComparisonGroup]:
    may_do_it = (
        Q(workload__work_kind__among={each.kind for each in sought} - {""})
        | Q(operation__problem_key__among={each.problem_key for each in sought})
        | Q(operation__join_key__among={each.join_key for each in sought} - {""})
    )
    cases = {each.case_key for each in sought}
    return ComparisonGroup.objects.filter(
        may_do_it, workload__case_key__among=cases, listed_size__gt=0
    )


def _candidates_for(
    groups: Sequence[ComparisonGroup], operation: Operation | None
) -> QuerySet[ComparisonGroup]:
    if operation:
        cases = {(each.case_key, each.work_kind) for group in groups if (each := group.workload)}
        found = _with_keys([_Sought(*c, operation.problem_key, operation.join_key) for c in cases])
    else:
        found = _of_workloads({group.workload_digest for group in groups})
    return found.filter(hardware__among={group.hardware_id for group in groups} - {None})


def _among(
    groups: Sequence[ComparisonGroup], candidates: QuerySet[ComparisonGroup]
) -> dict[ComparisonGroup, list[Elsewhere]]:
    """Most groups have no candidate, and then no manifest is read."""
    ids = list(candidates.values_list("id", flat=True))
    if not ids:
        return {}
    others = _loaded(ids)
    _load_manifests_of([*groups, *others])
    found = _matched([Setting.of(group) for group in groups], others)
    return {group: found[group.identity] for group in groups if found[group.identity]}


def _loaded(ids: Iterable[int]) -> list[ComparisonGroup]:
    groups = ComparisonGroup.objects.filter(id__among=ids).defer("outline", "history")
    leader = ("listed_leader__implementation", "listed_leader__source")
    return list(groups.select_related(*_PARTS, *leader))


def _load_manifests_of(groups: Sequence[ComparisonGroup]) -> None:
    load_manifests(*(getattr(group, part) for group in groups for part in _PARTS))


def _matched(
    asked: list[Setting], candidates: list[ComparisonGroup]
) -> dict[GroupIdentity, list[Elsewhere]]:
    """For each, those measured most like it come first, then the newest: no order by value."""
    index: dict[Any, dict[ComparisonGroup, Setting]] = defaultdict(dict)
    for group in candidates:
        theirs = Setting.of(group)
        index[theirs.device, theirs.identity.workload][group] = theirs
        if theirs.work:
            index[theirs.device, theirs.work.case.key][group] = theirs
    answers = {}
    for ours in asked:
        others = dict(index[ours.device, ours.identity.workload])
        if ours.work:
            for group, theirs in index[ours.device, ours.work.case.key].items():
                if theirs.work and ours.work.is_same_as(theirs.work):
                    others[group] = theirs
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
