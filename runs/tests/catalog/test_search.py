import json
import re
from unittest.mock import ANY

import pytest

from runs.models import Operation, RunAlias
from runs.search.examples import example_questions
from runs.search.results import search

pytestmark = [pytest.mark.django_db, pytest.mark.corpus, pytest.mark.both_databases]

# A question, and a pattern for the slug of the operation that must come first.
QUESTIONS = {
    "what is the fastest rms_norm for hidden size 1536?": r"(\d+-)?rmsnorm-h1536",
    "RMS-Norm d_model=512": r"(\d+-)?rmsnorm-h512",
    "root mean square normalization 128": r"(\d+-)?rmsnorm-h128",
    "rmsnrom 2048 bfloat16": r"(\d+-)?rmsnorm-h2048",
    "residual add + rmsnorm 7168": r"(\d+-)?fused-add-rmsnorm-h7168",
    "llama 3.1 8b rmsnorm": r"rmsnorm-h4096",
    "rmsnorm batch 64 hidden 4k": r"rmsnorm-h4096",
    "matrix multiplication N=28672 K=4096": r"(\d+-)?gemm-n28672-k4096",
    "matmul 6144x4096": r"(\d+-)?gemm-n6144-k4096",
    "gemm k=2048 n=128": r"(\d+-)?gemm-n128-k2048",
    "gemm n 2048 k 4096 fp16": r"(\d+-)?gemm-n2048-k4096",
    "gemm m=1024 n=1536 k=7168": r"gpumode-amd-fp8-mm",
    "half precision matmul A100": r"gpumode-matmul-v2",
    "gemm on an L4": r"gpumode-matmul-v2",
    "mxfp4 matmul mi355": r"gpumode-amd-mxfp4-mm",
    "nvfp4 matrix vector multiply": r"gpumode-nvfp4-gemv",
    "grouped gemm nvfp4 B200": r"gpumode-nvfp4-group-gemm|grouped-gemm-nvfp4.*",
    "dual gemm fp4": r"gpumode-nvfp4-dual-gemm",
    "sparse nvfp4 gemm": r"sparse-gemm-nvfp4.*",
    "MoE MI300X": r"gpumode-amd-moe",
    "multi-head latent attention decode on AMD MI300X": r"gpumode-amd-mla-decode",
    "mla paged prefill": r"(\d+-)?mla-paged-prefill.*",
    "paged attention decode 32 heads 8 kv heads head dim 128": r".*paged-decode-h32-kv8-d128.*",
    "grouped query attention ragged prefill d256": r"gqa-ragged-prefill-causal-h8-kv1-d256",
    "gqa decode h20 kv4 page size 64": r"gqa-paged-decode-h20-kv4-d128-ps64",
    "flashattention": r"067-flash-attention-gqa-ultralong",
    "sdpa with qk norm": r"082-qk-norm-scaled-dot-product-attention",
    "kv-cache update rope bwd": r"062-kv-cache-update-with-rope-backward",
    "kvcache update with rotary embeddings": r"071-kv-cache-update-with-rope",
    "cumsum": r"gpumode-prefixsum-v2",
    "vector add h100": r"gpumode-vectoradd-v2",
    "sum reduction a100": r"gpumode-vectorsum-v2",
    "histogramm": r"gpumode-histogram-v2",
    "sorting on hopper": r"gpumode-sort-v2",
    "rgb to greyscale": r"gpumode-grayscale-v2",
    "conv2d H100": r"gpumode-conv2d-v2",
    "causal 1d convolution": r"gpumode-causal-conv1d",
    "alphafold triangle multiplication": r"gpumode-trimul",
    "fp8 quantisation": r"gpumode-fp8-quant",
    "mamba 2 selective scan": r"058-mamba2-selective-scan",
    "swiglu backward": r"005-swiglu-mlp-backward",
    "geglu": r"085-geglu-activation",
    "group norm": r"078-group-norm-fusion",
    "lm head": r"003-lm-head-projection-with-logit-slicing",
    "whisper output proj": r"077-whisper-decoder-output-projection",
    "top-p sampling vocab 151936": r"top-p-sampling-from-probs-v151936",
    "gated delta net chunk fwd o": r"gpumode-gated-deltanet-chunk-fwd-o",
    "softmax softcapping": r"046-attention-softmax-with-softcapping-and-dropout",
}


