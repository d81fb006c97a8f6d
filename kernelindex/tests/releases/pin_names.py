"""Lists the public Python names of the code on PYTHONPATH, with their parameters.

Run it as docs/compatibility.md says.
"""

import ast
import inspect
import os
import pkgutil
import sys
import tempfile
import textwrap
from enum import EnumType
from importlib import import_module
from pathlib import Path
from types import FunctionType, MethodType

import django

WHOLE_PACKAGES = ["runs.manifests", "runs.policy", "runs.importers"]
APPS = ["runs", "attestations"]
# Their functions and classes.
ACTIONS = [
    "corrections",
    "editorial",
    "merging",
    "trust",
    "ingest",
    "imports",
    "publish",
    "restore",
    "verify",
    "reruns",
    "runners",
]
SINGLE_NAMES = [
    "kernelindex.wsgi:application",
    "runs.actions.export:export_to",
    "runs.actions.export_job:build_export",
    "runs.actions.import_job:run_import",
    "runs.actions.writing:Refused",
    # The first migration imports it.
    "runs.models.imports:current_version",
]
# A program gets a plan from `plan`, reads its report and hands it on.
OPAQUE = {"runs.actions.publish:Plan"}
INNER = {"runs.actions.editorial:current_value", "runs.actions.ingest:label_for"}


def parameters(value):
    """As in a `def`, with `...` for each default. Empty for what is not a function or a class."""
    if not isinstance(inspect.unwrap(value), FunctionType | MethodType | type):
        return ""
    if inspect.isclass(value) and (isinstance(value, EnumType) or not is_ours(value)):
        return ""
    try:
        found = inspect.signature(value).parameters.values()
    except ValueError:
        return ""
    bare = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in found
    ]
    return str(inspect.Signature(bare)).replace("Ellipsis", "...")


def is_ours(value):
    return value.__module__.split(".")[0] in APPS


def statements(scope):
    if inspect.ismodule(scope):
        return ast.parse(inspect.getsource(scope)).body
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(scope))).body[0].body
    except OSError:  # A class that a call made.
        return []


def defined_in(scope):
    """The public names that the source of a module or a class gives, imports aside."""
    for node in statements(scope):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names = [node.name]
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            stored = (n for n in ast.walk(node) if isinstance(getattr(n, "ctx", 0), ast.Store))
            names = [n.id for n in stored if isinstance(n, ast.Name)]
        else:
            continue
        yield from (name for name in names if name[0] != "_" and hasattr(scope, name))


def members(cls):
    return {name for base in cls.__mro__ if is_ours(base) for name in defined_in(base)} - {"Meta"}


def described(name):
    if name in INNER:
        return
    value = pkgutil.resolve_name(name)
    yield name if name in OPAQUE else name + parameters(value)
    if inspect.isclass(value) and name not in OPAQUE:
        for member in members(value):
            yield from described(f"{name}.{member}")


def public_names():
    for package in WHOLE_PACKAGES:
        for found in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            module = import_module(found.name)
            if Path(module.__file__).stat().st_size:
                names = {*defined_in(module), *getattr(module, "__all__", [])}
                yield from (f"{found.name}:{name}" for name in names)
    for action in ACTIONS:
        module = import_module(f"runs.actions.{action}")
        for name in getattr(module, "__all__", None) or defined_in(module):
            value = getattr(module, name)
            if isinstance(value, FunctionType | type) and module.__name__ in value.__module__:
                yield f"{module.__name__}:{name}"
    for app in APPS:
        for model in django.apps.apps.get_app_config(app).get_models():
            package = import_module(f"{app}.models")
            home = package.__name__ if hasattr(package, model.__name__) else model.__module__
            yield f"{home}:{model.__name__}"
            methods = members(type(model.objects.all()))
            yield from (f"{home}:{model.__name__}.objects.{name}" for name in methods)
    yield from SINGLE_NAMES


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DJANGO_SETTINGS_MODULE"] = "kernelindex.settings"
        os.environ["KERNELINDEX_DATA_DIR"] = scratch
        django.setup()
        lines = sorted({line for name in public_names() for line in described(name)})
    (target := Path(sys.path[0]) / import_module("runs").__version__).mkdir(exist_ok=True)
    (target / "names.txt").write_text("\n".join(lines) + "\n")
