"""What an action changes. A confirmation learns it by taking the action and rolling it back."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Max
from django.utils.text import capfirst

from runs.actions.writing import writing
from runs.derived.watching import Altered, Log, watching
from runs.models import AuditEvent, Implementation, Project, Run, ServingRun
from runs.policy.evidence import Level

MOST_LISTED = 1000
# A row's model and primary key.
Key = tuple[Any, Any]
# What else can happen to a row that has no audit event of its own.
_OTHERS = {
    Run: "Other runs that change",
    ServingRun: "Other serving runs that change",
    Implementation: "Implementations that change",
}
_MARKS = ("held", "disputed", "exposed", "unlisted")


class Item(NamedTuple):
    name: str
    url: str = ""
    details: str = ""


class Section(NamedTuple):
    heading: str
    total: int
    listed: list[Item]

    @property
    def unlisted(self) -> int:
        return self.total - len(self.listed)


@dataclass
class Changes:
    sections: list[Section] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(ascii(sorted(self.sections)).encode()).hexdigest()


class _Watched(NamedTuple):
    names: Callable[[], Iterable[str]]
    leaving: str
    joining: str


_watched: list[_Watched] = []


def watch(names: Callable[[], Iterable[str]], *, leaving: str, joining: str) -> None:
    """Has every confirmation list what leaves or joins a small set, under these headings."""
    _watched.append(_Watched(names, leaving, joining))


@contextmanager
def recording(actor: str) -> Iterator[Changes]:
    """Holds the writer's lock. What it yields is filled in when the block ends."""
    changes = Changes()
    with writing(), watching() as log:
        last_event = AuditEvent.objects.aggregate(id=Max("id"))["id"] or 0
        before = [set(each.names()) for each in _watched]
        yield changes
        events = list(AuditEvent.objects.filter(id__gt=last_event, actor=actor).order_by("id"))
        changes.sections += _of_rows(events, _details(log))
        changes.sections += _of_sets(before, told={event.subject for event in events})


def rehearse(change: Callable[[], object], actor: str) -> Changes:
    with transaction.atomic():
        with recording(actor) as changes:
            change()
        transaction.set_rollback(True)
    return changes


def _details(log: Log) -> dict[Key, str]:
    """A column may be stored several times over, and only where it ends up matters."""
    net: dict[tuple[Any, Any, str], Altered] = {}
    for model in _OTHERS:
        for each in log[model]:
            first = net.get((model, each.pk, each.column), each)
            net[model, each.pk, each.column] = first._replace(after=each.after)
    moves = (each.after for each in net.values() if each.column == "project_id")
    projects = dict(Project.objects.filter(id__among=set(moves) - {None}).values_list("id", "name"))
    phrases = defaultdict(list)
    for (model, pk, _), each in net.items():
        if each.before != each.after and (phrase := _in_words(each, projects)):
            phrases[model, pk].append(phrase)
    return {key: ", ".join(sorted(own)) for key, own in phrases.items()}


def _in_words(altered: Altered, projects: dict[int, str]) -> str:
    """Empty for a column that readers do not see."""
    _, column, before, after = altered
    if column == "rank" and before and after:
        return f"rank {before} becomes {after}"
    if column == "rank":
        return f"gets rank {after}" if after else f"loses rank {before}"
    if column == "evidence":
        return f"{Level(before).word} becomes {Level(after).word}".lower()
    if column == "project_id" and after:
        return f"moves to {projects[after]}"
    if column == "flag_count":
        return "gets a flag" if after > before else "loses a flag"
    if column in _MARKS:
        return f"becomes {column}" if after else f"is no longer {column}"
    return ""


def _of_rows(events: list[AuditEvent], details: dict[Key, str]) -> Iterator[Section]:
    """Those with an event under its action, and then the others."""
    subjects: dict[str, list[Key | str]] = defaultdict(list)
    for event in events:
        subject: Key | str = event.subject
        if event.run_id:
            subject = (Run, event.run_id)
        elif event.serving_run_id:
            subject = (ServingRun, event.serving_run_id)
        subjects[capfirst(event.action)].append(subject)
    told = {subject for own in subjects.values() for subject in own}
    for key in sorted(details.keys() - told, key=lambda key: (_OTHERS[key[0]], key[1])):
        subjects[_OTHERS[key[0]]].append(key)
    for heading, own in subjects.items():
        # The same ones each time, in whatever order the database gave them.
        listed = sorted(own, key=str)[:MOST_LISTED]
        yield Section(heading, len(own), _items(listed, details))


def _items(subjects: list[Key | str], details: dict[Key, str]) -> list[Item]:
    items = [Item(subject) for subject in subjects if isinstance(subject, str)]
    keys = [subject for subject in subjects if not isinstance(subject, str)]
    named: tuple[Any, ...] = (
        Run.objects.with_context(),
        ServingRun.objects.with_context(),
        Implementation.objects.all(),
    )
    for rows in named:
        for row in rows.filter(id__among=[pk for model, pk in keys if model is rows.model]):
            name = f"{getattr(row, 'title', row)} ({row.hex[:8]})"
            items.append(Item(name, row.get_absolute_url(), details.get((rows.model, row.id), "")))
    return sorted(items)


def _of_sets(before: list[set[str]], told: set[str]) -> Iterator[Section]:
    for each, were in zip(_watched, before, strict=True):
        are = set(each.names())
        for heading, names in ((each.leaving, were - are), (each.joining, are - were)):
            if untold := sorted(names - told):
                yield Section(heading, len(untold), [Item(name) for name in untold[:MOST_LISTED]])
