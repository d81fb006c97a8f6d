"""`field__among=keys` is `field__in=keys` for many integers, texts or UUIDs.

They travel as one parameter. Django and the driver spend more on 900 than the database does.
"""

import json
from typing import Any
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db.models import Field, ForeignObject, Lookup


def _array_element(key: object) -> str:
    escaped = str(key).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


class Among(Lookup):
    lookup_name = "among"

    def get_prep_lookup(self) -> list[int | str | UUID]:
        return [key for key in self.rhs if key is not None]

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        if not self.rhs:
            raise EmptyResultSet
        column, parameters = self.process_lhs(compiler, connection)
        if connection.vendor == "postgresql":
            array = "{" + ",".join(map(_array_element, self.rhs)) + "}"
            return f"{column} = ANY(%s)", (*parameters, array)
        listed = json.dumps(self.rhs, default=lambda uuid: uuid.hex)
        return f"{column} IN (SELECT value FROM json_each(%s))", (*parameters, listed)


Field.register_lookup(Among)
ForeignObject.register_lookup(Among)
