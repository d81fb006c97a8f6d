from pydantic import Field

from runs.api.schemas.base import Label, Shape
from runs.api.schemas.floors import TimeFloor
from runs.api.schemas.groups import GroupBrief
from runs.api.schemas.runs import RunRow


class ModelKernel(RunRow):
    license: str | None
    codeUrl: str | None
    floor: TimeFloor | None


class NearestCase(Shape):
    operation: Label
    tokens: int | None = Field(description="Null for a suite, or where the axes do not say.")
    group: GroupBrief
    fastest: ModelKernel
    fastestUsable: ModelKernel | None = Field(description="Public code, permissive licence.")


class ModelGap(Shape):
    operation: Label
    alsoMeasured: list[NearestCase] = Field(description="Other definitions of the same name.")
    otherHardware: list[Label]


class ModelPick(NearestCase, ModelGap):
    pass


class ModelKernels(Shape):
    hardware: Label | None
    tokens: int
    hardwareChoices: list[Label]
    kernels: list[ModelPick]
    unmeasured: list[ModelGap]
    partial: bool = Field(description="Whether the model has more operations than are listed.")
