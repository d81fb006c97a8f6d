from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from runs.api.problem import problems
from runs.caching import public_page
from runs.queries.comparison import FEWEST, MOST, Comparison, find_runs
from runs.queries.head_to_head import head_to_head
from runs.tables.cases import HeadToHeadFilters, SharedCase
from runs.tables.runs import RunGap, RunRow
from runs.tables.shape import Json, Label, Read, Shape

router = Router(tags=["comparisons"])
router.add_decorator(public_page, mode="view")
Refs = Annotated[list[str], Field(min_length=FEWEST, max_length=MOST)]


class RunsInQuery(Schema):
    run: Refs


class RunsToCompare(Schema):
    runs: Refs


class FieldDifference(Shape):
    field: str
    values: list[Any]
    label: str = Field(description="With `texts`, the same as people are shown it.")
    texts: list[str]


class RunComparison(Shape):
    verdict: Literal["faster", "too_close", "not_comparable"]
    winner: Annotated[str | None, Read("winner.digest")]
    subject: str = Field(description="The operations and GPUs that the runs measured.")
    summary: str
    gap: RunGap | None
    caveats: list[str]
    differences: list[FieldDifference]
    runs: list[RunRow]


def _compared(refs: list[str]) -> Comparison:
    comparison = Comparison(find_runs(refs))
    if len(comparison.runs) < FEWEST:
        raise HttpError(400, "Those are all the same run. Give at least two different ones.")
    return comparison


@router.get("/compare", response={200: RunComparison, **problems(404, 410)})
def compare_runs(request: HttpRequest, query: Query[RunsInQuery]) -> Comparison:
    """Two to eight runs. Across groups there is no winner, only what differs."""
    return _compared(query.run)


@router.post("/compare", response={200: RunComparison, **problems(404, 410)})
def compare_posted_runs(request: HttpRequest, body: RunsToCompare) -> Comparison:
    """The same as GET. It needs no token and changes nothing."""
    return _compared(body.runs)


class CaseSeries(Shape):
    """One protocol, environment and metric. `advantage` is above 1 if `a` is the better."""

    summary: str
    advantage: float | None
    sharedCases: int
    cases: list[SharedCase]


class ImplementationComparison(Shape):
    a: Label
    b: Label
    series: list[CaseSeries]
    partial: bool
    caveats: list[str]


@router.get("/compare/implementations", response={200: ImplementationComparison, **problems(404)})
def compare_implementations(request: HttpRequest, filters: Query[HeadToHeadFilters]) -> Json:
    """Two implementations, `a` and `b`, over every case that they ran."""
    if not (filters.a and filters.b):
        raise HttpError(400, "Name two implementations, as a and b.")
    result = head_to_head(filters.a, filters.b)
    setups = [result.chosen(filters.series)] if filters.series else result.setups
    return {
        "a": result.sides[0],
        "b": result.sides[1],
        "series": [
            {
                "summary": setup.summary,
                "advantage": setup.advantage,
                "sharedCases": len(setup.shared),
                "cases": filters.table(result, setup).rows,
            }
            for setup in setups
        ],
        "partial": result.partial,
        "caveats": result.caveats,
    }
