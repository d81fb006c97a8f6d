"""Models' names. The index knows them only by tags such as `llama-3-1-8b`."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from runs.policy.serving_words import model_key, plain_model

_SPELLINGS = {
    word.lower(): word
    for words in (
        "AI21 AlphaFold ConvNeXt DeepHermes DeepSeek ERNIE EXAONE FIBO FLUX GGUF GLM GPT HF HQ",
        "HunyuanImage HyenaDNA ImageNet IT LFM MaskGIT MiMo MiniMax NAFNet NVFP NVIDIA OLMo OSS",
        "OpenVoice T2V FP PT RP RWKV SAM TDT VAE ViT VL VMamba XL",
    )
    for word in words.split()
}
# A tag has lost its points, and here the digit after the name starts a size, not a version.
_SIZE_FOLLOWS = {"lfm2", "v7", "qwen", "sprint"}
# What people leave off the end of a name, in the form of `model_key`: `-17-b-16-e`, `-0905`.
_SIZE_OR_DATE = re.compile(r"(-[0-9]+|-[abekmtx])+")
_SLUG = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


def _spelt(word: str) -> str:
    if re.fullmatch(r"[a-z]?[\d.]+(x\d+)?[bmkte]?", word):
        return word.upper().replace("X", "x")
    if word in _SPELLINGS:
        return _SPELLINGS[word]
    letters = re.split(r"v?\d", word)[0] or word
    return _SPELLINGS.get(letters, letters.capitalize()) + word[len(letters) :]


def _is_decimal(before: str, last: str, word: str) -> bool:
    """Whether `word` carries on the number that `last` ends with, as a size or as a version."""
    if re.fullmatch(r"\db", word) and re.fullmatch(r"\d", last):
        return last == "0" or "." in before or before in _SIZE_FOLLOWS
    return (
        bool(re.fullmatch(r"\d-\d|[a-z]+\d-[1-9]", f"{last}-{word}")) and last not in _SIZE_FOLLOWS
    )


def model_name(tag: str) -> str:
    """`Llama 3.1 8B`. A tag that is no slug was written by a person, and stays."""
    if not _SLUG.fullmatch(tag):
        return tag
    words: list[str] = []
    for word in tag.split("-"):
        before, last = ["", "", *words][-2:]
        if _is_decimal(before, last, word):
            words[-1] += f".{word}"
        else:
            words.append(word)
    return " ".join(map(_spelt, words))


def model_family(tag: str) -> str:
    """`Qwen` for both `qwen2-5-7b` and `qwen3-8b`."""
    return re.split(r"[\d /]", model_name(tag))[0].rstrip("-_.")


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+|[0-9]+", plain_model(name).lower())


def _joined(words: Sequence[str]) -> str:
    """Only numbers stay apart, as Gemma 3 1B is no Gemma 31B."""
    return re.sub(r"(?<![0-9])-|-(?![0-9])", "", "-".join(words))


def models_named(name: str, tags: Sequence[str]) -> list[str]:
    """The tags that a name as people write it may mean. With just one, there is no doubt.

    Case, punctuation and the publisher never count. Words such as `Instruct`, and then a size or
    a date at the end, count only where they tell two tags apart.
    """
    whole, key = _joined(_words(name)), model_key(name)
    if not key:
        return []
    keys = {tag: model_key(tag) for tag in tags}
    same = [tag for tag in tags if _joined(_words(tag)) == whole]
    variants = [tag for tag in tags if _joined([keys[tag]]) == _joined([key])]
    if same or variants:
        return same or variants
    longer = [tag for tag in tags if keys[tag].startswith(f"{key}-")]
    # GLM 4.5 Air is another model than GLM 4.5, even if it is the only one held.
    if len(longer) == 1 and not _SIZE_OR_DATE.fullmatch(keys[longer[0]].removeprefix(key)):
        return []
    return longer


def models_like(name: str, tags: Sequence[str]) -> list[str]:
    """To suggest for a name that means none: those that it starts with, or with all its words.

    With none such, those that are spelt most like it.
    """
    words = _words(name)
    if not words:
        return []
    within = [tag for tag in tags if model_key(name).startswith(f"{model_key(tag)}-")]
    around = [tag for tag in tags if set(words) < set(_words(tag))]
    spelt = {"".join(_words(tag)): tag for tag in tags}
    alike = get_close_matches("".join(words), spelt, n=5, cutoff=0.7)
    return within + around or [spelt[each] for each in alike]
