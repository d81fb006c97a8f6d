"""A keyed store in a temporary SQLite file, so that memory stays flat however large a batch is."""

import pickle
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from runs.importers.entries import merged

CHUNK = 900
# An item after its number in the order of arrival.
Numbered = tuple[int, Any]


class Spool:
    """While their stated sizes fit in `room`, all items stay in memory. Then all go to the file.

    A shelf holds one kind of item, such as runs or artifacts, each under its key.
    Nobody may change an item that they have put or got.
    """

    def __init__(self, room: int = 0) -> None:
        self.counts: Counter[str] = Counter()
        self._room = room
        self._numbers = count(1)
        self._store: _InMemory | _InFile = _InMemory() if room else _InFile()

    def put(self, shelf: str, key: str, item: Any, size: int | None = None) -> None:
        """An item of unknown size fits in no room."""
        self._room -= size or 0
        if isinstance(self._store, _InMemory) and (size is None or self._room < 0):
            self._store = self._store.moved_to_file()
        if self._store.add(shelf, key, (next(self._numbers), item)):
            self.counts[shelf] += 1
        else:
            self._store.replace(shelf, key, merged(self.get(shelf, key), item))

    def get(self, shelf: str, key: str) -> Any:
        return self._store.get(shelf, key)

    def remove(self, shelf: str, key: str) -> None:
        if self._store.remove(shelf, key):
            self.counts[shelf] -= 1

    def holds(self, shelf: str, key: str) -> bool:
        return self._store.holds(shelf, key)

    def shelves_of(self, key: str) -> set[str]:
        return self._store.shelves_of(key)

    def chunks(self, shelf: str) -> Iterator[list[Any]]:
        """In the order of arrival. Items may be put and removed meanwhile."""
        last = 0
        while numbered := self._store.chunk_after(shelf, last):
            last = numbered[-1][0]
            yield [item for _, item in numbered]

    def close(self) -> None:
        self._store.close()


class _InMemory:
    def __init__(self) -> None:
        self._shelves: dict[str, dict[str, Numbered]] = defaultdict(dict)

    def add(self, shelf: str, key: str, numbered: Numbered) -> bool:
        """False if the key is taken."""
        return self._shelves[shelf].setdefault(key, numbered) is numbered

    def replace(self, shelf: str, key: str, item: Any) -> None:
        number, _ = self._shelves[shelf][key]
        self._shelves[shelf][key] = number, item

    def get(self, shelf: str, key: str) -> Any:
        numbered = self._shelves[shelf].get(key)
        return numbered[1] if numbered else None

    def remove(self, shelf: str, key: str) -> bool:
        return self._shelves[shelf].pop(key, None) is not None

    def holds(self, shelf: str, key: str) -> bool:
        return key in self._shelves[shelf]

    def shelves_of(self, key: str) -> set[str]:
        return {shelf for shelf, items in self._shelves.items() if key in items}

    def chunk_after(self, shelf: str, last: int) -> list[Numbered]:
        later = (numbered for numbered in self._shelves[shelf].values() if numbered[0] > last)
        return list(islice(later, CHUNK))

    def moved_to_file(self) -> "_InFile":
        file = _InFile()
        for shelf, items in self._shelves.items():
            for key, numbered in items.items():
                file.add(shelf, key, numbered)
        return file

    def close(self) -> None:
        self._shelves.clear()


class _InFile:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(
            """
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -16000;
            CREATE TABLE item (shelf TEXT, key TEXT, payload BLOB, UNIQUE (key, shelf));
            CREATE INDEX item_shelf ON item (shelf);
            """
        )

    def add(self, shelf: str, key: str, numbered: Numbered) -> bool:
        """False if the key is taken."""
        number, item = numbered
        query = "INSERT OR IGNORE INTO item (rowid, payload, shelf, key) VALUES (?, ?, ?, ?)"
        return self._db.execute(query, (number, pickle.dumps(item), shelf, key)).rowcount > 0

    def replace(self, shelf: str, key: str, item: Any) -> None:
        query = "UPDATE item SET payload = ? WHERE shelf = ? AND key = ?"
        self._db.execute(query, (pickle.dumps(item), shelf, key))

    def get(self, shelf: str, key: str) -> Any:
        query = "SELECT payload FROM item WHERE key = ? AND shelf = ?"
        row = self._db.execute(query, (key, shelf)).fetchone()
        return pickle.loads(row[0]) if row else None

    def remove(self, shelf: str, key: str) -> bool:
        query = "DELETE FROM item WHERE key = ? AND shelf = ?"
        return self._db.execute(query, (key, shelf)).rowcount > 0

    def holds(self, shelf: str, key: str) -> bool:
        return shelf in self.shelves_of(key)

    def shelves_of(self, key: str) -> set[str]:
        return {row[0] for row in self._db.execute("SELECT shelf FROM item WHERE key = ?", (key,))}

    def chunk_after(self, shelf: str, last: int) -> list[Numbered]:
        query = (
            "SELECT rowid, payload FROM item WHERE shelf = ? AND rowid > ? ORDER BY rowid LIMIT ?"
        )
        rows = self._db.execute(query, (shelf, last, CHUNK))
        return [(number, pickle.loads(payload)) for number, payload in rows]

    def close(self) -> None:
        self._db.close()
