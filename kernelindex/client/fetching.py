"""Gets a problem and a run's code, from the site or their source, and checks each by its digest.

It runs nothing, and does not take the site's word: each digest leads back to the one asked for.
"""

import ast
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from kernelindex.client.connection import Connection, ServerError, run_path
from kernelindex.client.fetched_cases import CaseFetcher, limit_of
from kernelindex.measure.code import (
    Code,
    inner_path,
    read_record,
    solution_code,
    top_level_names,
)
from kernelindex.measure.problems import Problem, defined_problem, kernelbench_problem
from runs.importers.formats.measure.specs import Spec, digest_of_spec, with_reference
from runs.importers.listings import split
from runs.importers.results import definitions
from runs.importers.results.nodes import Node
from runs.manifests import kinds
from runs.manifests.canonical import digest_of_bytes, hex_of
from runs.manifests.limits import MIB
from runs.manifests.problems import InvalidInput, Where
from runs.policy import measuring
from runs.policy.permalinks import parse_ref
from runs.policy.workloads import has_signature
from runs.sync.fetching import Fetcher

# Hugging Face, and where it redirects to for large files.
KNOWN_HOSTS = ("huggingface.co", "*.huggingface.co", "*.hf.co")
_MOST_BYTES = 2048 * MIB


@dataclass
class Fetched:
    # What the site says of the operation, and of the run if one was asked for.
    operation: dict[str, Any] | None
    run: dict[str, Any] | None = None
    problem: Problem | None = None
    code: Code | None = None
    # The limit on the error, where the case has another than its types give.
    limit: float | None = None
    # Why it cannot be measured here, and where to look instead.
    missing: list[str] = field(default_factory=list)
    links: list[dict[str, str]] = field(default_factory=list)
    # What its reader should know before anything runs.
    cautions: list[str] = field(default_factory=list)

    @property
    def is_of_the_reference(self) -> bool:
        """Whether the run timed the reference itself, compiled or not."""
        if not self.problem or not self.code:
            return False
        reference = self.problem.reference
        return (self.code.files, self.code.symbol) == (reference.files, reference.symbol)

    @property
    def obstacles(self) -> list[str]:
        if not self.missing:
            return []
        return [*self.missing, *(f"{link['label']}: {link['url']}" for link in self.links)]


def _require_digest(what: str, found: str, wanted: str) -> None:
    if found != wanted:
        raise ServerError(
            f"{what} does not have the digest that names it, so it was not used. "
            f"It should be {wanted}, and is {found}."
        )


def fetch_any(server: Connection, reference: str, scratch: Path) -> Fetched:
    """A run, or else an operation, by its digest, slug or address."""
    _, is_operation, rest = urlsplit(reference).path.partition("/operations/")
    if not is_operation and parse_ref(reference):
        try:
            return fetch_run(server, reference, scratch)
        except ServerError as error:
            if error.status != 404:
                raise
    slug = unquote(rest.split("/")[0]) if is_operation else reference.strip()
    try:
        held = server.get(f"/operations/{quote(slug, safe=':', errors='replace')}/problem")
    except ServerError as error:
        if error.status != 404:
            raise
        raise ServerError(f"{server.server} has no run or operation called {slug}.") from None
    fetched = Fetched(held, missing=list(held["missing"]), links=held["links"])
    _add_problem(fetched, held, _fetcher_in(scratch), scratch)
    return fetched


def fetch_run(server: Connection, reference: str, scratch: Path) -> Fetched:
    run = server.get(run_path(reference))
    spec = run["manifest"]["run"]["spec"]
    digest, digits = digest_of_spec(kinds.RUN, spec), parse_ref(reference)
    _require_digest("The run", digest, run["run"]["digest"])
    if isinstance(digits, str) and not hex_of(digest).startswith(digits):
        raise ServerError(f"{server.server} answered with another run than {digits}.")
    held = server.get(f"{run_path(digest)}/reproduction")
    fetched = Fetched(held["problem"], run, missing=list(held["missing"]), links=held["links"])
    fetcher = _fetcher_in(scratch)
    if held["problem"]:
        for case in held["problem"]["cases"]:
            _require_digest("The case", digest_of_spec(kinds.CASE, case), spec["workloadDigest"])
        _add_problem(fetched, held["problem"], fetcher, scratch)
    if held["code"] is not None or held["solutionUrl"]:
        implementation = run["implementation"]["spec"]
        found = digest_of_spec(kinds.IMPLEMENTATION, implementation)
        _require_digest("The implementation", found, spec["implementationDigest"])
        if held["code"] is not None:
            code = _code_from_site(held["code"], implementation, fetched.problem)
        else:
            code = _code_from_source(fetcher, held["solutionUrl"], implementation, fetched)
        name = run["implementation"]["name"]
        fetched.code = replace(code, name=name, license=held["license"] or "")
    return fetched


