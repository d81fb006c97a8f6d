"""What some rows should be, in a form that can be both stored and compared."""

from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet

from runs.db.bulk import insert, update
from runs.derived.watching import Altered, note
from runs.manifests.validation import shown

# Keyed by attribute name, such as `group_id`.
Row = dict[str, Any]


def label(model: Any, key: object) -> str:
    """A row as a person would look for it."""
    row = model.objects.filter(pk=key).first()
    known_as = next(filter(None, (getattr(row, n, "") for n in ("digest", "hex", "slug"))), key)
    return f"{model._meta.verbose_name} {known_as}"


def _altered(pairs: list[tuple[Row, Row]]) -> Iterator[Altered]:
    for found, row in pairs:
        if found:
            yield from (Altered(found["pk"], column, found[column], row[column]) for column in row)


class Expected:
    """All the rows that `stored` should hold, told apart by `key`, whose first names their owner.

    A row that stays keeps its id, so that a reader who is paging is not thrown off.
    """

    def __init__(
        self, stored: QuerySet[Any], key: tuple[str, ...], rows: Iterable[Row], noun: str = ""
    ) -> None:
        """`noun` is what messages call a row, and may name its key's columns in braces."""
        self.model, self.stored, self.key, self.rows = stored.model, stored, key, rows
        self.noun = noun or str(self.model._meta.verbose_name)

    def _mismatches(self) -> Iterator[tuple[Row, Row]]:
        """Pairs of what is stored and what should be. An empty one stands for no row."""
        key_of = itemgetter(*self.key)
        wanted = {key_of(row): row for row in self.rows}
        every_column = (field.attname for field in self.model._meta.concrete_fields)
        for found in self.stored.values("pk", *next(iter(wanted.values()), every_column)):
            row = wanted.pop(key_of(found), None)
            if row is None:
                yield found, {}
            elif not row.items() <= found.items():
                yield found, row
        yield from (({}, row) for row in wanted.values())

    def store(self) -> list[Row]:
        """Returns the rows that changed, both as they were and as they are."""
        pairs, pk = list(self._mismatches()), self.model._meta.pk.attname
        if surplus := [found["pk"] for found, row in pairs if not row]:
            self.model.objects.filter(pk__among=surplus).delete()
        update(self.model, [row | {pk: found["pk"]} for found, row in pairs if found and row])
        insert(self.model, [row for found, row in pairs if not found])
        note(self.model, _altered(pairs))
        return [row for pair in pairs for row in pair]

    def differences(self) -> Iterator[str]:
        link = self.model._meta.get_field(self.key[0])
        for found, row in self._mismatches():
            either = found or row
            subject = label(link.related_model or self.model, either[self.key[0]])
            if link.is_relation:
                subject += f": its {self.noun.format_map(either)} does not match"
            if not (found and row):
                yield f"{subject}: {'there should be none' if found else 'it is missing'}"
            for column in row if found else ():
                if found[column] != row[column]:
                    values = f"{shown(found[column])}, but should be {shown(row[column])}"
                    yield f"{subject}: {column} is {values}"


def columns(model: Any, rows: dict[int, Row]) -> Expected:
    """Some columns of rows that exist for other reasons, by id."""
    stored = model.objects.filter(id__among=rows)
    return Expected(stored, ("id",), [row | {"id": key} for key, row in rows.items()])
