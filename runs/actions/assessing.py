"""Derives each run's evidence level from the facts that are held."""

from collections.abc import Sequence

from runs.actions.bulk import chunked, update
from runs.models import Run
from runs.policy.evidence import level_of


def assess(run_ids: Sequence[int]) -> set[int]:
    """Returns the runs' groups, which the caller ranks again."""
    groups = set()
    for chunk in chunked(run_ids):
        rows = Run.objects.filter(id__in=chunk).values_list(
            "id", "group_id", "evidence", "has_raw_evidence", "implementation__has_source"
        )
        changes = []
        for run_id, group_id, stored, raw_evidence, source in rows:
            groups.add(group_id)
            level = level_of(source=bool(source), raw_evidence=raw_evidence)
            if level != stored:
                changes.append({"id": run_id, "evidence": int(level)})
        update(Run, changes)
    return groups
