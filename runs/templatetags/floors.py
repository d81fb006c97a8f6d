"""For floors, and the pages of GPUs."""

from django import template

from runs.models import Operation
from runs.policy.floors import format_flops
from runs.policy.model_names import model_name
from runs.queries.directory import MODEL_TAG
from runs.views.roofline import rooflines

register = template.Library()
register.filter("flops", format_flops)
register.filter("rooflines", rooflines)


@register.filter
def used_by(operation: Operation) -> list[str]:
    """The names of its models. Its tags are prefetched."""
    tags = sorted(row.tag for row in operation.tags.all() if row.tag.startswith(MODEL_TAG))
    return [model_name(tag.removeprefix(MODEL_TAG)) for tag in tags]
