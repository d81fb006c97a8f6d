"""Readable names and slugs from what sources call things."""

import hashlib
import re
import unicodedata
from typing import Any

UNNAMED = "Unnamed implementation"
_SPELLINGS = {
    word.lower(): word
    for words in (
        "AdaLN ALiBi AMD BF16 CLIP CPU CUDA cuBLAS cuDNN DeepSeek DiT DSA FFN FFT FP4 FP6 FP8",
        "FP16 FP32 GDN GeGLU GELU GEMM GEMV GLU GPU GQA GroupNorm GRN Hyena ImageNet INT4 INT8",
        "IoU JSD KL KV LayerNorm LM LoRA Mamba Mamba2 MHA MLA MLP MoE MXFP4 MXFP8 NeoX NVFP4 QK",
        "QKV ReLU ResNet RMS RMSNorm RoPE SAM SiLU SSM SSU SwiGLU TRTLLM UNet VAE ViT YaRN",
        "1D 2D 3D",
    )
    for word in words.split()
}
# Its last part rules out most products of matrices, such as `x@w.T` and `q@k.transpose(1, 2)`.
_ADDRESS = (
    r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}(?:[A-Za-z][a-z]{1,23}|[A-Z]{2,24})(?![\w(])"
)
_ADDRESS_AFTER_NAME = re.compile(rf"(?<=\S) ?[<(]{_ADDRESS}[>)]")


def slugify(text: str, longest: int = 180) -> str:
    """Never empty: text with no Latin letters or digits gets a slug from its hash."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    slug = re.sub(r"[^a-z0-9]+", "-", plain.lower())[:longest].strip("-")
    return slug or hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def without_addresses(name: str) -> str:
    """For slugs and owners' names. A lone e-mail address gets a stand-in, so owners stay apart."""

    def stand_in(address: re.Match[str]) -> str:
        return f"Author {hashlib.sha256(address[0].lower().encode()).hexdigest()[:8]}"

    return re.sub(_ADDRESS, stand_in, _ADDRESS_AFTER_NAME.sub("", name)) if "@" in name else name


def readable_name(name: str) -> str:
    """`039_kv_shared_attention_with_rope` reads `KV shared attention with RoPE`. A path is kept."""
    if " " in name or "/" in name:
        return name
    words = [word for word in re.sub(r"^\d{1,3}_(?=.)", "", name).split("_") if word] or [name]
    spelled = [_SPELLINGS.get(word, word) for word in words]
    if spelled[0].islower() and words[0] not in _SPELLINGS:
        spelled[0] = spelled[0][0].upper() + spelled[0][1:]
    return " ".join(spelled)


def first_author(metadata: dict[str, Any]) -> str:
    names = (author.get("name") or author.get("github") for author in metadata.get("authors", []))
    return next((name for name in names if name), "")


def implementation_name(spec: dict[str, Any], metadata: dict[str, Any]) -> str:
    """A leaderboard entry has no name of its own, so it goes by its author and number."""
    submission = re.fullmatch(r"submission-(\d+)", spec["projectRevision"].get("version", ""))
    if submission and (author := first_author(metadata)):
        return f"{author} · submission {submission[1]}"
    return str(metadata.get("title") or metadata["name"])
