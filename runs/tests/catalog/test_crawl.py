from dataclasses import replace

import pytest
from django.db.models import Count

from runs.models import ComparisonGroup, Operation
from runs.tests.catalog.crawling import crawl

pytestmark = [pytest.mark.django_db, pytest.mark.corpus]


def test_every_kind_of_link_leads_to_a_small_working_page(client, settings):
    # Otherwise writing out long tables would take most of the time.
    settings.LIMITS = replace(settings.LIMITS, api_page_rows=100)
    heaviest = [
        Operation.objects.order_by("-run_count").first(),
        *Operation.objects.annotate(n=Count("groups")).order_by("-n")[:2],
        ComparisonGroup.objects.order_by("-size").first(),
    ]
    result = crawl(client, ["/", *(row.get_absolute_url() for row in heaviest)], per_kind=2)
    assert result.problems == []
    sections = {route.split("/")[0].lstrip("^") for route, *_ in result.kinds}
    assert sections >= {
        *("runs", "groups", "operations", "implementations", "projects", "gpus", "models"),
        *("sources", "records", "records.atom", "search", "methodology", "submit", "api"),
    }
