"""Whether and where one can get a file or an implementation's code, and under which licence."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from runs.policy.licenses import is_permissive

NO_LICENSE = "licence not stated"
# What is said of each kind of place.
PLACES = {
    "here": "Code available here",
    "repository": "Code in its repository",
    "source": "Code at its source",
    "withheld": "Code withheld",
    "digest": "Code known only by its digest",
    "none": "No public code",
}


def is_web_address(text: str) -> bool:
    return text.startswith(("https://", "http://"))


def source_refs(metadata: Mapping[str, Any]) -> list[str]:
    """The web addresses that a manifest gives for where it came from."""
    return [ref["url"] for ref in metadata.get("sourceRefs", []) if is_web_address(ref["url"])]


class NamedFile(NamedTuple):
    """What is known of a file that a manifest names: source code, a log or samples."""

    url: str = ""
    is_public: bool = False
    is_withheld: bool = False
    uri: str = ""
    license: str = ""

    @property
    def web_address(self) -> str:
        return self.uri if is_web_address(self.uri) else ""

    @property
    def place(self) -> str:
        if self.is_public:
            return "here"
        if self.web_address:
            return "source"
        return "withheld" if self.is_withheld else "digest"

    @property
    def can_be_had(self) -> bool:
        return self.place in ("here", "source")


class Code(NamedTuple):
    place: str = "none"
    url: str = ""
    license: str = ""

    @property
    def is_public(self) -> bool:
        return bool(self.url)

    @property
    def is_usable(self) -> bool:
        """Whether anyone can get it, and reuse it with no more than a notice."""
        return self.is_public and is_permissive(self.license)

    @property
    def words(self) -> str:
        return PLACES[self.place]

    @property
    def license_words(self) -> str:
        return self.license.removeprefix("LicenseRef-") or NO_LICENSE


def _file_in(address: str, refs: Sequence[str]) -> str:
    """The file that a ref names within a repository or data set, else the address of the whole."""
    root = address.removesuffix("/").removesuffix(".git")
    files = (ref for ref in refs if ref.startswith((f"{root}/blob/", f"{root}/-/blob/")))
    return next(files, address)


def code_of(
    repository: str, stated_license: str, file: NamedFile | None, refs: Sequence[str] = ()
) -> Code:
    """The implementation's own licence counts, else the one that its file is published under."""
    license = stated_license or (file.license if file else "")
    if file and file.place == "here":
        return Code("here", file.url, license)
    if is_web_address(repository):
        return Code("repository", _file_in(repository, refs), license)
    if file is None:
        return Code("none", "", license)
    return Code(file.place, _file_in(file.web_address, refs), license)
