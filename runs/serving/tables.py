"""The table of serving results: each group's configurations, ranked as the reader asked."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import AfterValidator, Field
from pydantic_core import PydanticCustomError

from runs.policy.caveats import EACH_GROUP_APART
from runs.policy.serving import METRICS, Axis, Ceiling, Latency
from runs.serving.queries import holdings, weighing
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
    ttft: Latency | None
    tpot: Latency | None
    caveats: str

    @property
    def latencies(self) -> list[tuple[str, Latency | None]]:
        return [("first token", self.ttft), ("per token", self.tpot)]


def _latency_columns(name: str, words: str) -> list[Column]:
    basis = "Its statistic, and whether it was `measured` or is the workload's `limit`."
    return [
        Column(f"{name}_ms", Number | None, f"{name}.value", description=f"The {words}."),
        Column(f"{name}_basis", Text, f"{name}.basis", description=basis),
    ]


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
    Column("group", str, "placing.run.group_name"),
    Column("group_size", int, "board.size", description="How many configurations are ranked."),
    Column("accelerator_count", int | None, "board.group.accelerator_count"),
    *_latency_columns("ttft", "time to first token"),
    *_latency_columns("tpot", "time per output token"),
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
        default="",
        description="What to rank by. Default: the benchmark's main metric, such as its output "
        "throughput.",
    )
    statistic: Statistic = Field(
        default="p99", description="Which statistic of a latency `ttft` and `tpot` are about."
    )
    ttft: Milliseconds | None = Field(
        default=None, description="The longest time to first token to accept, in ms."
    )
    tpot: Milliseconds | None = Field(
        default=None, description="The longest time per output token to accept, in ms."
    )

    def _latency(self, metric: str) -> Axis:
        return Axis(metric, self.statistic, "ms")

    @property
    def wishes(self) -> Wishes:
        ceilings = [
            Ceiling(self._latency(metric), most)
            for metric, most in (("ttft_ms", self.ttft), ("tpot_ms", self.tpot))
            if most is not None
        ]
        return Wishes(self.metric, ceilings)

    def _result(self, board: Board, placing: Placing, caveats: Sequence[str]) -> _Result:
        repeats = placing.repeats
        ttft, tpot = (repeats.latency(self._latency(name)) for name in ("ttft_ms", "tpot_ms"))
        return _Result(board, placing, ttft, tpot, " ".join([*caveats, *repeats.caveats]))

    def table(self, boards: Iterable[Board], caveats: Sequence[str] = ()) -> Table:
        rows = []
        for board in boards:
            shared = [*board.caveats, *caveats]
            rows += [self._result(board, placing, shared) for placing in board.rows]
        return Table("serving results", RESULT, rows, filters=self)


class HoldingFilters(Filters):
    model: Name = ""
    scenario: Name = ""
    accelerator: Name = ""
    accelerator_count: int | None = Field(
        default=None, ge=1, description="How many accelerators the system has, in all its nodes."
    )

    @property
    def narrowing(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in HoldingFilters.model_fields}

    def narrowed(self, held: list[holdings.Holding]) -> list[holdings.Holding]:
        return holdings.narrowed(held, **self.narrowing)


class ServingFilters(WishFilters, HoldingFilters):
    """Those of the list of all groups."""

    leaders: bool = Field(
        default=False, description="Only each group's leader, as the page shows them."
    )

    def weigh(self, matching: list[holdings.Holding]) -> weighing.Weighed:
        weigh = weighing.weigh_leaders if self.leaders else weighing.weigh
        return weigh(weighing.groups_of(matching), self.wishes)

    def table(self, boards: Iterable[Board], caveats: Sequence[str] = ()) -> Table:
        if not self.leaders:
            return super().table(boards, caveats)
        rows = [
            self._result(board, board.leader, [EACH_GROUP_APART, *board.caveats, *caveats])
            for board in boards
        ]
        return Table("serving leaders", RESULT, rows, filters=self)
