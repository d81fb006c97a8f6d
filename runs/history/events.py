"""A branch's regressions as events, in the words that pages, the feed and the webhook share."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Q

from runs.models import Commit, Point, Project, Step
from runs.models.run_queryset import still_stands
from runs.models.steps import DRIFT_KEY, StepQuerySet
from runs.policy.groups import GroupIdentity
from runs.policy.noise import ratio
from runs.policy.regressions import MARGIN, change_text, factor
from runs.policy.together import MANY, Kind, Together, kind_of, moved_together
from runs.policy.units import format_value

# How far back the feed looks.
FEED_COMMITS = 200
# How many of an event's series are named.
FEW, MOST_NAMED = 3, 8


class Named(NamedTuple):
    step: Step
    # How many more of its kernel's cases it stands for.
    others: int

    @property
    def rest(self) -> str:
        if not self.others:
            return ""
        return f"{self.others:,} more of this kernel’s cases got worse too."


@dataclass(frozen=True)
class Event:
    """The steps that one commit made, or drifts whose ranges of commits overlap."""

    # The largest first.
    steps: list[Step]

    @property
    def is_drift(self) -> bool:
        return self.steps[0].is_drift

    @property
    def is_confirmed(self) -> bool:
        return any(step.lasting for step in self.steps)

    @property
    def commit(self) -> Commit:
        return max((step.commit for step in self.steps), key=lambda commit: commit.place)

    @property
    def previous(self) -> Commit:
        return min((step.previous for step in self.steps), key=lambda commit: commit.place)

    @property
    def key(self) -> str:
        return min(self.steps, key=lambda step: step.previous.place).event_key

    @property
    def comparison_url(self) -> str:
        return self.steps[0].comparison_url

    @cached_property
    def together(self) -> list[Together[Step]]:
        if self.is_drift or len(self.steps) < MANY:
            return []
        return moved_together(self.steps, _could_have_moved(self.steps), is_worse=True)

    @cached_property
    def alone(self) -> list[Step]:
        told = {step for event in self.together for step in event.members}
        return [step for step in self.steps if step not in told]

    @cached_property
    def named(self) -> list[Named]:
        """Of a few, each. Of more, each kernel's worst case on each device."""
        if len(self.alone) <= FEW:
            return [Named(step, 0) for step in self.alone]
        by_kernel = defaultdict(list)
        for step in self.alone:
            by_kernel[step.kernel_on_device].append(step)
        return [Named(steps[0], len(steps) - 1) for steps in by_kernel.values()][:MOST_NAMED]

    @property
    def unnamed(self) -> int:
        return len(self.alone) - sum(1 + named.others for named in self.named)

    @property
    def headline(self) -> str:
        first = self.steps[0]
        if self.together:
            what, told = self.together[0].headline, len(self.together[0].members)
        elif self.is_drift:
            what, told = f"{first.title} drifted to {first.change}", 1
        else:
            what, told = f"{first.title} is {first.change}", 1
        if len(self.steps) > told:
            what += f", and {len(self.steps) - told:,} more series got worse"
        when = f"from {self.previous} to {self.commit}" if self.is_drift else f"at {self.commit}"
        return f"{first.series.project} {when} on {self.commit.branch}: {what}"

    @property
    def lines(self) -> list[str]:
        lines = [f"{each.sentence} {_usual_state(each.members)}" for each in self.together]
        for named in self.named:
            step = named.step
            parts = (f"{step.title}, on {step.device}:", story_of(step), named.rest, _state(step))
            lines.append(" ".join(filter(None, parts)))
        if self.unnamed:
            lines.append(f"{self.unnamed:,} more series got worse.")
        return lines


def story_of(step: Step) -> str:
    """What happened, in figures that its two commits had."""
    before, after = (format_value(value, step.unit) for value in (step.before, step.after))
    figures = f"from {before} at {step.previous} to {after} at {step.commit}"
    story = f"{step.change}, {figures}."
    if step.is_drift:
        story = f"a drift of {step.percent:,.0f}%, {figures}. No one commit is to blame."
    if step.passing:
        story += f" The {format_value(step.passing, step.unit)} between them did not last."
    if step.former:
        story += f" It is across {step.former.renamed_to(step.series.kernel)}."
    return story


