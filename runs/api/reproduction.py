"""What `fetch` and `reproduce` ask for."""

from typing import Annotated

from django.http import HttpRequest
from ninja import Router

from runs.api.problem import problems
from runs.caching import public_page
from runs.queries.dossier import Dossier
from runs.queries.lookup import find_operation, find_run
from runs.queries.reproduction import Problem, Reproduction
from runs.queries.urls import site_url
from runs.tables.shape import Read, Shape, Spec, Text

router = Router(tags=["reproducing"])
router.add_decorator(public_page, mode="view")


class LabelledLink(Shape):
    label: str
    url: str


class OperationProblem(Shape):
    name: Annotated[str, Read("operation.name")]
    slug: Annotated[str, Read("operation.slug")]
    digest: Annotated[str, Read("operation.digest")]
    spec: Annotated[Spec, Read("operation.spec")]
    text: str | None
    license: Text
    definitionUrl: str | None
    workloadsUrl: str | None
    cases: list[Spec]
    missing: list[str]
    links: list[LabelledLink]


class RunReproduction(Shape):
    problem: OperationProblem | None
    code: str | None
    license: Text
    solutionUrl: str | None
    command: str | None
    missing: list[str]
    links: list[LabelledLink]


@router.get("/operations/{ref}/problem", response=OperationProblem)
def get_problem(request: HttpRequest, ref: str) -> Problem:
    """An operation's problem and its first 200 cases, by slug or digest."""
    return Problem(find_operation(ref))


@router.get("/runs/{ref}/reproduction", response={200: RunReproduction, **problems(410)})
def get_reproduction(request: HttpRequest, ref: str) -> Reproduction:
    """A run's problem and code with the command that reproduces it, or what is missing."""
    return Reproduction(Dossier(find_run(ref)), site_url(request))
