"""What a person may paste for a run: an address of it, its digest or a prefix, or a UUID."""

import re
from urllib.parse import unquote
from uuid import UUID

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ADDRESS = re.compile(r"[^?#]*?(?:^|/)(?:serving-)?runs/([^/?#\s]*)", re.I)
# In running text a few digits may be a size, so a prefix needs a letter, 16 digits or `sha256:`.
IN_TEXT = re.compile(
    r"(?:https?://\S*/|(?<!\S)(?:\S*/)?runs/)?(?<!\w)"
    rf"(?P<ref>{_UUID}|(?:sha256:|(?<=runs/)|(?=[0-9]*[a-f])|(?=[0-9]{{16}}))[0-9a-f]{{8,64}})"
    r"(?!\w)(?:[/?#]\S*)?",
    re.I | re.A,
)


def bare_ref(pasted: str) -> str:
    """The reference in the address of any of a run's pages. Other text is only trimmed."""
    address = _ADDRESS.match(pasted.strip())
    return unquote(address[1]) if address else re.split("[?#]", pasted)[0].strip().strip("/")


def parse_ref(pasted: str) -> str | UUID | None:
    """The first 8 to 64 hex digits of a digest, or a catalog UUID, or None if it is neither."""
    ref = bare_ref(pasted).lower()
    if match := re.fullmatch(r"(?:sha256:)?([0-9a-f]{8,64})", ref):
        return match[1]
    return UUID(ref) if re.fullmatch(_UUID, ref) else None


def whole_digest(pasted: str) -> str | None:
    """`sha256:` and all 64 digits, if that many were given."""
    digits = parse_ref(pasted)
    return f"sha256:{digits}" if isinstance(digits, str) and len(digits) == 64 else None
