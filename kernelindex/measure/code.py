"""The code that is measured, as text. Nothing here runs it."""

import ast
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import decode_source
from pathlib import Path, PurePosixPath

from kernelindex.measure.errors import CannotMeasure
from runs.importers.files import InputFile
from runs.importers.listings import joined
from runs.importers.results.nodes import Node
from runs.manifests.limits import MIB, size_text
from runs.manifests.problems import InvalidInput
from runs.policy import measuring

REFERENCE, COMPILED_REFERENCE = "reference", "torch.compile"
FUNCTION, NEW_MODEL = "run", "ModelNew"
OWN_HARNESSES = (
    "Use the source's own command: `sol-execbench PROBLEM --solution solution.json`, or "
    "`flashinfer-bench run --local DATA_SET`."
)
_LARGEST_FILE = 2 * MIB
SPDX_LINE = re.compile(r"^[ \t]*#[ \t]*SPDX-License-Identifier:(.*)", re.MULTILINE)


@dataclass(frozen=True)
class Code:
    name: str
    # Each file's text, by its path.
    files: Mapping[str, str]
    # The file and the name in it that are called, and how.
    path: str
    symbol: str = FUNCTION
    interface: str = measuring.RETURNS
    # The licence that came with it, if its files do not state one themselves.
    license: str = ""
    # Where it lies on disk. Without one it is written to a temporary folder.
    folder: Path | None = None

    @property
    def text(self) -> str:
        return joined(self.files)

    @property
    def language(self) -> str:
        uses_triton = re.search(r"^\s*(import|from) triton\b", self.text, re.MULTILINE)
        return "triton" if uses_triton else "python"

    def license_or(self, given: str) -> str:
        """One file's line does not speak for another, so each file must be covered."""
        covering = []
        for text in self.files.values():
            line = SPDX_LINE.search(text)
            covering.append(self.license or (line[1].strip()[:200] if line else "") or given)
        if not all(covering):
            return ""
        distinct = sorted(set(covering))
        return distinct[0] if len(distinct) == 1 else " AND ".join(f"({x})" for x in distinct)


def read_python(path: Path) -> str:
    """As Python reads it: in the encoding that it declares, and with any line ending."""
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise InvalidInput.at(str(path), f"is past the limit of {size_text(_LARGEST_FILE)}")
        text = decode_source(path.read_bytes())
    except OSError as error:
        raise InvalidInput.at(str(path), f"cannot be read: {error.strerror}") from None
    except (SyntaxError, UnicodeError):
        text = "\0"
    if "\0" in text:
        raise InvalidInput.at(str(path), "is not text that Python can read; save it as UTF-8")
    return text


def as_python_reads(text: str) -> str:
    """Once it is a file. An encoding that it declares could turn a comment into code."""
    try:
        return decode_source(text.encode())
    except (SyntaxError, UnicodeError, LookupError):
        return text


def read_records(path: Path, name: str = "") -> list[Node]:
    """The values in a JSON or JSON Lines file. Messages call it by `name`, or else by its path."""
    try:
        documents = list(InputFile(name or str(path), path).documents())
    except OSError as error:
        raise InvalidInput.at(str(path), f"cannot be read: {error.strerror}") from None
    problems = [problem for document in documents for problem in document.problems]
    if problems:
        raise InvalidInput(*problems)
    return [Node(each.value, each.where) for each in documents if each.value is not None]


def read_record(path: Path, name: str = "") -> Node:
    records = read_records(path, name)
    if len(records) != 1:
        message = f"must hold one JSON object (found {len(records)})"
        raise InvalidInput.at(name or str(path), message)
    return records[0]


def top_level_names(text: str) -> dict[str, ast.stmt]:
    """A file's functions and classes. Empty if it does not parse, which loading will report."""
    with suppress(SyntaxError, RecursionError):
        definitions = (ast.FunctionDef, ast.ClassDef)
        return {node.name: node for node in ast.parse(text).body if isinstance(node, definitions)}
    return {}


def inner_path(path: str) -> str:
    """Raises ValueError unless the path stays inside the folder that it is written to."""
    parts = PurePosixPath(path).parts
    if not parts or path.startswith("/") or ".." in parts or re.search(r"[\\:\x00-\x1f]", path):
        raise ValueError(path)
    return "/".join(parts)


def write_files(files: Mapping[str, str], folder: Path) -> None:
    for path, text in files.items():
        target = folder / inner_path(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text.encode())


def solution_code(solution: Node) -> Code:
    """From a `solution.json` of SOL-ExecBench or FlashInfer-Bench."""
    name, build = solution["name"].text(), solution["spec"].required()
    path, _, symbol = build["entry_point"].text().rpartition("::")
    if not path or not symbol:
        raise build["entry_point"].wrong("must be FILE::FUNCTION")
    files = {}
    for source in solution["sources"].items():
        try:
            files[inner_path(source["path"].text())] = source["content"].content()
        except ValueError:
            raise source["path"].wrong("must be a path inside the solution") from None
    path = path.removeprefix("./")
    if path not in files:
        raise build["entry_point"].wrong("must name one of the solution's sources")
    style = build["destination_passing_style"]
    interface = measuring.RETURNS if style and not style.flag() else measuring.DESTINATION
    return Code(name, files, path, symbol, interface, solution["license"].text(""))


def require_python(code: Code) -> Code:
    if not code.path.endswith(".py"):
        raise CannotMeasure(
            f"{code.name} is not called from Python, and this command compiles no C++ or CUDA "
            f"solution. {OWN_HARNESSES} Or wrap it in a Python file, with load_inline."
        )
    return code


def read_candidate(argument: str, *, prefers_model: bool) -> Code:
    """From `file.py`, `file.py:function` or `solution.json`."""
    file_name, colon, symbol = argument.rpartition(":")
    if not (colon and symbol.isidentifier()):
        file_name, symbol = argument, ""
    path = Path(file_name.removesuffix(":"))
    if path.suffix.lower() == ".json":
        return require_python(solution_code(read_record(path)))
    text = read_python(path)
    if path.suffix.lower() != ".py":
        raise InvalidInput.at(str(path), "must be a Python file or a solution.json")
    names = top_level_names(text)
    if not symbol:
        in_order = (NEW_MODEL, FUNCTION) if prefers_model else (FUNCTION, NEW_MODEL)
        symbol = next((name for name in in_order if name in names), in_order[0])
    is_class = symbol == NEW_MODEL or isinstance(names.get(symbol), ast.ClassDef)
    return Code(
        name=path.stem if symbol in (FUNCTION, NEW_MODEL) else f"{path.stem}:{symbol}",
        files={path.name: text},
        path=path.name,
        symbol=symbol,
        interface=measuring.MODEL if is_class else measuring.RETURNS,
        folder=path.absolute().parent,
    )


def named_apart(codes: Sequence[Code]) -> list[Code]:
    """The second of one name becomes `name (2)`."""
    named: dict[str, Code] = {}
    for code in codes:
        name, number = code.name[:190], 1
        while name in named:
            number += 1
            name = f"{code.name[:190]} ({number})"
        named[name] = replace(code, name=name)
    return list(named.values())
