"""Tells a project's webhook of its regressions. The worker sends, and tries again."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from runs.compat import task
from runs.models import Commit, Step, Tracking
from runs.models.history import NEWEST_COMMITS
from runs.sync.posting import NotDelivered, post_json

RETRY_MINUTES = (1, 5, 30, 120)
MOST_TOLD, MOST_SENT = 10, 100
# Results for commits older than these fill in the past, which is no news.
_NEWS_COMMITS = 5
_CHAT_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


@contextmanager
def announcing(commit: Commit) -> Iterator[None]:
    """Queues a message for the regressions that appear meanwhile, and for those confirmed."""
    wanted = Tracking.objects.filter(project=commit.project_id, default_branch=commit.branch)
    if not (tracking := wanted.with_webhook().first()):
        yield
        return
    newest = Commit.objects.filter(project=commit.project_id, branch=commit.branch)
    ids = list(newest.order_by(*NEWEST_COMMITS).values_list("id", flat=True)[:_NEWS_COMMITS])
    regressions = Step.objects.regressions_at(ids)
    told = set(regressions.values_list("id", "lasting"))
    yield
    news = defaultdict(list)
    for step in regressions:
        if (step.id, step.lasting) not in told:
            news[step.commit_id, step.lasting].append(step)
    for steps in news.values():
        send_webhook.enqueue(tracking.id, _message(steps, tracking))


def _message(steps: list[Step], tracking: Tracking) -> dict[str, Any]:
    first, project = steps[0], tracking.project
    path = first.comparison_url
    site = settings.SITE_URL.rstrip("/")
    lines = [first.headline(len(steps)), *(step.sentence for step in steps[:MOST_TOLD])]
    return {
        "event": "regression_confirmed" if first.lasting else "regression",
        "project": project.slug,
        "branch": first.commit.branch,
        "commit": first.commit.sha,
        "url": site + path,
        # What chat services show. They read angle brackets as mentions and links.
        "text": "\n".join([*lines, site + path]).translate(_CHAT_MARKUP),
        "total": len(steps),
        "regressions": [
            {
                "operation": step.series.operation_name,
                "implementation": step.series.implementation,
                "workload": step.series.workload.summary,
                "previousCommit": step.previous.sha,
                "before": step.before,
                "after": step.after,
                "unit": step.series.unit,
                "url": site + step.series.get_absolute_url(),
            }
            for step in steps[:MOST_SENT]
        ],
    }


@task()
def send_webhook(tracking_id: int, message: dict[str, Any], tried: int = 0) -> None:
    """To the address that is set now. Maintainers see the outcome beside it."""
    DBTaskResult.objects.filter(task_path=send_webhook.module_path).finished().delete()
    tracking = Tracking.objects.with_webhook().filter(id=tracking_id)
    if not (url := tracking.values_list("webhook_url", flat=True).first()):
        return
    now, outcome = timezone.now(), "was delivered"
    try:
        post_json(url, message)
    except NotDelivered as failure:
        outcome = f"was not delivered: the address {failure}"
        if failure.may_pass and tried < len(RETRY_MINUTES):
            later = now + timedelta(minutes=RETRY_MINUTES[tried])
            send_webhook.using(run_after=later).enqueue(tracking_id, message, tried + 1)
            outcome += f". It will be tried again at {later:%H:%M} UTC"
    about = f"{now:%Y-%m-%d %H:%M} UTC: the message about {message['commit'][:7]}"
    tracking.update(webhook_outcome=f"{about} {outcome}.")
