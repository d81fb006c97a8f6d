"""Words that mean something in the field, whether or not an operation in the index uses them."""

from runs.search.words import stem


def _stems(*lines: str) -> frozenset[str]:
    return frozenset(stem(word) for line in lines for word in line.split())


# Spelled right, however near they are to another word.
TERMS = _stems(
    "relu relu2 relu6 prelu lrelu rrelu elu selu celu gelu silu glu geglu reglu swiglu mish swish",
    "sigmoid tanh softmax softmin softplus softsign sparsemax entmax logsumexp hardswish hardtanh",
    "fft ifft rfft irfft fft2 dft idft dct idct ntt stft istft",
    "gemm gemv symm symv hemm syrk herk trmm trmv trsm trsv spmm spmv spgemm sddmm axpy saxpy ger",
    "getrf potrf geqrf svd cholesky eigen einsum kron cross dot inner outer trace tril triu",
    "allgather allreduce alltoall all2all gather scatter broadcast send recv permute unpermute",
    "min max argmin argmax argsort mean median mode prod cumprod cummax scan sort rank sum",
    "abs exp log pow sqrt rsqrt sin cos tan sinh cosh sub div clip clamp round cast copy fill",
    "pool maxpool avgpool pad unpad pack unpack fold unfold flip roll tile slice split stack",
    "concat deconv dequant dequantize dequantization requantize upsample downsample resize",
    "encode decode encoder decoder dense sparse causal noncausal unmasked unfused unsorted",
    "lora dora rope nope alibi adam adamw lamb lion muon sgd lstm gru rnn gla nsa swa beam hash",
)
# Software and settings. They say nothing about which operation is meant, and may have a number.
CONTEXT = _stems(
    "cuda cu rocm hip driver python torch pytorch jax triton cutlass cute cudnn cublas nvcc ptx",
    "tilelang helion vllm sglang tensorrt version llm eps epsilon atol rtol tolerance alpha beta",
    "theta temperature",
)
# A number after one of these is a model's version, even if the index has no such model.
MODEL_FAMILIES = frozenset(
    word
    for line in (
        "llama codellama mistral mixtral ministral gemma qwen deepseek phi gpt glm kimi falcon",
        "olmo granite nemotron jamba grok internlm baichuan starcoder vicuna bloom pythia resnet",
    )
    for word in line.split()
)
# The BLAS names that state a dtype.
BLAS_DTYPES = {"hgemm": "fp16", "sgemm": "fp32", "dgemm": "fp64"}
