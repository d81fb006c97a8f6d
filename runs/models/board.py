"""Scoreboards. All of it follows from the runs, and is stored so that no page adds them up."""

from django.db import models
from django.urls import reverse

from runs.models.group import ComparisonGroup
from runs.models.implementation import Project
from runs.models.setup import Environment, Hardware, Protocol
from runs.models.source import Source
from runs.policy import kernelbench
from runs.policy.groups import unit_of
from runs.policy.noise import comparatives
from runs.policy.scores import THRESHOLDS, wins_among
from runs.policy.tally import Tally
from runs.policy.units import lower_is_better


class Board(models.Model):
    """One suite on one device and set-up. Systems that never meet are on boards of their own."""

    class Kind(models.TextChoices):
        KERNELBENCH = "kernelbench"
        SOL = "sol"
        SHARED_CASES = "shared_cases"

    source = models.ForeignKey(Source, models.CASCADE, related_name="boards", db_index=False)
    # A hash of what tells it from the source's other boards, and so the same on every site.
    key = models.CharField(max_length=12)
    kind = models.CharField(max_length=20, choices=Kind)
    level = models.IntegerField(null=True)
    hardware = models.ForeignKey(Hardware, models.CASCADE, related_name="+", db_index=False)
    environment = models.ForeignKey(Environment, models.CASCADE, related_name="+", db_index=False)
    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="+", db_index=False)
    metric = models.CharField(max_length=610, blank=True)
    # What its runs state beyond protocol and environment, such as a problem set.
    conditions = models.JSONField(default=dict)
    # Whether a system is a whole project, or one implementation of it.
    by_project = models.BooleanField()
    problems = models.IntegerField()
    # How many have a place against its usual baseline.
    systems = models.IntegerField()
    run_count = models.IntegerField()
    # The most runs that it has of any one problem.
    deepest = models.IntegerField()

    class Meta:
        indexes = [models.Index(name="board_by_size", fields=["source", "-run_count", "id"])]
        constraints = [models.UniqueConstraint(name="board_once", fields=["source", "key"])]

    def __str__(self) -> str:
        return f"{self.suite_name} on {self.hardware}"

    def get_absolute_url(self) -> str:
        return f"{reverse('suite', args=[self.suite_slug])}?board={self.key}"

    @property
    def suite_slug(self) -> str:
        return self.source.slug + ("" if self.level is None else f"-level-{self.level}")

    @property
    def suite_name(self) -> str:
        return self.source.name + ("" if self.level is None else f" level {self.level}")

    @property
    def lower_is_better(self) -> bool:
        return lower_is_better(unit_of(self.metric))

    @property
    def comparative(self) -> str:
        """What a better result is, such as `faster`."""
        return comparatives(unit_of(self.metric))[0] if self.metric else "faster"

    @property
    def is_sol(self) -> bool:
        return self.kind == self.Kind.SOL

    @property
    def is_kernelbench(self) -> bool:
        return self.kind == self.Kind.KERNELBENCH

    @property
    def attempted_heading(self) -> str:
        """Only a problem's best few SOL runs are held, which say little of what was attempted."""
        return "Held here" if self.is_sol else "Attempted"

    @property
    def setup(self) -> str:
        """What tells it from the suite's other boards on its device."""
        if self.is_kernelbench:
            stated = (
                f"{name} {self.conditions.get(name, 'not stated')}"
                for name in kernelbench.CONDITIONS
            )
            return ", ".join(filter(None, [*stated, self.environment.summary]))
        metric = self.metric and ComparisonGroup(metric=self.metric).metric_label
        summary = "" if self.environment.summary in self.protocol.name else self.environment.summary
        return ", ".join(filter(None, [self.protocol.name, summary, metric]))


class BoardRowManager(models.Manager["BoardRow"]):
    def get_queryset(self) -> models.QuerySet["BoardRow"]:
        return super().get_queryset().defer("solved")


class BoardRow(models.Model):
    """One system's scores. Its speedups are over the board's usual baseline."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="rows", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    # The implementation's name and a hash of it. Both are empty for a whole project.
    name = models.TextField(blank=True)
    variant = models.CharField(max_length=8, blank=True)
    # Null for a reference, which is there only to be a baseline, and for a system that ran none
    # of the usual baseline's cases.
    position = models.IntegerField(null=True)
    # As `position`, but dense: systems with equal figures share one.
    rank = models.IntegerField(null=True)
    is_baseline = models.BooleanField()

    attempted = models.IntegerField()
    correct = models.IntegerField()
    score_sum = models.FloatField(null=True)
    # These three are a KernelBench evaluation's. `samples` is the most that it has of one problem.
    compiled = models.IntegerField(null=True)
    samples = models.IntegerField(default=1)
    # With several samples: how many are correct, for each problem that has any.
    correct_samples = models.JSONField(default=list)
    # How many of its runs are in each state that a reader should know of.
    states = models.JSONField(default=dict)
    # Its value on each problem, for scoring it over another baseline. This is JSON kept as text,
    # because PostgreSQL's own type gives large floats back as other numbers.
    solved = models.TextField(default="{}")

    shared = models.IntegerField()
    geomean = models.FloatField(null=True)
    # How many speedups exceed each of `runs.policy.scores.THRESHOLDS`. Empty with no baseline.
    above = models.JSONField(default=list)
    close_wins = models.IntegerField()
    close_losses = models.IntegerField()
    losses = models.IntegerField(default=0)

    # Its head-to-head with the baseline, which a `Scoreboard` adds.
    tally: Tally | None = None

    objects = BoardRowManager()

    class Meta:
        indexes = [
            models.Index(name="board_row_order", fields=["board", "position"]),
            models.Index(name="board_row_widest", fields=["board", "-correct", "position"]),
            models.Index(
                name="board_baseline", fields=["board"], condition=models.Q(is_baseline=True)
            ),
        ]
        constraints = [
            models.UniqueConstraint(name="system_once", fields=["board", "project", "variant"])
        ]

    def __str__(self) -> str:
        return self.name or self.project.name

    def get_absolute_url(self) -> str:
        return reverse("suite-system", args=[self.board.suite_slug, self.board.key, self.ref])

    @property
    def ref(self) -> str:
        """How an address names it."""
        return self.project.slug + (self.variant and f"~{self.variant}")

    @property
    def is_reference(self) -> bool:
        return self.position is None and self.board.is_kernelbench

    @property
    def owner(self) -> str:
        """Its project, where its name does not say so."""
        return "" if f"{self} ".startswith(f"{self.project.name} ") else self.project.name

    @property
    def curve(self) -> dict[float, float]:
        """`fast_p` by p: the share of all problems with a speedup strictly above it."""
        shares = (count / self.board.problems for count in self.above)
        return dict(zip(THRESHOLDS, shares, strict=False))

    @property
    def fast1(self) -> float | None:
        return self.curve.get(1)

    @property
    def fast2(self) -> float | None:
        return self.curve.get(2)

    @property
    def wins(self) -> int | None:
        return wins_among(self.above) if self.above else None

    @property
    def too_close(self) -> int:
        return self.close_wins + self.close_losses

    @property
    def mean_score(self) -> float | None:
        """Over the problems that it solved."""
        return (
            self.score_sum / self.correct if self.score_sum is not None and self.correct else None
        )

    @property
    def overall_score(self) -> float | None:
        """Over all problems, with those that it missed or failed as 0."""
        return None if self.score_sum is None else self.score_sum / self.board.problems
