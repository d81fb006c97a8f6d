"""The table of serving results: each group's configurations, ranked as the reader asked."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import AfterValidator, Field
from pydantic_core import PydanticCustomError

from runs.policy.serving import METRICS, Axis, Ceiling
from runs.serving.queries import holdings
from runs.serving.queries.boards import Board, Placing, Wishes
from runs.tables.column import Column, page_of_row, through
from runs.tables.shape import Number, Text, shape_of
from runs.tables.table import Filters, Table

Statistic = Literal["p99", "p95", "p90", "median", "mean"]
STATISTICS = get_args(Statistic)
Milliseconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Name = Annotated[str, Field(max_length=300, description="A name or its slug.")]


class _Result(NamedTuple):
    board: Board
    placing: Placing
    caveats: str


OF_RUN = [
    Column("model", str, "group.model.name"),
    Column("workload", str, "group.workload.name"),
    Column("system", str, "hardware_name"),
    Column("harness", str, "harness_name"),
    Column("quality_policy", str, lambda run: run.spec["qualityPolicy"]),
]
RESULT = [
    *through("placing.run", OF_RUN),
    Column("rank", int | None, "placing.rank"),
    Column("configuration", str, "placing.run.configuration.name"),
    Column("stack", str, "placing.run.configuration.stack.name"),
    Column("metric", Text, "board.axis.metric"),
    Column("statistic", Text, "board.axis.statistic"),
    Column("value", Number | None, "placing.value", description="The median of its repeats."),
    Column("unit", Text, "board.axis.unit"),
    Column("source", str, "placing.run.source.name"),
    Column("external_id", Text, "placing.run.external_id"),
    Column("url", str, page_of_row("placing.run")),
    Column("group_url", str, page_of_row("board.group")),
    Column("repeats", int, lambda row: len(row.placing.spread)),
    # Each run and group has caveats of its own, so every format has them in a column.
    Column("caveats", Text),
]
ServingResult: Any = shape_of("ServingResult", RESULT)


def _check_metric(name: str) -> str:
    """It may end in a statistic, as `ttft_ms.median` does."""
    if not re.fullmatch(rf"({'|'.join(METRICS)})(\.\w+)?", name):
        raise PydanticCustomError("metric", "must be one of {names}", {"names": ", ".join(METRICS)})
    return name


class WishFilters(Filters):
    metric: Annotated[str, AfterValidator(_check_metric)] = Field(
        default="", description="What to rank by. Default: the first measurement."
    )
    statistic: Statistic = Field(default="p99", description="What the ceilings apply to.")
    ttft: Milliseconds | None = Field(
        default=None, description="A ceiling on the time to first token."
    )
    tpot: Milliseconds | None = Field(
        default=None, description="A ceiling on the time per output token."
    )

    @property
    def wishes(self) -> Wishes:
        ceilings = [
            Ceiling(Axis(metric, self.statistic, "ms"), most)
            for metric, most in (("ttft_ms", self.ttft), ("tpot_ms", self.tpot))
            if most is not None
        ]
        return Wishes(self.metric, ceilings)

    def table(self, boards: Iterable[Board], caveats: Sequence[str] = ()) -> Table:
        rows = []
        for board in boards:
            shared = [*board.caveats, *caveats]
            for placing in board.rows:
                rows.append(_Result(board, placing, " ".join([*shared, *placing.repeats.caveats])))
        return Table("serving results", RESULT, rows, filters=self)


class HoldingFilters(Filters):
    model: Name = ""
    scenario: Name = ""
    accelerator: Name = ""

    @property
    def names(self) -> dict[str, str]:
        return {"model": self.model, "scenario": self.scenario, "accelerator": self.accelerator}

    def narrowed(self, held: list[holdings.Holding]) -> list[holdings.Holding]:
        return holdings.narrowed(held, **self.names)


class ServingFilters(WishFilters, HoldingFilters):
    """Those of the list of all groups."""
