"""A keyed store in a temporary SQLite file, so that memory stays flat however large a batch is."""

import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any

from runs.importers.entries import merged

CHUNK = 900


class Spool:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._db = sqlite3.connect("")
        self._db.executescript(
            """
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -32000;
            CREATE TABLE item (shelf TEXT, key TEXT, payload BLOB, UNIQUE (key, shelf));
            CREATE INDEX item_shelf ON item (shelf);
            """
        )

    def put(self, shelf: str, key: str, item: Any) -> None:
        row = (pickle.dumps(item), shelf, key)
        insert = "INSERT OR IGNORE INTO item (payload, shelf, key) VALUES (?, ?, ?)"
        if self._db.execute(insert, row).rowcount:
            self.counts[shelf] += 1
        else:
            row = (pickle.dumps(merged(self.get(shelf, key), item)), shelf, key)
            self._db.execute("UPDATE item SET payload = ? WHERE shelf = ? AND key = ?", row)

    def get(self, shelf: str, key: str) -> Any:
        query = "SELECT payload FROM item WHERE key = ? AND shelf = ?"
        row = self._db.execute(query, (key, shelf)).fetchone()
        return pickle.loads(row[0]) if row else None

    def remove(self, shelf: str, key: str) -> None:
        query = "DELETE FROM item WHERE key = ? AND shelf = ?"
        self.counts[shelf] -= self._db.execute(query, (key, shelf)).rowcount

    def shelves_of(self, key: str) -> set[str]:
        return {row[0] for row in self._db.execute("SELECT shelf FROM item WHERE key = ?", (key,))}

    def chunks(self, shelf: str) -> Iterator[list[Any]]:
        """In the order of arrival."""
        query = (
            "SELECT rowid, payload FROM item WHERE shelf = ? AND rowid > ? ORDER BY rowid LIMIT ?"
        )
        last = 0
        while rows := self._db.execute(query, (shelf, last, CHUNK)).fetchall():
            last = rows[-1][0]
            yield [pickle.loads(payload) for _, payload in rows]

    def close(self) -> None:
        self._db.close()
