from typing import Annotated

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from runs.api.groups import group_brief
from runs.api.schemas.groups import ImplementationComparison, RunComparison
from runs.api.schemas.problem import problems
from runs.api.serializers import Json, gap_json, named, run_row
from runs.caching import public_page
from runs.queries.comparison import FEWEST, MOST, Comparison, find_runs
from runs.queries.head_to_head import Case, head_to_head

router = Router(tags=["comparisons"])
router.add_decorator(public_page, mode="view")
Refs = Annotated[list[str], Field(min_length=FEWEST, max_length=MOST)]
_ANSWERS = {200: RunComparison, **problems(404, 410)}


class RunsInQuery(Schema):
    run: Refs


class RunsToCompare(Schema):
    runs: Refs


def _compared(request: HttpRequest, refs: list[str]) -> Json:
    comparison = Comparison(find_runs(refs))
    if len(comparison.runs) < FEWEST:
        raise HttpError(400, "Those are all the same run. Give at least two different ones.")
    return {
        "verdict": comparison.verdict,
        "winner": comparison.winner and comparison.winner.digest,
        "summary": comparison.summary,
        "caveats": comparison.caveats,
        "gap": gap_json(comparison.gap),
        "differences": [{"field": d.field, "values": d.values} for d in comparison.differences],
        "runs": [run_row(request, run) for run in comparison.runs],
    }


@router.get("/compare", response=_ANSWERS)
def compare_runs(request: HttpRequest, query: Query[RunsInQuery]) -> Json:
    """Two to eight runs. Across groups there is no winner, only what differs."""
    return _compared(request, query.run)


@router.post("/compare", response=_ANSWERS)
def compare_posted_runs(request: HttpRequest, body: RunsToCompare) -> Json:
    """The same as GET. It needs no token and changes nothing."""
    return _compared(request, body.runs)


def _case(request: HttpRequest, case: Case) -> Json:
    a, b = (run and run_row(request, run) for run in case.runs)
    assert case.group
    outcome = {"label": case.label, "speedup": case.speedup} | {
        "gap": gap_json(case.gap),
        "verdict": case.verdict or None,
    }
    return {"group": group_brief(request, case.group), "a": a, "b": b, **outcome}


@router.get("/compare/implementations", response={200: ImplementationComparison, **problems(404)})
def compare_implementations(request: HttpRequest, a: str, b: str) -> Json:
    """Two implementations, each by slug or by a revision's digest, over every case they ran."""
    result = head_to_head(a.strip(), b.strip())
    series = [
        {
            "summary": each.summary,
            "advantage": each.advantage,
            "sharedCases": len(each.shared),
            "cases": [_case(request, case) for case in each.cases],
        }
        for each in result.series
    ]
    first, second = map(named, result.sides)
    return {
        "a": first,
        "b": second,
        "series": series,
        "partial": result.partial,
        "caveats": result.caveats,
    }
