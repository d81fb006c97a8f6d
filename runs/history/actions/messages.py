"""What a webhook is sent about an event: its figures, and a text for each chat service."""

import re
from typing import Any

from django.conf import settings
from django.utils.text import Truncator

from runs.history.events import Event
from runs.models import Step

MOST_SENT = 100
# Discord refuses a message of over 2,000 characters.
_LONGEST_TEXT, _LONGEST_LINE = 1900, 400
# Slack reads angle brackets as mentions and links.
_SLACK_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_DISCORD_MARKUP = re.compile(r"[\\*_~`|\[\]<>#]")


def message_about(event: Event) -> dict[str, Any]:
    site = settings.SITE_URL.rstrip("/")
    url, first = site + event.comparison_url, event.steps[0]
    lines = [
        Truncator(" ".join(line.split())).chars(_LONGEST_LINE)
        for line in (event.headline, *event.lines)
    ]
    return {
        "event": _kind(event),
        "project": first.series.project.slug,
        "branch": event.commit.branch,
        "commit": event.commit.sha,
        "url": url,
        "text": _text([line.translate(_SLACK_MARKUP) for line in lines], url),
        "mrkdwn": False,
        "content": _text([_DISCORD_MARKUP.sub(r"\\\g<0>", line) for line in lines], url),
        "allowed_mentions": {"parse": []},
        "movedTogether": bool(event.together),
        "total": len(event.steps),
        "regressions": [_regression(step, site) for step in event.steps[:MOST_SENT]],
    }


def _kind(event: Event) -> str:
    if event.is_drift:
        return "drift"
    return "regression_confirmed" if event.is_confirmed else "regression"


def _text(lines: list[str], url: str) -> str:
    """As many of the lines as fit, and always the link."""
    kept = [*lines]
    while kept and len("\n".join([*kept, url]).encode("utf-16-le")) > 2 * _LONGEST_TEXT:
        kept.pop()
    if len(kept) < len(lines):
        kept.append("There is more:")
    return "\n".join([*kept, url])


def _regression(step: Step, site: str) -> dict[str, Any]:
    return {
        "operation": step.series.operation_name,
        "implementation": step.series.implementation,
        "workload": step.series.workload.summary,
        "hardware": step.device,
        "previousCommit": step.previous.sha,
        "commit": step.commit.sha,
        "before": step.before,
        "after": step.after,
        "unit": step.unit,
        "url": site + step.series.get_absolute_url(),
    }
