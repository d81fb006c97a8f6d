import pytest

from runs.policy.named_models import ModelNames

TAGS = [
    *("deepseek-v3", "deepseek-v3-1-terminus", "deepseek-r1", "deepseek-r1-0528", "glm-4-5-air"),
    *("llama-3-1-8b", "llama-3-1-70b", "llama-4-scout-17b-16e", "gemma-3-1b-it", "gpt-oss-120b"),
    *("qwen3-next-80b-a3b", "qwen3-next-80b-a3b-instruct", "kimi-k2-instruct-0905", "Lab/Tiny"),
    *("qwen3-235b", "qwen3-vl-235b-a22b", "qwen2-5-vl-7b", "ai21-jamba-large-1-7"),
    *("deephermes-3-mistral-24b", "granite-4-0-micro", "lfm2-1-2b", "flux-1-fill-dev"),
]
NAMES = ModelNames(TAGS)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("DeepSeek V3", ["deepseek-v3"]),
        ("deepseek-ai/DeepSeek-V3", ["deepseek-v3"]),
        ("deep seek_v3", ["deepseek-v3"]),
        ("DeepSeekR1", ["deepseek-r1"]),
        ("llama3.1-8b", ["llama-3-1-8b"]),
        ("meta-llama/Meta-Llama-3.1-8B-Instruct", ["llama-3-1-8b"]),
        ("Qwen3-Next-80B-A3B", ["qwen3-next-80b-a3b"]),
        ("Qwen/Qwen3-Next-80B-A3B-Instruct", ["qwen3-next-80b-a3b-instruct"]),
        ("Kimi K2", ["kimi-k2-instruct-0905"]),
        ("Llama 4 Scout", ["llama-4-scout-17b-16e"]),
        ("GPT-OSS", ["gpt-oss-120b"]),
        ("DeepSeek V3 671B", ["deepseek-v3"]),
        ("Llama-3.1-70B-Instruct-FP8-dynamic", ["llama-3-1-70b"]),
        ("llama 70b", ["llama-3-1-70b"]),
        ("Qwen3-235B-A22B", ["qwen3-235b"]),
        ("Jamba Large", ["ai21-jamba-large-1-7"]),
        ("Granite 4 Micro", ["granite-4-0-micro"]),
        ("LFM2", ["lfm2-1-2b"]),
        ("LFM2 2B", []),
        ("FLUX.1 Fill", ["flux-1-fill-dev"]),
        ("tiny", ["Lab/Tiny"]),
        ("Llama 3.1", ["llama-3-1-8b", "llama-3-1-70b"]),
        *((other, []) for other in ("Llama 3 8B", "Gemma 31B", "GLM 4.5", "gpt-oss-20b", "?", "")),
    ],
)
def test_a_name_means_its_own_model_and_no_other(name, meant):
    assert NAMES.named(name) == meant


def test_suggestions():
    assert NAMES.like("Llama 8B") == ["llama-3-1-8b"]
    assert NAMES.like("deepsek v3")[0] == "deepseek-v3"
    assert NAMES.like("zebra") == NAMES.like("?") == []
    assert NAMES.like("GLM 4.5") == ["glm-4-5-air"]
    assert NAMES.like("Llama 3 8B") == ["llama-3-1-8b"]


@pytest.mark.parametrize(
    "name", ["GLM 4.5", "Llama 2 70B", "Gemma 31B", "Qwen2.5 7B", "Mistral 24B", "Llama 4 17B 128E"]
)
def test_neither_search_nor_a_page_takes_a_relative_for_it(name):
    assert (NAMES.meant_by(name), NAMES.named(name)) == (set(), [])