def ask(client, question):
    response = client.get("/api/v1/search", {"q": question})
    assert response.status_code == 200
    return response.json()


def first_slug(client, question):
    return next((each["slug"] for each in ask(client, question)["operations"]), "")


def test_the_sample_questions(client, corpus):
    for sample in json.loads((corpus / "search-questions.json").read_text()):
        assert first_slug(client, sample["q"]) in sample["first"], sample["q"]


def test_further_questions(client):
    answers = {question: first_slug(client, question) for question in QUESTIONS}
    assert {q: slug for q, slug in answers.items() if not re.fullmatch(QUESTIONS[q], slug)} == {}


def test_every_operation_is_found_by_its_slug_and_its_name():
    for slug, name in Operation.objects.values_list("slug", "name"):
        assert search(slug, groups=0).operations[0].entry.slug == slug
        assert search(name, groups=0).operations[0].entry.name.lower() == name.lower()


def test_the_examples_have_exact_answers(client):
    assert len(example_questions()) == 4
    for question in example_questions():
        assert ask(client, question)["answer"]["match"] == "exact", question


def test_models_projects_and_catalog_ids(client):
    found = ask(client, "rmsnorm model:llama-3.1-8b")
    assert {each["slug"] for each in found["operations"]} == {
        "rmsnorm-h4096",
        "fused-add-rmsnorm-h4096",
    }
    assert ask(client, "SF Tensor")["projects"][0]["slug"] == "sol-user-amir-m-mir-sf-tensor"
    alias = RunAlias.objects.order_by("id").first()
    assert [run["id"] for run in ask(client, str(alias.id))["runs"]] == [alias.run.hex]


def test_what_was_not_measured_is_never_exact():
    for question, (slug, difference) in {
        "bf16 gemm 4096": ("gemm-n4096-k4096", ("dtype", "bf16", "fp16")),
        "gemm n=4096 k=4096 m=128 bf16": ("gemm-n4096-k4096", ("dtype", "bf16", "fp16")),
        "int8 gemm": (r"gemm-n\d+-k\d+", ("dtype", "int8", "fp16")),
        "sgemm": (r"gemm-n\d+-k\d+", ("dtype", "fp32", "fp16")),
        "gqa decode fp32": ("gqa-.*", ("dtype", "fp32", "bf16")),
        "fused linear cross-entropy": (".*linear.*", ("operation", ANY, ANY)),
        "allgather gemm": ("gemm-.*", ("operation", "allgather gemm", ANY)),
        "rmsnorm 4096 RTX 4090": ("rmsnorm-h4096", ("gpu", "RTX 4090", "NVIDIA B200")),
        "matmul H100 SXM": ("gpumode-matmul-v2", ("gpu", "H100 SXM", "NVIDIA H100")),
        "matmul A100 80GB": ("gpumode-matmul-v2", ("gpu", "A100 80GB", "NVIDIA A100")),
        "matmul NVIDIA H100 80GB HBM3": ("gpumode-matmul-v2", ("gpu", ANY, "NVIDIA H100")),
    }.items():
        found = search(question)
        first = found.answer.groups[0]
        assert (found.answer.exact, first.differences) == (False, (difference,)), question
        assert re.fullmatch(slug, first.operation.slug), question
        assert found.operations[0].entry is first.operation, question


def test_serving_results_and_scoreboards(client):
    for question, (key, address) in {
        "llama 2 70b h200": ("serving", "model=llama-2-70b&accelerator=nvidia-h200-sxm"),
        "meta-llama/Llama-2-70b-chat-hf offline": ("serving", "llama-2-70b&scenario=offline"),
        "mixtral 8x7b": ("serving", "model=mixtral-8x7b"),
        "mlperf rtx pro 6000": ("serving", "accelerator=nvidia-rtx-pro-6000"),
        "sol execbench leaderboard": ("scoreboards", "/suites/sol-execbench?board="),
        "deepseek-ai/DeepSeek-V3 8192 tokens": ("models", "/deepseek-v3?tokens=8192"),
    }.items():
        found = ask(client, question)
        assert address in found[key][0]["url"], question
        assert found["interpretation"]["hints"] == [], question


def test_a_term_is_not_taken_for_its_neighbour():
    for question in ("relu", "selu", "ifft", "relu 4096 B200"):
        assert search(question).operations == [], question
