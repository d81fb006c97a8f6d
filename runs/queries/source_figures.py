"""The figures that a source publishes beside a result, with what each means."""

from typing import NamedTuple

from runs.policy.units import format_ratio, format_value


class Figure(NamedTuple):
    text: str
    label: str
    meaning: str = ""


_DURATIONS = {
    "latency_ms": ("ms", "latency"),
    "reference_latency_ms": ("ms", "for its reference"),
    "leaderboard_score_s": ("s", "leaderboard score"),
    "mean_ns": ("ns", "mean"),
    "best_ns": ("ns", "best sample"),
}
_SPEEDUPS = {
    "avg_speedup": "Average speedup over the source's own reference. Below 1 is slower.",
    "speedup_factor": "Speedup over the definition's plain reference code, not a tuned kernel.",
}


def source_figures(metrics: dict[str, float]) -> list[Figure]:
    rest, figures = dict(metrics), []
    if "sol_score" in rest:
        meaning = "Not a percentage: 0.5 is the source's baseline and 1 its hardware bound."
        figures.append(Figure(f"SOL {rest.pop('sol_score'):.4f}", "score", meaning))
    for name, meaning in _SPEEDUPS.items():
        if name in rest:
            figures.append(Figure(format_ratio(rest.pop(name)), "its reference", meaning))
    if {"fast_1_count", "fast_1_total"} <= set(rest):
        share = f"{rest.pop('fast_1_count'):g}/{rest.pop('fast_1_total'):g}"
        figures.append(Figure(share, "cases faster", "Cases in which it beat that reference."))
    for name, value in rest.items():
        if name in _DURATIONS:
            unit, label = _DURATIONS[name]
            figures.append(Figure(format_value(value, unit), label))
        else:
            figures.append(Figure(f"{value:,}" if isinstance(value, int) else f"{value:.6g}", name))
    return figures
