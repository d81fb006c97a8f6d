from typing import Any

from django import template
from django.http import HttpRequest

from runs import forms
from runs.admin.base import PUBLISH
from runs.admin.queues import queues_for
from runs.models.starter import holds_only_starter_data
from runs.sync.feeds import FEEDS, PUBLIC_CATALOG

register = template.Library()


@register.filter
def naming_fields(message: str) -> str:
    return forms.naming_fields(message, forms.fact_label)


@register.inclusion_tag("admin/curation/home.html", takes_context=True)
def curation_home(context: template.Context) -> dict[str, Any]:
    request: HttpRequest = context["request"]
    can_publish = request.user.has_perm(PUBLISH)
    return {
        "queues": list(queues_for(request)),
        "can_publish": can_publish,
        "feeds": FEEDS,
        "offered_feed": can_publish and holds_only_starter_data() and PUBLIC_CATALOG,
    }
