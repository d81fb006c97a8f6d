import pytest

from runs.policy.model_names import models_like, models_named

TAGS = [
    *("deepseek-v3", "deepseek-v3-1-terminus", "deepseek-r1", "deepseek-r1-0528", "glm-4-5-air"),
    *("llama-3-1-8b", "llama-3-1-70b", "llama-4-scout-17b-16e", "gemma-3-1b-it", "gpt-oss-120b"),
    *("qwen3-next-80b-a3b", "qwen3-next-80b-a3b-instruct", "kimi-k2-instruct-0905", "Lab/Tiny"),
]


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
        ("tiny", ["Lab/Tiny"]),
        ("Llama 3.1", ["llama-3-1-8b", "llama-3-1-70b"]),
        *((other, []) for other in ("Llama 3 8B", "Gemma 31B", "GLM 4.5", "gpt-oss-20b", "?", "")),
    ],
)
def test_a_name_means_its_own_model_and_no_other(name, meant):
    assert models_named(name, TAGS) == meant


def test_suggestions():
    assert models_like("Llama 8B", TAGS) == ["llama-3-1-8b"]
    assert models_like("deepsek v3", TAGS)[0] == "deepseek-v3"
    assert models_like("zebra", TAGS) == models_like("?", TAGS) == []
    assert models_like("Llama-3.1-70B-Instruct-FP8-dynamic", TAGS) == ["llama-3-1-70b"]
