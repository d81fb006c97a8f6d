"""What makes a series, and how commits, branches and repositories are written."""

import re
from collections.abc import Hashable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from runs.manifests.canonical import digest_of, hex_of

# A series stops ranking once its job has gone on without it for both of these.
ABSENT_FROM_UPLOADS, ABSENT_FOR = 3, timedelta(days=14)
# A report says so if what it compares with is older than this.
OLD_BASELINE = timedelta(days=14)
SHA = r"[0-9a-f]{7,64}"
# Git's own rule, less its corners. Two dots would also read as a range.
BRANCH = r"(?!.*\.\.)(?![-/])[^\x00-\x20\x7f-\x9f~^:?*\[\\]*[^\x00-\x20\x7f-\x9f~^:?*\[\\/.]"
_REMOTE = re.compile(
    r"(?:https://(?:[^/]*@)?(?P<web>[\w.-]+(?::\d+)?)/|ssh://(?:[^/]*@)?(?P<ssh>[\w.-]+)(?::\d+)?/"
    r"|[\w.-]+@(?P<scp>[\w.-]+):)(?P<path>[\w.~/-]+?)(?:\.git)?/?",
    re.ASCII,
)


def short_key(*parts: Any) -> str:
    return hex_of(digest_of({"parts": list(parts)}))[:20]


class Identity(NamedTuple):
    """A series, on whichever branch. The protocol and environment go by their digests."""

    case_key: str
    protocol: str
    environment: str
    metric: str

    def key_on(self, branch: str) -> str:
        return short_key(*self, branch)

    def setting(self, dtypes: Sequence[str]) -> Hashable:
        """What a case of these types keeps through a rename."""
        return tuple(dtypes), self.protocol, self.environment, self.metric


def web_address(remote: str) -> str:
    """A git remote's https address, without any password. Empty if it has none."""
    found = _REMOTE.fullmatch(remote.strip())
    host = found and (found["web"] or found["ssh"] or found["scp"])
    return f"https://{host}/{found['path']}" if found else ""
