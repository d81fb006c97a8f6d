"""Tells a project's webhook of its regressions. The worker sends, and tries again."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from math import log2
from typing import Any

from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from runs.compat import task
from runs.history.actions.messages import message_about
from runs.history.events import Event, events_of, newest_commit_ids
from runs.models import Commit, Step, Tracking
from runs.policy.steps import LEAST_DRIFT
from runs.sync.posting import NotDelivered, post_json

RETRY_MINUTES = (1, 5, 30, 120)
# Results for commits older than these fill in the past, which is no news.
_NEWS_COMMITS = 5
# A thing that was news: a regression as first seen or as confirmed, or a drift of some size.
Stage = tuple[object, ...]


@contextmanager
def announcing(commit: Commit) -> Iterator[None]:
    """Queues a message for the regressions that appear meanwhile, and for those confirmed."""
    wanted = Tracking.objects.filter(project=commit.project_id, default_branch=commit.branch)
    tracking = wanted.with_webhook().first()
    if not tracking:
        yield
        return
    ids = newest_commit_ids(commit.project, commit.branch, _NEWS_COMMITS)
    regressions = Step.objects.regressions().filter(commit__among=ids).with_context()
    told: set[Stage] = set()
    for event in events_of(regressions.all()):
        told.update(stage for step in event.steps for stage in _stages(step))
        told.update(_joint_stages(event))
    yield
    for event in reversed(events_of(regressions.open())):
        for news in _news_in(event, told):
            send_webhook.enqueue(tracking.id, message_about(news))


def _news_in(event: Event, told: set[Stage]) -> list[Event]:
    """What moved together is told whole and once, though each job brings only its share."""
    if not told.issuperset(_joint_stages(event)):
        return [event]
    steps = [step for step in event.alone if _stages(step)[-1] not in told]
    if event.is_drift:
        return [event] if steps else []
    by_state = ([step for step in steps if step.lasting == lasting] for lasting in (True, False))
    return [Event(alike) for alike in by_state if alike]


def _joint_stages(event: Event) -> list[Stage]:
    return [
        (event.key, each.device, any(step.lasting for step in each.members))
        for each in event.together
    ]


def _stages(step: Step) -> list[Stage]:
    """What has been news about it, the latest last."""
    if step.is_drift:
        # Once for all of a kernel's cases, and again each time that it doubles.
        doublings = max(int(log2(step.percent / LEAST_DRIFT)), 0)
        return [(step.kernel_on_device, times) for times in range(doublings + 1)]
    seen = (step.series_id, step.commit_id)
    return [seen, (*seen, "confirmed")] if step.lasting else [seen]


@task()
def send_webhook(tracking_id: int, message: dict[str, Any], tried: int = 0) -> None:
    """To the address that is set now. Maintainers see the outcome beside it."""
    DBTaskResult.objects.filter(task_path=send_webhook.module_path).finished().delete()
    tracking = Tracking.objects.with_webhook().filter(id=tracking_id)
    url = tracking.values_list("webhook_url", flat=True).first()
    if not url:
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
