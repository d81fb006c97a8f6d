from typing import Annotated

from pydantic import Field

from runs.tables.column import page_of_row
from runs.tables.shape import Number, Read, Shape


class SameWork(Shape):
    """The best listed run of another group."""

    run: Annotated[str, Read("run.digest")]
    value: Annotated[Number, Read("run.value")]
    unit: Annotated[str, Read("run.unit")]
    differs: list[str] = Field(description="Each part that differs, with what that run had.")
    implementation: Annotated[str, Read("run.implementation_name")]
    selfPublished: Annotated[bool, Read("run.self_published")]
    url: Annotated[str, Read(page_of_row("run"))]
