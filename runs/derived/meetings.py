"""Divides a set-up's systems into those that meet, so that no board orders strangers."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from django.db.models import Min

from runs.derived.sheets import Sheet, System
from runs.models.run_queryset import RunQuerySet


def _circles(sheet: Sheet) -> Iterator[set[System]]:
    """Systems that ran a case in common, directly or through others."""
    systems_on = defaultdict(list)
    for system, picks in sheet.picks.items():
        for case in picks:
            systems_on[case].append(system)
    placed: set[System] = set()
    for first in sheet.picks:
        if first in placed:
            continue
        circle, waiting = {first}, [first]
        while waiting:
            for case in sheet.picks[waiting.pop()]:
                newcomers = set(systems_on.pop(case, ())) - circle
                circle |= newcomers
                waiting += newcomers
        placed |= circle
        yield circle


def _part(sheet: Sheet, systems: set[System]) -> Sheet:
    picks = {system: sheet.picks[system] for system in systems}
    cases = {case for each in picks.values() for case in each}
    return replace(
        sheet, picks=picks, runs_of=Counter({case: sheet.runs_of[case] for case in cases})
    )


def _has_a_contest(sheet: Sheet) -> bool:
    """Whether two systems solved the same case."""
    solved = [case for picks in sheet.picks.values() for case in picks if picks[case].counts]
    return len(solved) > len(set(solved))


def divided(sheet: Sheet, runs: RunQuerySet) -> list[Sheet]:
    """One sheet for each circle of systems that can be compared. `runs` include the sheet's.

    The oldest keeps the set-up's key, and each other is known by the case that it began with,
    so that newer results do not move a board's address.
    """
    parts = [_part(sheet, circle) for circle in _circles(sheet)]
    parts = [part for part in parts if _has_a_contest(part)]
    if len(parts) < 2:
        return parts
    by_case = runs.filter(group__protocol=sheet.protocol).values_list("group__workload_digest")
    first_run_at = dict(by_case.annotate(Min("observed_at")))

    def age(case: str) -> tuple[datetime, str]:
        return first_run_at[case], case

    for part in parts:
        part.first_case = min(part.runs_of, key=age)
    oldest = min(parts, key=lambda part: age(part.first_case))
    oldest.first_case = ""
    return parts
