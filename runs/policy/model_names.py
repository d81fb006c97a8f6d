"""Models' names. The index knows them only by tags such as `llama-3-1-8b`."""

import re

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
