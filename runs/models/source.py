from collections.abc import Iterable
from typing import Self

from django.db import models
from django.urls import reverse

from runs.importers.sources import TOOL
from runs.models.editorial import Counted, Named
from runs.models.visibility import HideableQuerySet, only_withdrawn_name


class SourceQuerySet(HideableQuerySet):
    def hidden(self) -> Self:
        return self.filter(only_withdrawn_name("source", serving_paths=("source",)))

    def of_runs(self, digests: Iterable[str]) -> Self:
        return self.filter(runs__manifest__in=list(digests)).distinct()


# The kind of a source that holds what one project's tokens publish.
SOURCE_KIND = "project CI"
# And of one that holds what one account submits.
COMMUNITY = "community"
# What these hold is in a stranger's words.
UNVOUCHED_KINDS = (COMMUNITY, SOURCE_KIND)


class Source(Named, Counted):
    slug = models.CharField(max_length=220, unique=True)
    kind = models.TextField(blank=True)
    url = models.TextField(blank=True)
    license = models.TextField("licence", blank=True)
    terms = models.TextField(blank=True)
    attribution = models.TextField(blank=True, help_text="Shown on every page of its runs.")
    last_synced_at = models.DateTimeField(null=True, editable=False)

    objects = SourceQuerySet.as_manager()

    @property
    def is_tool(self) -> bool:
        return self.kind == TOOL

    @property
    def is_self_published(self) -> bool:
        return self.kind == SOURCE_KIND

    @property
    def credit(self) -> str:
        """For a table or a chart that is taken elsewhere."""
        name = self.attribution or self.name
        return f"{name} ({self.license})" if self.license else name

    @property
    def sort(self) -> str:
        """The part of the list of sources that it goes in."""
        if self.is_self_published:
            return "project"
        return "tool" if self.is_tool else "collection"

    def get_absolute_url(self) -> str:
        return reverse("source", args=[self.slug])
