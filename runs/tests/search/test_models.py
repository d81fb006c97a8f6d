"""Models by name: their numbers are no sizes, and the link to their page keeps the question."""

from urllib.parse import urlsplit

import pytest

from runs.models import Operation
from runs.tests import samples as s
from runs.tests.search.conftest import norm

TAGS = ("otter-3-1-8b", "otter-3-1-70b", "otter-3-2-1b", "heron-v3", "heron-v3-1", "wren2-5-7b")


@pytest.fixture(autouse=True)
def _tagged(site):
    for tag in TAGS:
        Operation.objects.get(slug="rmsnorm-h512").tags.create(tag=f"model:{tag}")


def sizes(found):
    return [size["value"] for size in found["interpretation"]["sizes"]]


def test_a_name_as_people_write_it(ask):
    for name, expected in {
        "otter 3.1 8b": ["otter-3-1-8b"],
        "Otter3.1-8B": ["otter-3-1-8b"],
        "acme-ai/Otter-3.1-8B-Instruct": ["otter-3-1-8b"],
        "otter 3 8b": ["otter-3-1-8b"],
        "otter 70 B": ["otter-3-1-70b"],
        "otter 3.1": ["otter-3-1-70b", "otter-3-1-8b"],
        "heron v3 671b": ["heron-v3"],
        "wren 2.5 7b chat": ["wren2-5-7b"],
        "otter 2 70b": [],
        "otter 3.1 13b": [],
        "wren2.5 1.5b": [],
        "gemma 2": [],
        "gpt-j 6b": [],
        "zebra 2 8x7b": [],
    }.items():
        for question in (f"{name} rmsnorm 512", f"rmsnorm hidden 512 for {name}"):
            found = ask(question)
            assert [model["slug"] for model in found["models"]] == expected, question
            assert (sizes(found), found["interpretation"]["unknownWords"]) == ([512], []), question
            assert found["answer"]["match"] == ("exact" if expected else "nearest"), question


def test_a_size_beside_a_name_stays_one(ask):
    for question, expected in {
        "otter 512": [512],
        "wren2.5 k8": [8],
        "otter 8 rows": [8],
        "otter 3 rows 8": [8],
        "otter 3.1 8b 8": [8],
        "heron v3 1 token": [1],
    }.items():
        assert sizes(ask(question)) == expected, question


def test_a_model_in_an_operations_name_finds_that_operation(ask):
    s.publish(s.result(op=norm("llama_2_7b_rmsnorm", 64)))
    found = ask("rmsnorm llama 2 7b")
    assert (found["operations"][0]["slug"], sizes(found)) == ("llama-2-7b-rmsnorm", [])
    assert found["answer"]["match"] == "exact"


def test_the_link_keeps_the_tokens_and_the_gpu(ask, client):
    for rest, query in {
        "": "",
        "8192 tokens": "tokens=8192",
        "at 8k input tokens on B200": "hardware=nvidia-b200&tokens=8192",
        "bs=4 seq 512 hopper": "hardware=nvidia-h100-pcie&tokens=2048",
        "H100 SXM": "hardware=nvidia-h100-pcie",
        "hidden 512 MI300X": "",
        "9999999999 tokens": "",
    }.items():
        question = f"otter 3.1 8b {rest}"
        [model] = ask(question)["models"]
        assert urlsplit(model["url"]).query == query, question
        assert client.get(model["url"]).status_code == 200
        link = model["url"].removeprefix("http://testserver").replace("&", "&amp;")
        for target in ("results", "suggestions"):
            headers = {"HX-Request": "true", "HX-Target": target}
            assert f'"{link}"' in client.get("/search", {"q": question}, headers=headers).text


def test_a_name_that_finds_one_model_opens_its_page(ask, client):
    for name in ("Heron V3 671B", "Otter-3.1-8B-Instruct", "otter 70b", "wren"):
        [model] = ask(name)["models"]
        assert client.get(f"/models/{name}").url == f"/models/{model['slug']}", name


def test_a_bare_number_beside_only_a_model_is_its_tokens(ask):
    for question, query in {
        "heron v3 8192": "tokens=8192",
        "heron v3 8k B200": "hardware=nvidia-b200&tokens=8192",
        # The hidden size of its RMSNorm.
        "heron v3 512": "",
        "heron v3 rmsnorm 8192": "",
        "heron v3 8192 64": "",
        "heron v3 hidden 8192": "",
    }.items():
        assert {urlsplit(each["url"]).query for each in ask(question)["models"]} == {query}, (
            question
        )


def test_a_model_without_results_is_found_and_opened_alike(ask, client):
    s.ingest_json([norm("never_run", 96)])
    never_run = Operation.objects.get(slug="never-run")
    never_run.tags.create(tag="model:heron-v3-2")
    assert [model["slug"] for model in ask("Heron V3.2")["models"]] == ["heron-v3-2"]
    assert client.get("/models/Heron V3.2").url == "/models/heron-v3-2"
