"""Small pictures that stand beside a figure. Built in, so templates need not load them."""

from collections.abc import Sequence

from django import template

from runs.templatetags.figures import common, inline

register = template.Library()


def _share(value: float, most: float) -> str:
    """In steps of half a percent, and never too short to see."""
    return f"{max(round(min(value / most, 1) * 200), 1) / 2:g}%"


@register.simple_tag
def bar(value: float | None, most: float | None, mark: float | None = None, tone: str = "") -> str:
    """From zero, where `most` fills the width. `mark` is a limit or a baseline."""
    if not value or not most or min(value, most) < 0:
        return ""
    at = _share(mark, most) if mark and mark <= most else ""
    return common("bar", width=_share(value, most), mark=at, tone=tone)


@register.simple_tag
def sparkline(values: Sequence[float], tone: str = "") -> str:
    """Its height is at least a fifth of the largest value, so that noise looks like noise."""
    if len(values) < 2:
        return ""
    low, high = min(values), max(values)
    middle, span = (low + high) / 2, max(high - low, abs(high) / 5) or 1
    points = (
        f"{100 * n / (len(values) - 1):.0f},{50 - 90 * (value - middle) / span:.0f}"
        for n, value in enumerate(values)
    )
    return inline("sparkline", points=" ".join(points), tone=tone)


@register.filter
def shortened(name: str, most: int) -> str:
    """Cut in the middle, since names that are alike tend to differ at their ends."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"
