"""Headings and labels that name a case or a device, where others name an implementation."""

import re

from runs.importers.tabular import cells, words
from runs.policy.gpus import identify, known_device
from runs.policy.workloads import UNKNOWN

# The key of a case that is a device. No parameter's name has a space.
DEVICE = "on device"
_DTYPE = re.compile(r"(torch\.)?(b?fp?|b?float|u?int|tf)\d+(_?e\dm\d\w*)?|half", re.I)
# Such as `2k`, `2^20` or `1024³`, after the parameter's name if it has one.
_SIZE = re.compile(r"([a-z][a-z_ ]*?)?[ _]?(\d+ ?[km]|\d+\^\d+|\d+[²³]|\d+)", re.I)
_GPU = re.compile(r"\b((rtx|gtx|mi) ?\d{3}|[ahl][1-9]00?\b)", re.I)
_DEVICE_WORD = re.compile(
    r"\d+[a-z]*|[a-z]{1,3}\d+[a-z]{0,2}|nvidia|geforce|tesla|quadro|[rg]tx|amd|instinct|radeon|rx|mi"
    r"|sxm|pcie|nvl|oam|laptop|ti|super|ada|pro|xtx?|blackwell|dgx|spark|gb|[cg]pu"
)
_GAP = re.compile(r"[\s_/,()\[\]-]+")


def is_dtype(text: str) -> bool:
    return bool(_DTYPE.fullmatch(text))


def _size_in(name: str) -> dict[str, str]:
    match = _SIZE.fullmatch(name)
    if not match:
        return {}
    key = "_".join(words.words_in(match[1] or "size"))
    # `k1` is a kernel and `dim1` an axis, while `N1024` and `bs1` are sizes.
    size = match[2]
    names_a_size = set(key.split("_")) <= words.SIZES or (key == "n" and len(size) > 2)
    may_be_an_index = len(size) == 1 and not key.startswith("b")
    if not names_a_size or may_be_an_index:
        return {}
    return {key: size.lower().replace(" ", "")}


def _is_device(name: str) -> bool:
    """Whether it names a device and nothing else. `A100 mine` does not."""
    is_known = bool(_GPU.search(name)) or identify(name).architecture != UNKNOWN
    return is_known and all(map(_DEVICE_WORD.fullmatch, words.words_in(name)))


def mentions_a_device(text: str) -> bool:
    return bool(_GPU.search(text)) or any(map(known_device, words.words_in(text)))


def device_in(title: str) -> str:
    """The one known GPU that a title such as `Results on H100 PCIe` names, if there is one."""
    found = words.words_in(title)
    spans = (found[at : at + n] for n in (4, 3, 2, 1) for at in range(len(found) - n + 1))
    longest = next((span for span in spans if known_device(" ".join(span))), [])
    rest = (word for word in found if word not in longest and word not in ("gpu", "nvidia", "amd"))
    is_all = not any(known_device(w) or (w.isalpha() and _DEVICE_WORD.fullmatch(w)) for w in rest)
    return " ".join(longest) if is_all else ""


def case_in(name: str) -> dict[str, str]:
    """The parameters that the whole name stands for; none if it may be an implementation's."""
    pairs = cells.named_values(name)
    if pairs:
        if re.search(r"\d [^\W\d]{2}", pairs[-1][1]) and not cells.quantity_in(pairs[-1][1]):
            return {}  # As in `N=1024 torch`.
        return {key: cells.shape_in(value) or value for key, value in pairs}
    shape = cells.shape_in(name, is_shape=True)
    if shape:
        return {"shape" if "x" in shape else "size": shape}
    if is_dtype(name):
        return {"dtype": name}
    found = words.words_in(name)
    if found and set(found) <= words.PASSES.keys():
        return {"pass": "+".join(words.PASSES[word] for word in found)}
    return {DEVICE: name} if _is_device(name) else _size_in(name)


def split_case(name: str) -> tuple[str, dict[str, str]]:
    """`torch_fp16` as an implementation and its case, which may stand at either end."""
    name = name.rstrip(")]")
    for gap in _GAP.finditer(name):
        left, right = name[: gap.start()], name[gap.end() :]
        for part, rest in ((left, right), (right, left)):
            if not rest or _GAP.search(part.partition("=")[2]):
                continue
            case = case_in(part)
            if case:
                return rest, case
    return name, {}
