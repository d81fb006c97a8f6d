from typing import NotRequired

from typing_extensions import TypedDict

from runs.manifests.fields import Description, Digest, Name, Text, Title, Token, Url


class Ref(TypedDict):
    uri: Text
    digest: Digest


class Author(TypedDict, total=False):
    name: Text
    github: Text


class SourceRef(TypedDict):
    url: Url


class Metadata(TypedDict):
    name: Name
    title: NotRequired[Title]
    description: NotRequired[Description]
    labels: NotRequired[dict[Token, Text]]
    authors: NotRequired[list[Author]]
    sourceRefs: NotRequired[list[SourceRef]]
