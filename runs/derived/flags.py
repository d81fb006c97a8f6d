"""Flags, as findings and curators' decisions make them, and the columns that sum them up."""

from collections import Counter
from collections.abc import Collection, Iterator

from django.db.models import QuerySet

from runs.derived.expected import Expected, Row, columns
from runs.models import Flag, Run
from runs.policy.plausibility import Finding

# By run id and code: the run's group, and what was found.
Findings = dict[tuple[int, str], tuple[int, Finding]]
_UNDECIDED = {"state": Flag.State.OPEN.value, "reason": "", "decided_at": None}


def flag_rows(stored: QuerySet[Flag], findings: Findings) -> list[Row]:
    """`stored` holds the flags that the same checks left on the same runs before."""
    decided = stored.exclude(state=Flag.State.OPEN)
    rows = {
        (row["run_id"], row["code"]): row | {"applies": False}
        for row in decided.values("run_id", "group_id", *Finding._fields, *_UNDECIDED)
    }
    for (run_id, code), (group_id, finding) in findings.items():
        before = rows.get((run_id, code))
        # What was decided about a milder finding does not hold for this one.
        decision = before if before and before["holds"] >= finding.holds else _UNDECIDED
        found = {"run_id": run_id, "group_id": group_id, "applies": True, **finding._asdict()}
        rows[run_id, code] = decision | found
    return list(rows.values())


def flags_and_sums(
    stored: QuerySet[Flag], findings: Findings, run_ids: Collection[int]
) -> Iterator[Expected]:
    yield Expected(stored, ("run_id", "code"), flag_rows(stored, findings), "flag {code}")
    flags = list(Flag.objects.in_force().filter(run__among=run_ids).values_list("run_id", "holds"))
    counts, held = Counter(run for run, _ in flags), {run for run, holds in flags if holds}
    yield columns(Run, {run: {"flag_count": counts[run], "held": run in held} for run in run_ids})
