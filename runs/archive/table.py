"""One of our own tables in an export: how its rows are written, checked and restored."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import F, QuerySet

from runs.db.bulk import ids_by, insert, pages, update
from runs.manifests.problems import InvalidInput, Where
from runs.models import Artifact

Row = dict[str, Any]


@dataclass(frozen=True)
class SiteTable:
    """With `key`, a restore sets `columns` on rows that it has published; else it adds rows."""

    model: Any
    rows: Callable[[], QuerySet[Any]]
    columns: str
    key: str = ""
    # A column of row ids, with the model and the column by which other sites know those rows.
    links: dict[str, tuple[Any, str]] = field(default_factory=dict)
    # Columns whose public value is not the stored one.
    masks: dict[str, Any] = field(default_factory=dict)
    # Columns that no query gives. Each function takes ids of rows, and returns the values by id.
    computed: dict[str, Callable[[list[int]], dict[int, Any]]] = field(default_factory=dict)
    # The first version of the export that has this table.
    since: int = 1
    # Columns and links that came later, with their versions. Restoring an earlier export leaves
    # them as publishing set them, or at their defaults.
    added: dict[str, int] = field(default_factory=dict)
    # Rows that publishing makes afresh, and that give way to the export's originals.
    replaces: Callable[[], QuerySet[Any]] | None = None
    # A unique column. A row that publishing has made already, by this column, is not added again.
    unless_held: str = ""

    @property
    def names(self) -> list[str]:
        return [
            *dict.fromkeys([*self.key.split(), *self.columns.split(), *self.links, *self.added])
        ]

    def names_in(self, version: int) -> list[str]:
        return [name for name in self.names if self.added.get(name, 1) <= version]

    def exported(self) -> Iterator[Row]:
        queried = [name for name in self.names if name not in self.computed]
        wanted = {f"as_{name}": self.masks.get(name, F(name)) for name in queried}
        for page in pages(
            self.rows().values("pk", **wanted), size=50 if self.model is Artifact else 900
        ):
            for name, compute in self.computed.items():
                values = compute([row["pk"] for row in page])
                for row in page:
                    row[f"as_{name}"] = values[row["pk"]]
            rows = [{name: row[f"as_{name}"] for name in self.names} for row in page]
            for name, (model, column) in self.links.items():
                targets = model.objects.filter(pk__in={row[name] for row in rows} - {None})
                known_as = dict(targets.values_list("pk", column))
                rows = [row | {name: known_as.get(row[name])} for row in rows]
            yield from rows

    def _cleaned(self, row: Row, where: Where, names: list[str]) -> Row:
        cleaned = {}
        for name in names:
            column = self.model._meta.get_field(name)
            try:
                if name not in row or (row[name] is None and not column.null):
                    raise ValidationError("is required")
                plain = name in self.links or column.is_relation or row[name] in (None, "", [], {})
                cleaned[name] = row[name] if plain else column.clean(row[name], None)
            except (ValidationError, TypeError) as error:
                raise InvalidInput.at(
                    where.at(name), " ".join(getattr(error, "messages", ["is malformed"]))
                ) from None
        return cleaned

    def restore(self, located: list[tuple[Row, Where]], version: int) -> None:
        names = self.names_in(version)
        rows = [self._cleaned(row, where, names) for row, where in located]
        lookups = {name: link for name, link in self.links.items() if name in names}
        if self.key:
            lookups[self.key] = (self.model, self.key)
        for name, (model, column) in lookups.items():
            ids = ids_by(model, column, (str(row[name]) for row in rows if row[name] is not None))
            ids = {str(known_as): row_id for known_as, row_id in ids.items()}
            for row, (_, where) in zip(rows, located, strict=True):
                if (known_as := row.pop(name)) is not None and str(known_as) not in ids:
                    raise InvalidInput.at(where.at(name), "names nothing that the export holds")
                row[self.model._meta.pk.attname if name == self.key else name] = ids.get(
                    str(known_as)
                )
        if self.unless_held:
            held = ids_by(self.model, self.unless_held, (row[self.unless_held] for row in rows))
            rows = [row for row in rows if row[self.unless_held] not in held]
        (update if self.key else insert)(self.model, rows)
