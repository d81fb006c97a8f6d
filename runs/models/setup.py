from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse

from runs.models.editorial import Counted
from runs.models.manifest import Addressed
from runs.models.visibility import HideableQuerySet, only_withdrawn_name
from runs.policy.gpus import GENERATIONS, Device, known_device, peaks_of
from runs.policy.noise import DEFAULT_NOISE_BAND
from runs.policy.peaks import Peaks


class ProtocolQuerySet(HideableQuerySet):
    def hidden(self) -> Self:
        return self.filter(only_withdrawn_name("group__protocol"))


class HardwareQuerySet(HideableQuerySet):
    def hidden(self) -> Self:
        return self.filter(only_withdrawn_name("hardware", serving_paths=("group__hardware",)))


class EnvironmentQuerySet(HideableQuerySet):
    def hidden(self) -> Self:
        """A hidden device takes even the environments that no run used."""
        of_hidden_device = Q(hardware__in=Hardware.objects.hidden())
        return self.filter(only_withdrawn_name("group__environment") | of_hidden_device)


class Protocol(Addressed):
    name = models.TextField()
    harness = models.TextField()
    harness_version = models.TextField(blank=True)
    noise_band = models.FloatField(
        default=DEFAULT_NOISE_BAND,
        validators=[MinValueValidator(0), MaxValueValidator(10)],
        help_text="A fraction: gaps below it are too close to call. 0.01 is 1%.",
    )

    objects = ProtocolQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(name="noise_band_range", condition=models.Q(noise_band__gte=0))
        ]

    def __str__(self) -> str:
        return self.name


class Hardware(Counted):
    """One GPU or CPU product, however environments and serving runs spell it."""

    slug = models.CharField(max_length=220, unique=True)
    name = models.TextField()
    vendor = models.CharField(max_length=200)
    architecture = models.CharField(max_length=200)
    # Of those with a ranked result.
    operation_count = models.IntegerField(default=0, editable=False)
    group_count = models.IntegerField(default=0, editable=False)
    # Those that stand. `run_count` is of kernel runs alone.
    serving_run_count = models.IntegerField(default=0, editable=False)

    objects = HardwareQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "hardware"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("gpu", args=[self.slug])

    @property
    def device(self) -> Device | None:
        return known_device(self.name)

    @property
    def peaks(self) -> Peaks | None:
        return peaks_of(self.name)

    @property
    def generation(self) -> str:
        """Such as `Hopper, sm_90`. Empty where the architecture is not stated."""
        parts = (GENERATIONS.get(self.architecture), self.architecture)
        return ", ".join(part for part in parts if part and part not in ("unknown", "cpu"))

    @property
    def is_cpu(self) -> bool:
        return self.architecture == "cpu"

    @property
    def with_architecture(self) -> str:
        if self.architecture == "unknown":
            return self.name
        return f"{self.name} ({'CPU' if self.is_cpu else self.architecture})"


class Environment(Addressed):
    name = models.TextField()
    hardware = models.ForeignKey(Hardware, models.PROTECT, related_name="environments")
    # What tells it apart from others on the same hardware, in a few words.
    summary = models.TextField(blank=True)

    objects = EnvironmentQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name
