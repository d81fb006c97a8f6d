"""What a planned commit would make public."""

from itertools import islice
from typing import Any

from runs.actions.privacy import new_entries, new_public_files
from runs.actions.publish import forecast
from runs.history.actions.publishing import Publication
from runs.manifests import kinds
from runs.manifests.manifest import envelope

MOST_LISTED = 500
# Runs come last, so that a list that is cut short still has what they share.
_KINDS = sorted(kinds.SPECS, key=lambda kind: kind == kinds.RUN)


def would_be_public(publication: Publication) -> dict[str, Any]:
    """Plain JSON data. Each list has at most MOST_LISTED entries."""
    planned, revision = publication.planned, publication.revision
    manifests = (entry.manifest for entry in new_entries(planned.bundle, *_KINDS))
    files = new_public_files(planned.bundle)
    return {
        "commit": revision.sha,
        "branch": revision.branch,
        "repository": publication.token.project.tracking.repository or revision.repository or None,
        "runs": [run for run in forecast(planned, MOST_LISTED)["runs"] if not run["known"]],
        "manifests": [
            envelope(manifest.kind, manifest.spec, manifest.metadata)
            for manifest in islice(manifests, MOST_LISTED)
        ],
        "files": [
            {
                "where": file.found_at,
                "name": file.file_name,
                "kind": file.kind,
                "digest": file.digest,
                "sizeBytes": file.size_bytes,
            }
            for file in islice(files, MOST_LISTED)
        ],
        "totalFiles": publication.exposure["files"],
    }
