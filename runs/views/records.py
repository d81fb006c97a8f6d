from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import Record
from runs.policy.noise import comparatives, format_gap
from runs.policy.plain_text import one_line
from runs.policy.units import format_value
from runs.queries import directory
from runs.queries.records import latest_records
from runs.queries.urls import absolute_url
from runs.tables.groups import RecordFilters
from runs.views.files import table_file, wants_file
from runs.views.rendering import render_page, table_page

FEED_ENTRIES = 50


def _refs(subjects: dict[str, Any]) -> dict[str, str]:
    return {name: row.hex if name == "group" else row.slug for name, row in subjects.items()}


def _address(name: str, subjects: dict[str, Any]) -> str:
    return reverse(name, query=_refs(subjects))


@require_safe
@public_page
def record_list(request: HttpRequest) -> HttpResponse:
    filters = RecordFilters.read(request.GET)
    table, subjects = filters.table(), filters.subjects
    if wants_file(request):
        return table_file(request, table)
    context = {
        "page": table_page(request, table),
        "filters": _refs(subjects),
        "ticked": [
            (name, ref, subjects[name])
            for name, ref in _refs(subjects).items()
            if name not in ("hardware", "source")
        ],
        "feed": _address("record-feed", subjects),
        "hardware": directory.listed_hardware(),
        "sources": directory.sources_of_kernel_runs().filter(run_count__gt=0)[:100],
    }
    return render_page(request, "runs/record_list.html", context, partials=["results"], table=table)


def _summary(record: Record) -> str:
    run, previous = record.run, record.previous
    assert run.value is not None
    assert previous.value is not None
    workload = f" Workload: {record.group.workload}." if record.group.workload else ""
    return (
        f"{format_value(run.value, run.unit)}, {format_gap(record.ratio)}"
        f" {comparatives(run.unit)[0]} than {previous.implementation_name}"
        f" at {format_value(previous.value, run.unit)}.{workload} Evidence: {run.evidence_word}."
    )


@require_safe
@public_page
def record_feed(request: HttpRequest) -> HttpResponse:
    subjects = RecordFilters.read(request.GET).subjects
    named = ", ".join(f"{name} {row}" for name, row in subjects.items())
    feed = Atom1Feed(
        title=one_line(f"KernelIndex records{': ' if named else ''}{named}"),
        link=absolute_url(request, _address("records", subjects)),
        feed_url=absolute_url(request, _address("record-feed", subjects)),
        description="",
        author_name="KernelIndex",
    )
    for record in latest_records(FEED_ENTRIES, **subjects):
        feed.add_item(
            title=one_line(record.run.title),
            link=absolute_url(request, record.run.get_absolute_url()),
            # Readers take a summary as HTML.
            description=escape(one_line(_summary(record))),
            unique_id=f"urn:kernelindex:record:{record.run.hex}",
            pubdate=record.at,
            updateddate=max(record.at, record.run.published_at),
        )
    return HttpResponse(feed.writeString("utf-8"), content_type=feed.content_type)
