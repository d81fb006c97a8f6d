"""A keyed store in a temporary SQLite file, so that memory stays flat however large a batch is."""

import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any

from runs.importers.entries import merged

CHUNK = 900


class Spool:
    """While their stated sizes fit in `room`, items stay in memory and only keys go to the file.

    A shelf holds one kind of item, such as runs or artifacts, each under its key.
    Nobody may change an item that they have put or got.
    """

    def __init__(self, room: int = 0) -> None:
        self.counts: Counter[str] = Counter()
        self._room = room
        self._at_hand: dict[tuple[str, str], Any] = {}
        self._db = sqlite3.connect("")
        self._db.executescript(
            """
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -16000;
            CREATE TABLE item (shelf TEXT, key TEXT, payload BLOB, UNIQUE (key, shelf));
            CREATE INDEX item_shelf ON item (shelf);
            """
        )

    def put(self, shelf: str, key: str, item: Any, size: int | None = None) -> None:
        """An item of unknown size always goes to the file."""
        self._room -= size or 0
        if self._room < 0:
            while self._at_hand:
                place, waiting = self._at_hand.popitem()
                self._write(*place, waiting)
        payload = pickle.dumps(item) if size is None or self._room <= 0 else None
        insert = "INSERT OR IGNORE INTO item (payload, shelf, key) VALUES (?, ?, ?)"
        if self._db.execute(insert, (payload, shelf, key)).rowcount:
            self.counts[shelf] += 1
            if payload is None:
                self._at_hand[shelf, key] = item
        else:
            self._write(shelf, key, merged(self.get(shelf, key), item))
            self._at_hand.pop((shelf, key), None)

    def _write(self, shelf: str, key: str, item: Any) -> None:
        query = "UPDATE item SET payload = ? WHERE shelf = ? AND key = ?"
        self._db.execute(query, (pickle.dumps(item), shelf, key))

    def get(self, shelf: str, key: str) -> Any:
        item = self._at_hand.get((shelf, key))
        if item:
            return item
        query = "SELECT payload FROM item WHERE key = ? AND shelf = ?"
        row = self._db.execute(query, (key, shelf)).fetchone()
        return pickle.loads(row[0]) if row else None

    def remove(self, shelf: str, key: str) -> None:
        query = "DELETE FROM item WHERE key = ? AND shelf = ?"
        self.counts[shelf] -= self._db.execute(query, (key, shelf)).rowcount
        self._at_hand.pop((shelf, key), None)

    def holds(self, shelf: str, key: str) -> bool:
        return (shelf, key) in self._at_hand or shelf in self.shelves_of(key)

    def shelves_of(self, key: str) -> set[str]:
        return {row[0] for row in self._db.execute("SELECT shelf FROM item WHERE key = ?", (key,))}

    def chunks(self, shelf: str) -> Iterator[list[Any]]:
        """In the order of arrival."""
        query = (
            "SELECT rowid, key, payload FROM item"
            " WHERE shelf = ? AND rowid > ? ORDER BY rowid LIMIT ?"
        )
        last = 0
        while rows := self._db.execute(query, (shelf, last, CHUNK)).fetchall():
            last = rows[-1][0]
            yield [
                pickle.loads(payload) if payload else self._at_hand[shelf, key]
                for _, key, payload in rows
            ]

    def close(self) -> None:
        self._db.close()
        self._at_hand.clear()
