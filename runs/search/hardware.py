"""Every name by which a question may call a GPU."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TypeVar

from runs.models import Hardware
from runs.policy.gpus import DEVICES, GENERATIONS, identify
from runs.policy.serving_words import device_of
from runs.policy.words import key_of, split_words

T = TypeVar("T")
_BRANDS = frozenset({"nvidia", "amd", "intel", "geforce", "tesla", "instinct", "radeon", "quadro"})


def hardware_names(known: Iterable[Hardware]) -> dict[str, set[int]]:
    """From a name's key to the hardware that it covers; to none for a GPU that has no runs."""
    names: dict[str, set[int]] = defaultdict(set)
    for device in DEVICES:
        for spelling in (device.product, *device.spellings):
            for name in _names(spelling, device.vendor, device.architecture):
                names[name] |= set()
    for row in known:
        for spelling in (row.name, row.slug, *(row.device.spellings if row.device else ())):
            for name in _names(spelling, row.vendor, row.architecture):
                names[name].add(row.id)
    return {name: ids for name, ids in names.items() if name not in ("", "unknown")}


def accelerator_names(accelerators: Iterable[str]) -> dict[str, set[str]]:
    """The same for serving runs, which state their accelerator as text."""
    names: dict[str, set[str]] = defaultdict(set)
    for accelerator in accelerators:
        written = re.sub(r"\((?:R|TM)\)", "", accelerator)
        device = device_of(written) or identify(written)
        for spelling in (written, device.product, *device.spellings):
            for name in _names(spelling, device.vendor, device.architecture):
                names[name].add(accelerator)
    return {name: found for name, found in names.items() if name not in ("", "unknown")}


@lru_cache(maxsize=1024)
def _names(product: str, vendor: str, architecture: str) -> tuple[str, ...]:
    return tuple(_each_name(product, vendor, architecture))


def _each_name(product: str, vendor: str, architecture: str) -> Iterator[str]:
    yield from (key_of(product), key_of(vendor), key_of(architecture))
    if architecture in GENERATIONS:
        # In a question, "ada" means adaptive. `CDNA` covers `CDNA 3`.
        generation = GENERATIONS[architecture].removeprefix("Ada ")
        yield from (key_of(generation), key_of(generation.split()[0]))
    words = split_words(product)
    model = next((n for n, word in enumerate(words) if not word.isalpha()), len(words))
    unbranded = [word for word in words if word not in _BRANDS]
    yield "".join(unbranded)
    # `H100` covers `H100 SXM`, and `MI300` covers `MI300X`. A bare number is a size.
    for start in range(model + 1):
        for end in range(model + 1, len(words) + 1):
            for brand in ("", key_of(vendor)):
                name = brand + "".join(words[start:end])
                if not name.isdigit():
                    yield name
                    if words[model].startswith("mi") and end == model + 1:
                        yield name.rstrip("xa")


def same_model(names: Mapping[str, set[T]], asked: str) -> set[T]:
    """The hardware that the name covers once its form factor and memory are left off."""
    words = split_words(re.sub(r"(?i)(?<=[0-9])(?=sxm|pcie|nvl)", " ", asked))
    models = ("".join(words[:end]) for end in range(len(words) - 1, 0, -1))
    return next((names[each] for each in models if names.get(each) and not each.isalpha()), set())
