"""What browsing pages would otherwise count. All of it follows from the listed runs' ranks."""

from django.db import models

from runs.models.group import ComparisonGroup
from runs.models.implementation import Project
from runs.models.operation import Operation
from runs.models.setup import Hardware
from runs.models.source import Source


class Coverage(models.Model):
    """An operation that has ranked results on a device."""

    operation = models.ForeignKey(
        Operation, models.CASCADE, related_name="coverage", db_index=False
    )
    hardware = models.ForeignKey(Hardware, models.CASCADE, related_name="coverage", db_index=False)
    group_count = models.IntegerField()
    ranked_count = models.IntegerField()
    # The group with the most ranked runs. Its listed leader is the best known kernel.
    main_group = models.ForeignKey(ComparisonGroup, models.CASCADE, related_name="+")

    class Meta:
        indexes = [
            models.Index(name="coverage_by_hardware", fields=["hardware", "-ranked_count", "id"])
        ]
        constraints = [
            models.UniqueConstraint(name="covered_once", fields=["operation", "hardware"])
        ]

    def __str__(self) -> str:
        return f"operation {self.operation_id} on hardware {self.hardware_id}"


class Win(models.Model):
    """A group whose listed runs a project leads outright, against another project's."""

    group = models.OneToOneField(ComparisonGroup, models.CASCADE, primary_key=True)
    project = models.ForeignKey(Project, models.CASCADE, related_name="wins", db_index=False)
    size = models.IntegerField()
    # The gap to the best run of another project, and whether it is real.
    ratio = models.FloatField(default=1)
    clear = models.BooleanField(default=False)
    rival = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+", db_index=False)

    class Meta:
        indexes = [
            models.Index(name="win_by_project", fields=["project", "-clear", "-size", "group"])
        ]

    def __str__(self) -> str:
        return f"win in group {self.group_id}"


class WinCount(models.Model):
    """A project's runs and wins on a device and in a source. Null stands for all of them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="win_counts")
    hardware = models.ForeignKey(
        Hardware, models.CASCADE, null=True, related_name="+", db_index=False
    )
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="+", db_index=False)
    run_count = models.IntegerField()
    clear = models.IntegerField()
    close = models.IntegerField()

    class Meta:
        indexes = [
            models.Index(
                name="most_wins_first",
                fields=["hardware", "source", "-clear", "-close", "-run_count", "project"],
            )
        ]

    def __str__(self) -> str:
        return f"wins of project {self.project_id}"

    @property
    def wins(self) -> int:
        return self.clear + self.close
