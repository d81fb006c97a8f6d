"""What the uploader supplies because a file does not state it."""

from collections.abc import Collection
from difflib import get_close_matches

from runs.importers.bundle import Bundle
from runs.importers.results.nodes import Node
from runs.manifests import kinds
from runs.manifests.problems import InvalidInput, Problem, Where, printable

# The facts that the shared builder takes, whichever format feeds it.
PROVENANCE = ("project", "version", "repository", "license")
_NEEDS = {
    "gpu": ("which device it ran on", "B200"),
    "gpu_count": ("how many accelerators served it", "8"),
    "observed_at": ("when it was measured", "2026-08-01"),
    "unit": ("the unit of its values", "ms"),
    "model": ("which model was served", "Llama-3.1-8B"),
    "level": ("which level its problems belong to", "1"),
    "axes": ("which of its columns are axes", "M,N"),
    "operation": ("which operation it measures", "rmsnorm"),
}


def fact(bundle: Bundle, name: str) -> Node:
    bundle.used_facts.add(name)
    return Node(bundle.options.facts.get(name), Where(f"--fact {name}"))


def missing(bundle: Bundle, where: Where, *names: str) -> InvalidInput:
    """Names the file alone, so that a thousand rows that lack one fact make one error."""
    bundle.missing_facts.update(names)
    message = "does not state {}; give it with --fact {name}=VALUE, such as {name}={}"
    return InvalidInput(
        *(Problem.at(where.file, message.format(*_NEEDS[name], name=name)) for name in names)
    )


def idle_fact(name: str) -> str:
    return f"The fact {name} was ignored: the input states it, or has no use for it."


def warn_of_idle_facts(bundle: Bundle, known: Collection[str]) -> None:
    """Call it when all is read. `known` has the facts of every format."""
    for name, value in bundle.options.facts.items():
        if not value or name in bundle.used_facts:
            continue
        if name not in known:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1))
            bundle.warn(f"No format knows the fact {printable(name)}, so it was ignored.{hint}")
        elif not bundle.problems and bundle.count(*kinds.RUNS):
            bundle.warn(idle_fact(name))


def require(bundle: Bundle, where: Where, *names: str) -> None:
    absent = [name for name in names if not fact(bundle, name)]
    if absent:
        raise missing(bundle, where, *absent)
