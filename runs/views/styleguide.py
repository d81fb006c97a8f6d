from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse

from runs.charts.plots import Axis, Break, Dot, Guide, Trace, plot
from runs.views.rendering import render_page

_SIZES = (16, 64, 256, 1024, 4096)


def styleguide(request: HttpRequest) -> HttpResponse:
    """The components that pages are built from, with made-up figures."""
    if not settings.DEBUG:
        raise Http404
    lines = plot(
        "Latency against rows",
        Axis("rows", kind="size"),
        Axis("median latency", "ns"),
        [
            Trace(name, [Dot(rows, launch + rows * cost) for rows in _SIZES])
            for name, launch, cost in (("fused", 3000, 9), ("two passes", 5200, 17))
        ],
        guides=[Guide("memory limit", [(rows, 1500 + rows * 6) for rows in _SIZES])],
    )
    times = [4100, 4130, 4080, 4110, 4090, 5200, 5230, 5190]
    steps = plot(
        "Latency over commits",
        Axis("commit", labels={0: "1a2b3c4", 5: "5d6e7f8"}),
        Axis("median latency", "ns"),
        [Trace("", [Dot(n, time) for n, time in enumerate(times)])],
        bands=[[(0, 4020, 4180), (4, 4020, 4180)], [(5, 5100, 5300), (7, 5100, 5300)]],
        breaks=[Break(4.5, "27% slower", "bad")],
    )
    return render_page(request, "styleguide.html", {"lines": lines, "steps": steps, "times": times})
