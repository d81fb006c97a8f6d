"""The leaders of one model's groups, by accelerator."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from runs.charts import plots
from runs.charts.plots import Axis, Dot, Plot, Trace
from runs.policy.serving_words import gpu_of, plain_model, scenario_text
from runs.serving.queries.boards import Board
from runs.serving.views.charts import figure_axis, plotted

# The share of a column's width over which its accelerators stand side by side.
_COLUMN_WIDTH = 0.5


def _device_name(board: Board) -> str:
    device = gpu_of(board.group.accelerator)
    return device.product if device else "mixed accelerators"


def _by_device(boards: Sequence[Board]) -> dict[str, list[Board]]:
    """The best have a shape of their own, and the rest share the last."""
    names = list(dict.fromkeys(map(_device_name, boards)))
    if len(names) > len(plots.SHAPES):
        names = names[: len(plots.SHAPES) - 1]
    found = defaultdict(list)
    for board in boards:
        name = _device_name(board)
        found[name if name in names else "other accelerators"].append(board)
    return {name: found[name] for name in (*names, "other accelerators") if name in found}


def _scenario(board: Board) -> str:
    return scenario_text(board.sample.scenario)


def _harness(board: Board) -> str:
    return board.sample.harness_name


def _dot(board: Board, at: float) -> Dot:
    axis, leader = board.axis, board.leader
    assert axis
    assert leader.value is not None
    label = f"{leader.run.group_name}: {leader.run.configuration}, {axis.text(leader.value)}"
    return Dot(at, plotted(axis, leader.value), leader.run.get_absolute_url(), label)


def _by_count(boards: Sequence[Board]) -> tuple[Axis, list[Trace]]:
    counted = [board for board in boards if board.group.accelerator_count]
    traces = [
        Trace(name, [_dot(board, board.group.accelerator_count or 0) for board in own], ())
        for name, own in _by_device(counted).items()
    ]
    return Axis("Number of accelerators", kind="size"), traces


def _in_columns(
    boards: Sequence[Board], title: str, column_of: Callable[[Board], str]
) -> tuple[Axis, list[Trace]]:
    columns = sorted(set(map(column_of, boards)))
    devices = _by_device(boards)
    traces = []
    for number, (name, own) in enumerate(devices.items()):
        shift = ((number + 0.5) / len(devices) - 0.5) * _COLUMN_WIDTH
        dots = [_dot(board, columns.index(column_of(board)) + shift) for board in own]
        traces.append(Trace(name, dots, ()))
    return Axis(title, labels=dict(enumerate(columns))), traces


def _subject(boards: Sequence[Board]) -> str:
    """What a reader of the chart's file could not otherwise know."""
    counts = {board.group.accelerator_count for board in boards}
    facts = sorted(set(map(_harness, boards)))
    scenarios = set(map(_scenario, boards))
    if len(scenarios) == 1:
        facts += filter(None, scenarios)
    if len(counts) == 1 and None not in counts:
        facts.append(f"accelerators in each system: {counts.pop()}")
    facts += map(str, boards[0].wishes.ceilings)
    if any(board.rests_on_limits for board in boards):
        facts.append("by the workload’s limit where not measured")
    return ", ".join(facts)


def leaders_plot(boards: Sequence[Board]) -> Plot | None:
    """Of groups with one measure, best first. Across it runs what most sets them apart."""
    ranked = [board for board in boards if board.leader.rank]
    if len(ranked) < 2:
        return None
    if len({board.group.accelerator_count for board in ranked} - {None}) > 1:
        across, traces = _by_count(ranked)
    elif len(set(map(_scenario, ranked))) > 1:
        across, traces = _in_columns(ranked, "Scenario", _scenario)
    else:
        across, traces = _in_columns(ranked, "Benchmark", _harness)
    axis, model = ranked[0].axis, plain_model(ranked[0].group.model.name)
    assert axis
    # Systems of one size are within a few times of each other, which a log scale would hide.
    up = figure_axis(axis, log=None if across.kind == "size" else False)
    return plots.plot(
        f"{model}: each group’s best {axis.label}",
        across,
        up,
        traces,
        subject=_subject(ranked),
        sources={board.leader.run.source for board in ranked},
    )
