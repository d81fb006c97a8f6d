from typing import Literal, NotRequired

from typing_extensions import TypedDict

from runs.manifests.fields import Commit, Count, Digest, Text, TextSet, Token, TokenSet, Url


class Host(TypedDict):
    kind: Literal["github", "huggingface", "gitlab", "other"]
    id: Text


class Package(TypedDict):
    ecosystem: Text
    name: Text


class SoftwareProject(TypedDict):
    name: Text
    kind: NotRequired[Literal["library", "individual", "vendor"]]
    repository: NotRequired[Url]
    homepage: NotRequired[Url]
    host: NotRequired[Host]
    packages: NotRequired[list[Package]]


class ProjectRevision(TypedDict, total=False):
    repository: Url
    commit: Commit
    version: Text
    treeDigest: Digest


class OperationRef(TypedDict):
    specDigest: Digest


class EntryPoint(TypedDict):
    language: Token
    path: NotRequired[Text]
    symbol: NotRequired[Text]
    interface: NotRequired[Token]


class Support(TypedDict):
    hardwareArchitectures: TokenSet
    dtypes: TokenSet
    productsTested: NotRequired[TextSet]
    axes: NotRequired[TextSet]
    layouts: NotRequired[TextSet]


class SourceFile(TypedDict):
    contentDigest: Digest
    fileName: NotRequired[Text]
    sizeBytes: NotRequired[Count]


class Install(TypedDict):
    kind: Literal["git", "pip", "package", "container", "source"]
    repository: NotRequired[Url]
    commit: NotRequired[Commit]
    package: NotRequired[Text]
    version: NotRequired[Text]
    command: NotRequired[Text]


class BuildVariant(TypedDict):
    name: Text
    install: Install
    requirements: NotRequired[dict[Token, Text]]


class LicenseEvidence(TypedDict):
    path: Text
    digest: NotRequired[Digest]


class Licensing(TypedDict, total=False):
    declared: Text
    concluded: Text
    evidence: LicenseEvidence


class ImplementationRevision(TypedDict):
    projectRevision: ProjectRevision
    operation: OperationRef
    callable: EntryPoint
    support: Support
    source: NotRequired[SourceFile]
    buildVariants: NotRequired[list[BuildVariant]]
    licensing: Licensing
