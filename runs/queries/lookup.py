"""Finds things by the references that people and programs use."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from django.db.models import Q
from django.http import Http404

from runs.manifests.canonical import hex_of
from runs.manifests.validation import shown
from runs.models import ComparisonGroup, Run, SlugRedirect, Tombstone
from runs.models.manifest import digest_span
from runs.models.prepared import prepared
from runs.models.run import RunQuerySet


class NotFound(Http404):
    """Its message is meant for the visitor."""


class Withdrawn(Exception):
    """Answered with 410 and a tombstone."""

    def __init__(self, run: Run | Tombstone) -> None:
        super().__init__(run.digest)
        self.run = run


@prepared
def _by_digest(*digests: str) -> RunQuerySet:
    return Run.objects.with_setup().filter(manifest__in=digests)


def find_each(refs: Sequence[str]) -> list[Run]:
    """For a few references. Whole digests, which is what links hold, share one query."""
    whole = [f"sha256:{ref}" for ref in refs if re.fullmatch("[0-9a-f]{64}", ref)]
    held = {run.hex: run for run in _by_digest(*whole)} if whole else {}
    runs = []
    for ref in refs:
        if (run := held.get(ref) or _only_match(ref)).withdrawn_at:
            raise Withdrawn(run)
        runs.append(run)
    return runs


def find_run(ref: str) -> Run:
    return find_each([ref])[0]


def _only_match(ref: str) -> Run:
    found = list(Run.objects.with_setup().matching(ref)[:2])
    if not found:
        if re.fullmatch("[0-9a-f]{8,64}", digits := hex_of(ref.lower())):
            for tombstone in Tombstone.objects.filter(digest__range=digest_span(digits)):
                raise Withdrawn(tombstone)
        raise NotFound(f"No run goes by {shown(ref)}. Give its digest, or 8 or more digits of it.")
    if len(found) > 1:
        raise NotFound(f"Several runs start with {shown(ref)}. Give more digits.")
    return found[0]


def find_group(key: str) -> ComparisonGroup:
    """By its comparison key or its provisional one."""
    groups = ComparisonGroup.objects.select_related(
        "workload", "protocol", "environment", "operation", "hardware", "leader"
    )
    if match := re.fullmatch(r"(?:sha256:)?([0-9a-f]{64})", key.lower()):
        digest = f"sha256:{match[1]}"
        for group in groups.filter(Q(key=digest) | Q(provisional_key=digest)):
            return group
    raise NotFound("No comparison group has that key.")


@cache
def _newest_with_slug(model: Any) -> Callable[[str], list[Any]]:
    return prepared(lambda slug: model.objects.filter(slug=slug).order_by("-id")[:1])


def by_slug(model: Any, slug: str) -> Any:
    """The row with that slug now or formerly, or None."""
    for row in _newest_with_slug(model)(slug):
        return row
    former = SlugRedirect.objects.filter(kind=model._meta.model_name, slug=slug)
    return model.objects.filter(id__in=former.values("target_id")).first()


def find_by_slug(model: Any, slug: str) -> Any:
    if row := by_slug(model, slug):
        return row
    raise NotFound(f"No {model._meta.verbose_name} goes by {shown(slug)}.")
