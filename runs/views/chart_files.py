"""Any chart of a page as an SVG file that stands alone.

A page's template offers each chart as it draws it, by the tag `chart_caption`. So `?format=svg`
renders the page as ever, with all of its filters, and then answers with one of those charts.
"""

from dataclasses import dataclass, field
from html import unescape
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.loader import render_to_string
from django.utils.encoding import escape_uri_path

from runs.charts.chart import Chart
from runs.charts.sheet import Sheet, capitalised
from runs.policy.names import slugify
from runs.policy.plain_text import one_line
from runs.queries.lookup import NotFound
from runs.queries.urls import absolute_url


class Offer(NamedTuple):
    chart: Chart
    # The template of what is inside its `<svg>`, and the context in which the page drew that.
    drawing: str
    context: dict[Any, Any]
    # Escaped, and with no tags.
    caption: str


@dataclass
class ChartFiles:
    """The charts of one page, by name, in the order in which it draws them."""

    request: HttpRequest
    # The page's, less the filters that it ignored.
    query: QueryDict
    offers: dict[str, Offer] = field(default_factory=dict)

    def add(self, offer: Offer) -> str:
        """Gives the chart's name, with a number if an earlier chart has it too."""
        name = stem = offer.chart.name
        number = 1
        while name in self.offers:
            number += 1
            name = f"{stem}-{number}"
        self.offers[name] = offer
        return name

    def address(self, **more: str) -> str:
        filters = {
            name: values
            for name, values in self.query.lists()
            if any(values) and name not in ("format", "chart")
        }
        text = urlencode(filters | more, doseq=True)
        path = escape_uri_path(self.request.path)
        return f"{path}?{text}" if text else path

    def _chosen(self) -> Offer:
        """By its name, or by its number from 1."""
        if not self.offers:
            raise NotFound("This page draws no chart, so it has no SVG.")
        numbered = {str(number): offer for number, offer in enumerate(self.offers.values(), 1)}
        wanted = self.request.GET.get("chart") or "1"
        offer = self.offers.get(wanted) or numbered.get(wanted)
        if not offer:
            raise NotFound(f"chart: this page has no such chart. It has {', '.join(self.offers)}.")
        return offer

    def response(self) -> HttpResponse:
        chart, drawing, context, caption = self._chosen()
        title = capitalised(chart.title)
        credits = sorted({source.credit for source in chart.sources})
        source = f"Source: {'; '.join([*credits, 'drawn by KernelIndex'])}."
        address = absolute_url(self.request, self.address())
        sheet = Sheet(chart, title, [one_line(unescape(caption)), source, address])
        parts = {"title": title, "source": source, "address": address, "drawing": drawing}
        svg = render_to_string("components/chart.svg", context | parts | {"sheet": sheet})
        # Besides the template's white space, that removes each character that XML forbids.
        response = HttpResponse(one_line(svg), content_type="image/svg+xml; charset=utf-8")
        name = slugify(f"{chart.name} {chart.subject}", 80)
        response["Content-Disposition"] = f'attachment; filename="{name}.svg"'
        response["X-Robots-Tag"] = "noindex"
        return response
