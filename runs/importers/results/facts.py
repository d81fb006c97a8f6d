"""What the uploader supplies because a file does not state it."""

from runs.importers.bundle import Bundle
from runs.importers.results.nodes import Node
from runs.manifests.problems import InvalidInput, Problem, Where

# The facts that the shared builder takes, whichever format feeds it.
PROVENANCE = ("project", "version", "repository", "license")
_NEEDS = {
    "gpu": ("which device it ran on", "B200"),
    "observed_at": ("when it was measured", "2026-08-01"),
    "unit": ("the unit of its values", "ms"),
    "level": ("which level its problems belong to", "1"),
    "axes": ("which of its columns are axes", "M,N"),
    "operation": ("which operation it measures", "rmsnorm"),
}


def fact(bundle: Bundle, name: str) -> Node:
    return Node(bundle.options.facts.get(name), Where(f"--fact {name}"))


def missing(bundle: Bundle, where: Where, *names: str) -> InvalidInput:
    """Names the file alone, so that a thousand rows that lack one fact make one error."""
    bundle.missing_facts.update(names)
    message = "does not state {}; give it with --fact {name}=VALUE, such as {name}={}"
    return InvalidInput(
        *(Problem.at(where.file, message.format(*_NEEDS[name], name=name)) for name in names)
    )


def require(bundle: Bundle, where: Where, *names: str) -> None:
    if absent := [name for name in names if not fact(bundle, name)]:
        raise missing(bundle, where, *absent)
