"""A solution as an implementation. Its identity is its content, not its name."""

import json
from typing import Any

from runs.importers.entries import Details
from runs.importers.listings import joined
from runs.importers.results.facts import fact
from runs.importers.results.nodes import Node
from runs.importers.results.spelling import labelled, stated, token
from runs.importers.results.writer import Writer
from runs.manifests import kinds
from runs.manifests.canonical import digest_of_bytes
from runs.policy.gpus import identify
from runs.policy.workloads import UNKNOWN

_BUILD_KEYS = ("dependencies", "binding", "destination_passing_style", "compile_options")


def _from_solution(solution: Node, writer: Writer) -> dict[str, Any]:
    build = solution["spec"].required()
    languages = [*build["languages"].items(), build["language"]]
    path, _, symbol = build["entry_point"].text("").rpartition("::")
    files = {s["path"].text(): s["content"].content() for s in solution["sources"].items()}
    licence = (solution["license"] or fact(writer.bundle, "license")).text("")
    settings = {key: build[key].value for key in _BUILD_KEYS}
    tree = json.dumps([files, stated(settings)], sort_keys=True)
    spec: dict[str, Any] = {
        "projectRevision": {"treeDigest": digest_of_bytes(tree.encode())},
        "callable": stated(
            {"language": token(languages[0].text(UNKNOWN)), "path": path, "symbol": symbol}
        ),
        "licensing": stated({"declared": licence}),
    }
    if files:
        name = next(iter(files)) if len(files) == 1 else "sources.txt"
        spec["source"] = writer.source(joined(files), name, licence)
    else:
        spec["callable"]["symbol"] = solution["name"].text()
    return spec


def add_implementation(
    writer: Writer, name: str, solution: Node | None, operation: str, dtypes: list[str]
) -> str:
    """`solution` is None when a trace names one that did not come."""
    support: dict[str, Any] = {"hardwareArchitectures": [UNKNOWN], "dtypes": dtypes}
    spec: dict[str, Any] = {
        "projectRevision": {},
        "operation": {"specDigest": operation},
        "callable": {"language": UNKNOWN, "symbol": name},
        "support": support,
        "licensing": {},
    }
    author = description = ""
    if solution:
        spec |= _from_solution(solution, writer)
        author, description = solution["author"].text(""), solution["description"].content()
        targets = [each.text() for each in solution["spec"]["target_hardware"].items()]
        products = [identify(each).product for each in targets if each != "LOCAL"]
        support |= stated({"productsTested": products})
    authors = [{"name": author}] if author else []
    project = fact(writer.bundle, "project").text("") or author or "Unattributed traces"
    metadata = labelled(name, authors=authors, description=description[:2000])
    details = Details(project_slug=writer.project(project))
    return writer.add(kinds.IMPLEMENTATION, spec, metadata, details)
