"""For charts, and small pictures beside a figure. Built in, so templates need not load them."""

from collections.abc import Sequence

from django import template

from runs.charts.chart import Chart
from runs.charts.scales import Scale
from runs.charts.sheet import Box
from runs.templatetags.figures import common, inline
from runs.views.chart_files import Offer

register = template.Library()


def _share(value: float, most: float) -> str:
    """In steps of half a percent, and never too short to see."""
    percent = Scale(0, most, margin=0).percent(value)
    return f"{max(round(percent * 2) / 2, 0.5):g}%"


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
    x = Scale(0, len(values) - 1, margin=0)
    y = Scale(middle - span / 2, middle + span / 2, upward=True, margin=5)
    points = (f"{x.percent(n):.0f},{y.percent(value):.0f}" for n, value in enumerate(values))
    return inline("sparkline", points=" ".join(points), tone=tone)


@register.simple_block_tag(takes_context=True)
def chart_caption(
    context: template.Context, content: str, chart: Chart, drawing: str, page: str = ""
) -> str:
    """A chart's caption, with the link to its file. `drawing` is the template inside its `<svg>`.

    `page` is for a chart that may be drawn in the answer to a form, whose address has no file.
    """
    files = context["chart_files"]
    name = files.add(Offer(chart, drawing, context.flatten(), content))
    url = f"{page}?format=svg&chart={name}" if page else files.address(format="svg", chart=name)
    return inline("chart-caption", text=content, url=url, title=chart.title)


@register.filter
def in_pixels(points: str, box: Box) -> str:
    """From percentages. Editors would stretch a line's thickness along with its points."""
    pairs = (map(float, point.split(",")) for point in points.split())
    return " ".join(f"{x * box.width / 100:.1f},{y * box.height / 100:.1f}" for x, y in pairs)


@register.filter
def shortened(name: str, most: int) -> str:
    """Cut in the middle, since names that are alike tend to differ at their ends."""
    if len(name) <= most:
        return name
    head, tail = most // 2, most // 2 - 1
    return f"{name[:head]}…{name[-tail:]}"
