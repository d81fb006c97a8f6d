"""Whether a checked result is really slower than a published run, by the site's own rule."""

from typing import Any, Literal, NamedTuple

from runs.policy.noise import Gap, Reading, comparatives
from runs.policy.units import format_value, lower_is_better

Json = dict[str, Any]
Verdict = Literal["faster", "too_close", "slower", "not_comparable"]


class Judgement(NamedTuple):
    verdict: Verdict
    baseline: str
    summary: str


def judge(rows: list[Json], baseline: Json) -> list[Judgement]:
    """`rows` are the runs of a check, and `baseline` is a run's JSON.

    If the file holds the baseline's implementation, by name, only that one is judged.
    """
    cohort, digest = baseline["cohort"], baseline["run"]["digest"]
    name = f"run {baseline['run']['id'][:12]}"

    def incomparable(why: str) -> Judgement:
        return Judgement("not_comparable", digest, f"Not comparable with {name}: {why}.")

    if not cohort["eligible"]:
        return [incomparable(f"that run is unranked ({_reasons(cohort)})")]
    rows = [r for r in rows if r["implementation"] == baseline["implementation"]["name"]] or rows
    alike = [row for row in rows if row["groupUrl"] == cohort["url"]]
    if not alike:
        return [incomparable(_what_differs(rows, baseline))]
    return [
        incomparable(f"{row['implementation']} would be unranked ({_reasons(row)})")
        if row["ineligibleReasons"]
        else _against(row, baseline, name)
        for row in alike
    ]


def _reasons(subject: Json) -> str:
    return ", ".join(subject["ineligibleReasons"]).replace("_", " ")


def _what_differs(rows: list[Json], baseline: Json) -> str:
    if not any(row["status"] == "passed" for row in rows):
        return "the file holds no result that passed"
    theirs = {
        "workload": baseline["workload"]["summary"],
        "hardware": baseline["hardware"] and baseline["hardware"]["name"],
    }
    for field in ("hardware", "workload"):
        if theirs[field] and all(row[field] != theirs[field] for row in rows):
            return f"its {field} is {theirs[field]}, and the file's is {rows[0][field]}"
    return "the file's operation, workload, protocol, environment or metric differs from that run's"


def _reading(figures: Json) -> Reading:
    spread = {name: figures.get(name) for name in ("low", "high", "minimum", "maximum")}
    return Reading(figures["value"], **spread)


def _against(row: Json, baseline: Json, name: str) -> Judgement:
    primary, unit = baseline["primary"], row["unit"]
    ours, theirs = _reading(row), _reading(primary | (primary["uncertainty"] or {}))
    gap = Gap.between(ours, theirs, baseline["cohort"]["noiseBand"])
    is_worse = (ours.value > theirs.value) == lower_is_better(unit)
    better, worse = comparatives(unit)
    verdict: Verdict
    if gap.too_close:
        verdict, relation = "too_close", "too close to call against"
    elif is_worse:
        verdict, relation = "slower", f"{gap.size} {worse} than"
    else:
        verdict, relation = "faster", f"{gap.size} {better} than"
    return Judgement(
        verdict,
        baseline["run"]["digest"],
        f"{row['implementation']} at {format_value(ours.value, unit)} is {relation} {name} at "
        f"{format_value(theirs.value, unit)}. {gap.explanation}",
    )