def _fetcher_in(scratch: Path) -> Fetcher:
    downloads = scratch / "downloads"
    downloads.mkdir(exist_ok=True)
    return Fetcher(downloads, hosts=KNOWN_HOSTS, most_bytes=_MOST_BYTES)


def _downloaded_record(fetcher: Fetcher, url: str) -> Node:
    return read_record(fetcher.download(url), name=url)


def _add_problem(fetched: Fetched, held: dict[str, Any], fetcher: Fetcher, scratch: Path) -> None:
    spec, digest = held["spec"], held["digest"]
    _require_digest("The operation", digest_of_spec(kinds.OPERATION, spec), digest)
    for case in held["cases"]:
        _require_digest("The case's operation", digest, case["operationSpecDigest"])
    if held["text"] is not None and not has_signature(spec):
        problem = _model_problem(held)
    elif held["text"] is not None:
        problem = _defined_problem(_record_in(held["text"]), digest)
    elif held["definitionUrl"]:
        problem = _defined_problem(_downloaded_record(fetcher, held["definitionUrl"]), digest)
    else:
        return
    if "artifact" not in spec.get("reference", {}):
        fetched.cautions.append(
            "The operation's digest covers the reference's signature, but not its text."
        )
    cases = CaseFetcher(problem, held, fetcher, scratch / "inputs")
    reference = replace(problem.reference, license=held["license"] or "")
    lines = cases.lines()
    fetched.problem = replace(problem, reference=reference, workloads=lines, folder=cases.folder)
    fetched.cautions += cases.cautions
    if fetched.run and held["cases"]:
        fetched.limit = limit_of(held["cases"][0], spec)


def _record_in(text: str) -> Node:
    where = Where("the site's definition")
    try:
        return Node(json.loads(text), where)
    except (ValueError, RecursionError):
        raise InvalidInput.at(where, "is not JSON") from None


def _model_problem(held: dict[str, Any]) -> Problem:
    wanted = held["spec"]["reference"]["artifact"]["digest"]
    _require_digest("The problem", digest_of_bytes(held["text"].encode()), wanted)
    return kernelbench_problem(held["name"], held["text"], Where("the site's problem"))


def _defined_problem(definition: Node, wanted: str) -> Problem:
    problem = defined_problem(definition, [])
    signature = definitions.operation_spec(definition)
    # As a leaderboard, a trace and a measurement each state the operation.
    ways = (
        signature,
        signature | {"reference": {"language": "python"}},
        with_reference(signature, digest_of_bytes(problem.reference.text.encode())),
    )
    if wanted not in (digest_of_spec(kinds.OPERATION, spec) for spec in ways):
        raise ServerError(
            f"{definition.where} does not give the operation's digest, so it was not used."
        )
    return problem


def _code_from_site(text: str, implementation: Spec, problem: Problem | None) -> Code:
    source, entry = implementation["source"], implementation["callable"]
    _require_digest("The code", digest_of_bytes(text.encode()), source["contentDigest"])
    try:
        path = inner_path(entry.get("path") or source.get("fileName") or "kernel.py")
        files = {inner_path(name): content for name, content in split(text, path)}
    except ValueError as error:
        raise ServerError(f"The code names a file outside its folder: {error}") from None
    # An owner's name may stand before the function's.
    symbol = entry.get("symbol", "").rpartition("::")[2]
    interface = entry.get("interface") or _interface_of(files.get(path, ""), symbol, problem)
    return Code("", files, path, symbol, interface)


def _interface_of(text: str, symbol: str, problem: Problem | None) -> str:
    """A trace's manifest does not say whether its solution takes the outputs as arguments."""
    function = top_level_names(text).get(symbol)
    if problem is None or problem.definition is None or not isinstance(function, ast.FunctionDef):
        return measuring.RETURNS
    required = len(function.args.posonlyargs + function.args.args) - len(function.args.defaults)
    takes_more = required > len(problem.definition["inputs"].pairs())
    return measuring.DESTINATION if takes_more else measuring.RETURNS


def _code_from_source(fetcher: Fetcher, url: str, implementation: Spec, fetched: Fetched) -> Code:
    code = solution_code(_downloaded_record(fetcher, url))
    wanted = implementation["source"]["contentDigest"]
    if digest_of_bytes(code.text.encode()) == wanted:
        return code
    # The catalog's digest is that of the file with the entry point.
    entry = code.files[code.path]
    _require_digest(f"The code at {url}", digest_of_bytes(entry.encode()), wanted)
    others = ", ".join(path for path in code.files if path != code.path)
    fetched.cautions.append(
        f"No digest covers the solution's other files, so they are left out: {others}."
    )
    return replace(code, files={code.path: entry})
