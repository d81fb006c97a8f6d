"""Keeps Flag rows, and the columns of Run that sum them up, in step with the checks."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import QuerySet

from runs.actions.bulk import chunked, insert, update
from runs.models import Flag, Run
from runs.policy.plausibility import Finding

# By run id and code: the run's group, and what was found.
Findings = dict[tuple[int, str], tuple[int, Finding]]


def store_findings(stored: QuerySet[Flag], findings: Findings) -> None:
    """`stored` holds the flags that the same checks left on the same runs before."""
    new, changed = dict(findings), set()
    for flag in stored:
        _, finding = new.pop((flag.run_id, flag.code), (None, None))
        if finding is None:
            if flag.state == Flag.State.OPEN:
                flag.delete()
            elif flag.applies:
                flag.applies = False
                flag.save()
        elif (flag.applies, flag.message, flag.holds) != (True, finding.message, finding.holds):
            if finding.holds and not flag.holds:
                # What was cleared was a milder finding than this one.
                flag.state, flag.reason, flag.decided_at = Flag.State.OPEN, "", None
            flag.applies, flag.message, flag.holds = True, finding.message, finding.holds
            flag.save()
        else:
            continue
        changed.add(flag.run_id)
    rows = [
        {"run_id": run_id, "group_id": group_id, **finding._asdict()}
        for (run_id, _), (group_id, finding) in new.items()
    ]
    insert(Flag, rows)
    sum_up_flags(changed | {run_id for run_id, _ in new})


def flag_summaries(run_ids: list[int]) -> list[dict[str, int]]:
    standing = list(
        Flag.objects.standing().filter(run__among=run_ids).values_list("run_id", "holds")
    )
    counts, held = Counter(run for run, _ in standing), {run for run, holds in standing if holds}
    return [{"id": run, "flag_count": counts[run], "held": run in held} for run in run_ids]


def sum_up_flags(run_ids: Iterable[int]) -> None:
    for chunk in chunked(run_ids):
        update(Run, flag_summaries(chunk))
