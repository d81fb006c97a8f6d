"""Whether and where one can get an implementation's code, and under which licence."""

from typing import NamedTuple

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


class SourceFile(NamedTuple):
    """What is stored of the file that an implementation names as its source."""

    url: str = ""
    is_public: bool = False
    is_withheld: bool = False
    uri: str = ""
    license: str = ""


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


def code_of(repository: str, stated_license: str, file: SourceFile | None) -> Code:
    """The implementation's own licence counts, else the one that its file is published under."""
    names_file, file = file is not None, file or SourceFile()
    license = stated_license or file.license
    if file.is_public:
        return Code("here", file.url, license)
    for place, url in (("repository", repository), ("source", file.uri)):
        if url.startswith(("https://", "http://")):
            return Code(place, url, license)
    place = "withheld" if file.is_withheld else "digest" if names_file else "none"
    return Code(place, "", license)
