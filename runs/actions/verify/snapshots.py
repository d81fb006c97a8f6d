"""Whether each snapshot is still what was hashed."""

import json
from collections import defaultdict
from collections.abc import Iterator

from runs.db.bulk import pages
from runs.models import Snapshot
from runs.policy.frozen import digest_of_text


def snapshot_differences() -> Iterator[str]:
    for page in pages(Snapshot.objects.all(), size=20):
        for snapshot in page:
            yield from (f"{snapshot}: {fault}" for fault in _faults(snapshot))


def _faults(snapshot: Snapshot) -> Iterator[str]:
    if not snapshot.text and snapshot.cited.exists() and not snapshot.cited.in_kept_rows().exists():
        # It was restored with nothing left to show.
        return
    if digest_of_text(snapshot.text) != snapshot.digest:
        yield "its text does not match its digest"
        return
    texts, cited = dict(snapshot.rows.values_list("position", "text")), defaultdict(set)
    for position, digest in snapshot.cited.values_list("position", "digest"):
        cited[position].add(digest)
    gone = set(snapshot.cited.withdrawn().values_list("position", flat=True))
    for position, digest in enumerate(json.loads(snapshot.text)["rows"]):
        text = texts.pop(position, None)
        if text == "" and position in gone:
            continue
        if not text or digest_of_text(text) != digest:
            yield f"row {position + 1} does not match its digest"
        elif set(json.loads(text)["runs"]) != cited[position]:
            yield f"row {position + 1} is not linked to the runs that it names"
    if texts:
        yield "it has rows that were not frozen"
