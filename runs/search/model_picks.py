"""Each operation's group that is nearest to a token count, and the runs that matter there."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import OuterRef, Q, Subquery
from django.db.models.functions import Lower

from runs.models import ComparisonGroup, Hardware, Implementation, Operation, Run, Standing
from runs.models.group import BEST_FIRST
from runs.models.implementation import has_public_code
from runs.policy.baselines import BASELINE_LABELS, Verdict, verdict_of
from runs.policy.licenses import is_permissive
from runs.policy.noise import Gap, comparatives
from runs.policy.scores import speedup
from runs.policy.tokens import distance, far_text, tokens_in
from runs.policy.units import format_value, lower_is_better
from runs.queries.reproduction import Challenge
from runs.search.cases import best_usable_run


@dataclass
class Pick:
    """Its runs are all of one group. `tokens` is None for a suite, or where the axes do not say."""

    operation: Operation
    tokens: int | None
    wanted_tokens: int
    fastest: Run
    # The best with public code and a permissive licence.
    usable: Run | None
    baseline: Run | None
    # With a baseline, the best run of any other kernel.
    rival: Run | None
    # Only where the baseline is the fastest.
    challenge: Challenge | None = None

    @property
    def group(self) -> ComparisonGroup:
        return self.fastest.group

    @property
    def runs(self) -> list[Run]:
        return [run for run in (self.fastest, self.usable, self.baseline, self.rival) if run]

    @cached_property
    def far_text(self) -> str:
        return far_text(self.tokens, self.wanted_tokens)

    @property
    def case_text(self) -> str:
        if not self.tokens:
            return str(self.group.workload)
        size = f"{self.tokens:,} token{'' if self.tokens == 1 else 's'}"
        return f"{size}, {self.far_text}" if self.far_text else size

    @cached_property
    def left_to_gain(self) -> float | None:
        limit = self.fastest.limit
        return limit.left_to_gain if limit else None

    @cached_property
    def gap(self) -> Gap | None:
        return self.rival.gap_to(self.baseline) if self.rival and self.baseline else None

    @cached_property
    def verdict(self) -> Verdict:
        if not self.baseline:
            return Verdict.NO_BASELINE
        return verdict_of(self.gap, baseline_is_first=self.fastest == self.baseline)

    @property
    def speedup(self) -> float | None:
        return _speedup(self.rival, self.baseline) if self.rival and self.baseline else None

    def _gap_text(self, run: Run | None, other: Run | None, other_name: str) -> str:
        gap = run.gap_to(other) if run and other else None
        if not (run and other and gap):
            return ""
        if gap.too_close:
            return f"too close to {other_name} to call"
        better, worse = comparatives(run.unit)
        return f"{gap.size} {better if _speedup(run, other) > 1 else worse} than {other_name}"

    @cached_property
    def verdict_text(self) -> str:
        """Said of the fastest kernel."""
        if not self.baseline:
            return "no baseline measured"
        if self.fastest != self.baseline:
            return self._gap_text(self.fastest, self.baseline, "the baseline")
        lead = self._gap_text(self.baseline, self.rival, "its best rival")
        return f"the library’s baseline, {lead or 'unchallenged'}"

    @cached_property
    def usable_text(self) -> str:
        """What switching to it would gain. Empty if there is none, or no baseline."""
        if self.usable and self.usable == self.baseline:
            return "the library’s baseline"
        return self._gap_text(self.usable, self.baseline, "the baseline")

    @property
    def usable_instead(self) -> str:
        """The usable kernel in a phrase, where that is another than the fastest."""
        run = self.usable
        if not (run and run.value) or run == self.fastest:
            return ""
        parts = [run.implementation_name, format_value(run.value, run.unit), self.usable_text]
        return ", ".join(filter(None, parts))


def _speedup(run: Run, other: Run) -> float:
    """Both are ranked, so both have a value."""
    assert run.value
    assert other.value
    return speedup(run.value, other.value, lower_is_better(run.unit))


def _nearest_groups(ids: list[int], hardware: Hardware, wanted: int) -> dict[int, int | None]:
    """One group of each operation, with its tokens. Of equally near ones, the most contested."""
    groups = ComparisonGroup.objects.filter(
        operation__among=ids, hardware=hardware, listed_size__gt=0
    )
    columns = ("operation", "id", "listed_size", "listed_share")
    rows = groups.values_list(*columns, "workload__axes", "workload__is_suite")
    best: dict[int, tuple[Any, ...]] = {}
    for operation, group, size, share, axes, is_suite in rows.iterator():
        tokens = tokens_in(axes)
        order = (distance(tokens, wanted), is_suite, -size, -(share or 0), group, tokens)
        best[operation] = min(best.get(operation, order), order)
    return {group: tokens for *_, group, tokens in best.values()}


def _baselines_and_rivals(
    operations: list[int], groups: list[int]
) -> tuple[dict[int, int], dict[int, int]]:
    """By group, the ids of its best run of a baseline, and of its best kernel that is none."""
    kernels = Implementation.objects.filter(operation__among=operations)
    labelled = kernels.alias(named=Lower("name"), by=Lower("author")).filter(
        Q(named__in=BASELINE_LABELS) | Q(by__in=BASELINE_LABELS)
    )
    listed = Standing.objects.filter(run__unlisted=False).order_by(*BEST_FIRST)
    of_baselines = listed.filter(group__among=groups, run__implementation__in=labelled)
    baselines: dict[int, int] = {}
    for group, run in of_baselines.values_list("group", "run"):
        baselines.setdefault(group, run)
    rival = listed.filter(group=OuterRef("group")).exclude(run__implementation__in=labelled)
    contested = Run.objects.filter(id__in=baselines.values(), group__listed_kernels__gt=1)
    return baselines, dict(contested.values_list("group", Subquery(rival.values("run")[:1])))


def picks_of(operations: list[Operation], hardware: Hardware, wanted: int) -> dict[int, Pick]:
    """By the id of each operation that has a ranked result on the device."""
    by_id = {operation.id: operation for operation in operations}
    nearest = _nearest_groups(list(by_id), hardware, wanted)
    public = Implementation.objects.filter(operation__among=by_id, **has_public_code())
    stated = public.values_list("code_license")
    permissive = [name for (name,) in stated.distinct() if is_permissive(name)]
    groups = ComparisonGroup.objects.filter(id__among=nearest)
    best_usable = best_usable_run(permissive, {"unlisted": False})
    rows = list(groups.values_list("id", "operation", "listed_leader", best_usable))
    baselines, rivals = _baselines_and_rivals(list(by_id), list(nearest))
    ids = {*(run for row in rows for run in row[2:]), *baselines.values(), *rivals.values()}
    runs = Run.objects.with_setup().in_bulk(ids - {None})
    return {
        operation: Pick(
            by_id[operation],
            nearest[group],
            wanted,
            fastest=runs[leader],
            usable=runs.get(usable),
            baseline=runs.get(baselines.get(group)),
            rival=runs.get(rivals.get(group)),
        )
        for group, operation, leader, usable in rows
    }
