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
    """Keeps its number of listed runs, so that no page has to count them."""

    run_count = models.IntegerField(default=0, editable=False)

    class Meta:
        abstract = True


class SlugRedirect(models.Model):
    """A slug that a row once had. `kind` is the row's model name."""

    kind = models.CharField(max_length=30)
    slug = models.CharField(max_length=220)
    target_id = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_redirect_a_slug", fields=["kind", "slug"])]

    def __str__(self) -> str:
        return f"{self.kind} {self.slug}"
