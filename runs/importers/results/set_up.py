"""The driver, toolkit and other set-up that an uploader states, and where a manifest holds them.

They are part of what is hashed, so a result under another driver is never read as a slowdown.
"""

from collections.abc import Callable, Collection
from typing import Any

from runs.importers.options import SET_UP_FACTS
from runs.importers.results.nodes import Node
from runs.importers.results.spelling import stated

_TOOLKIT_OF_VENDOR = {"nvidia": "cuda", "amd": "rocm"}
# What a file may call each of them among its libraries or labels.
_NAMES_IN_FILES = {
    "driver": {"driver", "driver_version"},
    "toolkit": {"toolkit", "cuda", "cuda_version", "rocm", "rocm_version"},
    "setup": {"setup"},
}
# Gives a fact by its name, and counts it as used.
Facts = Callable[[str], Node]


def given_set_up(facts: Facts, vendor: str, in_file: Collection[str]) -> dict[str, str]:
    """What the facts add to the names `in_file`. A toolkit goes by its vendor's name for it."""
    given = {}
    for name in SET_UP_FACTS:
        if _NAMES_IN_FILES[name].isdisjoint(in_file):
            # As a form's field tidies it, so that every way in gives the same digest.
            given[name] = " ".join(facts(name).text("").split())
    if given.get("toolkit") and vendor in _TOOLKIT_OF_VENDOR:
        toolkit, version = _TOOLKIT_OF_VENDOR[vendor], given.pop("toolkit")
        # "CUDA 12.8" and "12.8" are one toolkit.
        if version.lower().startswith(f"{toolkit} "):
            version = version.partition(" ")[2]
        given[toolkit] = version
    return stated(given)


def with_set_up(environment: dict[str, Any], facts: Facts) -> dict[str, Any]:
    """An environment's spec with what the facts add. Without them it is unchanged."""
    software = dict(environment["software"])
    libraries = software.get("libraries", {})
    in_file = {*software, *libraries}
    if "cudaToolkit" in software:
        in_file.add("cuda")
    given = given_set_up(facts, environment["hardware"]["vendor"], in_file)
    if "driver" in given:
        software["driver"] = given.pop("driver")
    if "cuda" in given:
        software["cudaToolkit"] = given.pop("cuda")
    # The manifest format has no field for the rest, and other readers refuse a new one.
    if given:
        software["libraries"] = libraries | given
    return environment | {"software": software}
