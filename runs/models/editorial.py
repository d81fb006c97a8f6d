from django.db import models


class Naming(models.IntegerChoices):
    """Who gave a thing its name and slug. A higher one outranks a lower one."""

    PLACEHOLDER = 0, "Placeholder"
    IMPORTED = 1, "Imported"
    CATALOG = 2, "Imported with its slug"
    CURATED = 3, "Edited by a curator"


class Named(models.Model):
    name = models.TextField()
    naming = models.SmallIntegerField(choices=Naming, default=Naming.IMPORTED, editable=False)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class Counted(models.Model):
    """Keeps its numbers of standing runs, so that no page has to count them."""

    # Those that speak for the index.
    run_count = models.IntegerField(default=0, editable=False)
    # The others, which only its own page counts.
    unlisted_count = models.IntegerField(default=0, editable=False)

    class Meta:
        abstract = True

    @property
    def standing_count(self) -> int:
        return self.run_count + self.unlisted_count


HAS_STANDING_RUNS = models.Q(run_count__gt=0) | models.Q(unlisted_count__gt=0)
ONLY_UNLISTED = models.Q(run_count=0, unlisted_count__gt=0)


class SlugRedirect(models.Model):
    """A slug that a row once had. `kind` is the row's model name."""

    kind = models.CharField(max_length=30)
    slug = models.CharField(max_length=220)
    target_id = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_redirect_a_slug", fields=["kind", "slug"])]

    def __str__(self) -> str:
        return f"{self.kind} {self.slug}"
