from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef
from django.urls import reverse

from runs.manifests.canonical import hex_of
from runs.models.audit import Action, AuditEvent
from runs.models.implementation import Implementation
from runs.models.manifest import DIGEST_LENGTH
from runs.models.operation import Operation
from runs.models.run import Run
from runs.models.run_queryset import is_public
from runs.policy.availability import NamedFile


class ArtifactQuerySet(models.QuerySet["Artifact"]):
    def public(self) -> Self:
        """All but those that only withdrawn runs name. Their content may still be unreleased."""
        logs = RunArtifact.objects.filter(digest=OuterRef("digest"))
        code = Implementation.objects.filter(source_digest=OuterRef("digest"))
        problems = ProblemText.objects.filter(artifact=OuterRef("digest"))
        wanted = (
            Exists(logs.filter(is_public("run__")))
            | Exists(code.public())
            | Exists(problems.public())
        )
        return self.filter(wanted | ~(Exists(logs) | Exists(code) | Exists(problems)))

    def awaiting_license(self) -> Self:
        """Source that is held, and is private only because no licence came with it."""
        hidden = AuditEvent.objects.filter(action=Action.ARTIFACT_HIDDEN).values("subject")
        unlicensed = self.filter(kind="source", license="", has_content=True, released=False)
        return unlicensed.filter(withheld=False).exclude(digest__in=hidden).public()


class Artifact(models.Model):
    """A file that manifests name by digest. Its content is held only if an import brought it."""

    digest = models.CharField(primary_key=True, max_length=DIGEST_LENGTH)
    kind = models.TextField(blank=True)
    media_type = models.TextField(blank=True)
    file_name = models.TextField(blank=True)
    size_bytes = models.BigIntegerField(null=True)
    uri = models.TextField(blank=True)
    license = models.TextField("licence", blank=True)
    has_content = models.BooleanField(default=False)
    content = models.TextField(blank=True)
    # On a restored site: its content was not public, so must not be when it is imported again.
    withheld = models.BooleanField(default=False, editable=False)
    released = models.BooleanField(default=False, help_text="Whether the public may read it.")

    objects = ArtifactQuerySet.as_manager()

    def __str__(self) -> str:
        return self.file_name or self.hex[:12]

    def get_absolute_url(self) -> str:
        return reverse("artifact", args=[self.hex])

    @property
    def hex(self) -> str:
        return hex_of(self.digest)

    @property
    def is_public(self) -> bool:
        return self.released and self.has_content

    @property
    def as_named_file(self) -> NamedFile:
        url = self.get_absolute_url() if self.is_public else ""
        withheld = self.has_content or self.withheld
        return NamedFile(url, self.is_public, withheld, self.uri, self.license[:500])


class RunArtifact(models.Model):
    """A log or sample file that a run names, whether or not the artifact is held."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="artifact_refs")
    digest = models.CharField(max_length=DIGEST_LENGTH, db_index=True)

    def __str__(self) -> str:
        return self.digest


class ProblemTextQuerySet(models.QuerySet["ProblemText"]):
    def public(self) -> Self:
        """Those of public operations. Their content may still be unreleased."""
        return self.exclude(operation__in=Operation.objects.hidden())


class ProblemText(models.Model):
    """A definition with its reference, or a KernelBench file, that came with an operation.

    No digest covers this link, so an operation may have several. The last public one is served.
    """

    operation = models.ForeignKey(Operation, models.PROTECT, related_name="texts", db_index=False)
    artifact = models.ForeignKey(Artifact, models.PROTECT, related_name="problems")

    objects = ProblemTextQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="problem_text_once", fields=["operation", "artifact"])
        ]

    def __str__(self) -> str:
        return self.artifact_id