def remainder_of(step: Step) -> str:
    """Where its series is now, if that is not where the step left it."""
    now = step.series.recent[-1]
    if ratio(now, step.after) <= factor(MARGIN):
        return ""
    value = format_value(now, step.unit)
    return f"It is now at {value}, {change_text(step.before, now, step.unit)} than before."


def _usual_state(steps: Iterable[Step]) -> str:
    return Counter(map(_state, steps)).most_common(1)[0][0]


def _state(step: Step) -> str:
    """What became of it."""
    if step.acceptance:
        return f"Its maintainers accepted it: {step.acceptance.note}"
    if not step.stands:
        return "It has since been taken back."
    if step.is_drift:
        return "Nobody has accepted it."
    return "The next commit confirmed it." if step.lasting else "No later commit confirms it yet."


def _could_have_moved(steps: list[Step]) -> Counter[Kind]:
    """The series that were measured before these steps, whether or not their job has ended yet."""
    points = Point.objects.filter(
        still_stands("run__"),
        run__status="passed",
        commit__among={step.previous_id for step in steps},
    )
    kinds = points.values_list("series__environment__hardware__name", "series__metric")
    measured: Counter[Kind] = Counter()
    for device, metric, count in kinds.annotate(Count("series", distinct=True)):
        measured[kind_of(device, GroupIdentity("", "", "", metric).unit)] += count
    return measured


def events_of(steps: Iterable[Step]) -> list[Event]:
    """Newest first. Takes regressions `with_context`."""
    at_commit, drifts = defaultdict(list), []
    for step in steps:
        if step.is_drift:
            drifts.append(step)
        else:
            at_commit[step.commit_id].append(step)
    events = [Event(group) for group in (*at_commit.values(), *_overlapping(drifts))]
    return sorted(events, key=lambda event: event.commit.place, reverse=True)


def _overlapping(drifts: list[Step]) -> list[list[Step]]:
    """Noise makes one drift seem to begin and end at other commits in each of its series."""
    groups: list[list[Step]] = []
    reached = None
    for drift in sorted(drifts, key=lambda drift: drift.previous.place):
        if reached is None or drift.previous.place >= reached:
            groups.append([])
            reached = drift.commit.place
        groups[-1].append(drift)
        reached = max(reached, drift.commit.place)
    return [sorted(group, key=lambda drift: -drift.percent) for group in groups]


def newest_commit_ids(project: Project, branch: str, most: int) -> list[int]:
    commits = project.commits.newest_on(branch)
    return list(commits.values_list("id", flat=True)[:most])


def recent_events(project: Project, branch: str) -> list[Event]:
    ids = newest_commit_ids(project, branch, FEED_COMMITS)
    return events_of(Step.objects.regressions().filter(commit__among=ids).with_context())


def _open_steps(project: Project, branch: str) -> StepQuerySet:
    return Step.objects.open().filter(series__project=project, series__branch=branch)


def open_events(project: Project, branch: str, most: int) -> tuple[list[Event], bool]:
    """The newest that nobody fixed or accepted, and whether there are older ones."""
    steps = _open_steps(project, branch)
    places = steps.filter(is_drift=False).values_list("commit__committed_at", "commit").distinct()
    ids = [commit_id for _, commit_id in sorted(places, reverse=True)]
    events = events_of(steps.filter(Q(commit__among=ids[:most]) | Q(is_drift=True)).with_context())
    return events[:most], max(len(events), len(ids)) > most


def open_event(project: Project, branch: str, key: str) -> Event | None:
    """By the key of any of its steps."""
    which = Q(is_drift=True) if key.startswith(DRIFT_KEY) else Q(commit__sha=key)
    for event in events_of(_open_steps(project, branch).filter(which).with_context()):
        if any(step.event_key == key for step in event.steps):
            return event
    return None
