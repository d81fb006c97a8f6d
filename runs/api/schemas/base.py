from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

Instant = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Number = int | float
Spec = dict[str, Any]


class Shape(BaseModel):
    """Checks plain dicts natively. Ninja's Schema resolves every field in Python, far slower."""

    model_config = ConfigDict(defer_build=True)


class Paged(Shape):
    nextCursor: str | None = Field(description="Pass it as `cursor`. Null on the last page.")


class Label(Shape):
    slug: str
    name: str
