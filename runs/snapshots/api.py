from datetime import date
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Router

from runs.api.problem import problems
from runs.caching import public_page
from runs.models import Snapshot
from runs.queries.citation import corrections_text
from runs.queries.urls import absolute_url
from runs.snapshots import queries
from runs.tables.shape import Json, Read, Shape

router = Router(tags=["snapshots"])
router.add_decorator(public_page, mode="view")


class FrozenColumn(Shape):
    name: str
    heading: str
    kind: str


class LaterCorrection(Shape):
    run: Annotated[str, Read("digest")]
    states: Annotated[list[str], Read(lambda run: [state.name for state in run.states])]
    notice: Annotated[str, Read(corrections_text)]


class FrozenRow(Shape):
    digest: str = Field(description="Empty if the whole table is withdrawn.")
    withdrawn: Annotated[bool, Read(lambda row: not row.cells)] = Field(
        description="If so, `cells` and `runs` are empty."
    )
    cells: dict[str, Any]
    runs: list[str]
    corrections: Annotated[list[LaterCorrection], Read("corrected")] = Field(
        description="Of its runs, as they stand today."
    )


class SnapshotDetail(Shape):
    digest: str
    url: str
    date: date
    withdrawn: bool = Field(
        description="If so, no row is left, and neither are its title, columns and `canonical`."
    )
    title: str
    subject: str
    rules: list[str]
    caveats: list[str] = Field(description="Show these wherever its figures go.")
    credits: list[str]
    columns: list[FrozenColumn]
    rows: list[FrozenRow]
    canonical: str = Field(description="The text whose SHA-256 is `digest`.")
    bibtex: str
    latex: str


def snapshot_json(request: HttpRequest, snapshot: Snapshot) -> Json:
    frozen, url = queries.as_of_today(snapshot), absolute_url(request, snapshot.get_absolute_url())
    return frozen.about | {
        "digest": snapshot.digest,
        "url": url,
        "rows": frozen.rows,
        "withdrawn": not frozen.canonical,
        "caveats": frozen.caveats,
        "canonical": frozen.canonical,
        "bibtex": queries.bibtex(snapshot, frozen, url),
        "latex": queries.latex(snapshot, frozen),
    }


@router.get("/snapshots/{ref}", response={200: SnapshotDetail, **problems(404)})
def get_snapshot(request: HttpRequest, ref: str) -> Json:
    """A frozen table, by its digest or 8 or more of its digits."""
    return snapshot_json(request, queries.find_snapshot(ref))
