"""The field's vocabulary. Names and questions go through the same steps, so that they meet."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from runs.policy.words import split_words

# The first spelling stands for the rest.
SYNONYMS = (
    "gemm, matmul, mm, bmm, sgemm, hgemm, dgemm, mat mul, matrix multiply, matrix multiplication,"
    " matrix product, matrix mult, matrix matrix multiplication, general matrix multiply",
    "gemv, matvec, matrix vector, matrix vector multiply, matrix vector multiplication,"
    " matrix vector product",
    "moe, mixture of experts",
    "norm, normalization, normalisation, normalize, normalise",
    "rmsnorm, rms, rms norm, rms normalization, rms layernorm, rms layer norm, root mean square,"
    " root mean square norm, root mean square normalization, root mean square layer norm",
    "layernorm, layer norm, layer normalization, ln",
    "groupnorm, group norm, group normalization",
    "batchnorm, batch norm, batch normalization",
    "adaptive, ada",
    "attention, attn",
    "gqa, grouped query, grouped query attention",
    "mqa, multi query attention",
    "mla, latent attention, multi latent attention, multi head latent attention,"
    " multihead latent attention",
    "multihead, multi head, mha",
    "sdpa, scaled dot product, scaled dot product attention",
    "dsa, deepseek sparse attention",
    "rope, rotary, rotary embedding, rotary position embedding, rotary positional embedding,"
    " rotary position encoding, rotary positional encoding",
    "mlp, ffn, feedforward, feed forward, feed forward network, multilayer perceptron",
    "conv, convolution, convolutional",
    *(f"conv{n}d, conv {n}d, {n}d conv, {n}d convolution, convolution {n}d" for n in "123"),
    "prefixsum, prefix sum, cumsum, cumulative sum, prefix scan, inclusive scan",
    "backward, bwd, backprop, backpropagation, gradient, grad",
    "forward, fwd",
    "projection, proj",
    "embedding, embed, emb",
    "position, positional, pos",
    "quantization, quantisation, quantize, quantise, quant",
    "fused, fusion",
    "add, addition",
    "multiply, mul",
    "reduction, reduce",
    "routing, router",
    "output, out",
    "vector, vec",
    "silu, swish",
    "topk, top k",
    "topp, top p, nucleus",
    "probs, probability, probabilities",
    "kv, key value",
    "varlen, variable length",
    "ssm, state space, state space model",
    "gdn, gated deltanet, gated delta net, gated delta rule, gated delta, deltanet, delta net",
    "mamba2, mamba 2",
    "grayscale, greyscale, gray scale, grey scale",
    "trimul, triangle multiplicative, triangle multiplication, triangular multiplicative,"
    " triangular multiplication",
    "blockwise, block wise, block scale, blockscale",
    "elementwise, element wise, pointwise",
    "crossentropy, cross entropy",
    "lm, language model",
    "mtp, multi token prediction",
    "fft, fourier transform, fast fourier transform",
)
# What a narrower word also answers to.
BROADER = {
    "rmsnorm layernorm groupnorm batchnorm prenorm": "norm",
    "gqa mqa mla sdpa dsa multihead": "attention",
    "conv1d conv2d conv3d conv3x3": "conv",
    "prefixsum": "scan sum",
    "mamba2": "mamba ssm",
    "mamba": "ssm",
    "swiglu geglu": "glu",
    "expert": "moe",
    "moe": "expert",
    "rope": "embedding position",
    "ragged": "varlen",
    "blockwise": "block scale",
    "linear": "gemm",
    "add": "residual",
}
FILLER = frozenset(
    word
    for words in (
        "a an and any are at best by can card data do does dtype fast faster fastest find for from",
        "get give gpu gpus has have how i implementation implementations in is it kernel kernels",
        "known latency looking me my need of on op operation operator optimized optimised or over",
        "perf performance please precision quickest record result results run running runs s shape",
        "show speed that the there to type use using via vs want what whats which who with",
        "benchmark benchmarks about am as be could currently good help know like measured now",
        "should tell this today we when where will would you your",
    )
    for word in words.split()
)


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Just enough for `masks`, `masked` and `masking` to meet."""
    for ending in ("ing", "ed", "s"):
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            rest = word.removesuffix(ending)
            word = stem(rest) if ending == "s" else rest
            break
    return word[:-1] if len(word) > 3 and word.endswith("e") else word


_PHRASES = {
    tuple(map(stem, spelling.split())): stem(line.partition(",")[0])
    for line in SYNONYMS
    for spelling in line.split(",")
}
_PHRASES |= {(stem("".join(s.split())),): _PHRASES[tuple(map(stem, s.split()))]
             for line in SYNONYMS for s in line.split(",") if len(s.split()) == 2}  # fmt: skip
# Each is one term, so that level 1 problem 2 is not level 2 problem 1.
_NUMBERED = re.compile(r"(?:level|problem) [0-9]{1,3}")
_STARTS = {phrase[0] for phrase in _PHRASES}
_LONGEST = max(map(len, _PHRASES))
_BROADER = {
    stem(word): tuple(map(stem, wide.split()))
    for narrow, wide in BROADER.items()
    for word in narrow.split()
}
SYNONYM_WORDS = frozenset(word for line in SYNONYMS for word in split_words(line))


def phrase_at(words: Sequence[str], start: int) -> tuple[str, int] | None:
    """The term for the longest known phrase that starts here, and where it ends."""
    if _NUMBERED.fullmatch(" ".join(words[start : start + 2])):
        return words[start] + words[start + 1], start + 2
    if stem(words[start]) in _STARTS:
        for end in range(min(len(words), start + _LONGEST), start, -1):
            if term := _PHRASES.get(tuple(map(stem, words[start:end]))):
                return term, end
    return None


def terms_of(words: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """Each term, with the range of words that it stands for."""
    start = 0
    while start < len(words):
        phrase = phrase_at(words, start)
        term, end = phrase or (stem(words[start]), start + 1)
        if phrase or words[start] not in FILLER:
            yield term, start, end
        start = end


def broader(term: str) -> tuple[str, ...]:
    return _BROADER.get(term, ())
