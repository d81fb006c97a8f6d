"""What link previews and search engines read from a run's page."""

import json

from django import template
from django.utils.safestring import SafeString

from runs.models import Run
from runs.queries.citation import corrections_text, result_text

register = template.Library()
# Inside a script element these could end it, and entities are not read there.
_ESCAPES = {ord(char): f"\\u{ord(char):04x}" for char in "<>&"}


@register.filter
def share_description(run: Run) -> str:
    return (
        f"{corrections_text(run)} {result_text(run)} on {run.hardware_name}, {run.rank_text}. "
        f"Evidence: {run.evidence_word}. Source: {run.source.name}."
    ).strip()


@register.simple_tag
def dataset_json(run: Run, permalink: str, description: str) -> SafeString:
    measured = {"@type": "PropertyValue", "name": run.group.metric_label, "unitText": run.unit}
    dataset = {
        "@context": "https://schema.org",
        "@type": "Dataset",
        "name": run.title,
        "description": description,
        "url": permalink,
        "identifier": run.digest,
        "dateCreated": run.observed_at.date().isoformat(),
        "datePublished": run.published_at.date().isoformat(),
        "provider": {"@type": "Organization", "name": run.source.name},
        "includedInDataCatalog": {"@type": "DataCatalog", "name": "KernelIndex"},
        "variableMeasured": run.value is not None and measured | {"value": run.value},
        "creativeWorkStatus": run.retracted_at and "Retracted",
    }
    stated = {key: value for key, value in dataset.items() if value}
    return SafeString(json.dumps(stated).translate(_ESCAPES))
