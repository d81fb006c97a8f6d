import pytest

from runs.models import Operation
from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def gpus(found):
    return {group["hardware"] for group in found["answer"]["groups"]}


@pytest.mark.parametrize("name", ["layernorm_backward", "embedding_with_initial_layernorm"])
def test_another_kind_of_operation_is_only_the_nearest(ask, name):
    s.publish(s.result(op=s.operation(name)))
    answer = ask("layernorm b200")["answer"]
    assert (answer["match"], answer["groups"][0]["differences"][0]["field"]) == (
        "nearest",
        "operation",
    )
    assert ask(name.replace("_", " "))["answer"]["match"] == "exact"


def test_the_word_gpu_is_not_met_by_a_cpu(ask):
    s.publish(s.result(op=s.operation("softmax"), env=s.environment("Epyc", "cpu")), s.result())
    assert ask("softmax")["answer"]["match"] == "exact"
    assert ask("softmax gpu")["answer"]["match"] == "nearest"


def test_a_submission_means_that_run(site, ask):
    found = ask("project:acme-kernels submission 90210")
    assert [run["digest"] for run in found["runs"]] == [site["suite"].digest]
    assert found["answer"]["groups"] == []


@pytest.mark.parametrize("without", ["-gpu:B200", "-B200", "not gpu:B200", "gpu:nvidia -gpu:b200"])
def test_a_minus_leaves_a_gpu_out(site, ask, without):
    assert gpus(ask(f"rmsnorm 512 {without}")) == {"NVIDIA H100 PCIe"}


def test_a_minus_leaves_words_and_languages_out_or_says_that_it_cannot(site, ask):
    assert not any("fused" in each["slug"] for each in ask("rmsnorm -fused")["operations"])
    (group,) = ask("rmsnorm 512 -language:triton")["answer"]["groups"]
    assert group["fastest"]["digest"] == site["copyleft"].digest
    hints = ask("rmsnorm -evidence:verified")["interpretation"]["hints"]
    assert hints == ["“-evidence:verified” was left out: that cannot be excluded."]


def test_a_model_leads_to_its_page_and_to_its_nearest_cases(site, ask, client):
    Operation.objects.get(slug="rmsnorm-h2048").tags.create(tag="model:acme-7b")
    found = ask("acme 7b H100")
    assert (found["answer"]["match"], gpus(found)) == ("nearest", {"NVIDIA B200"})
    page = client.get("/search", {"q": "acme 7b B200"})
    assert "/models/acme-7b?hardware=nvidia-b200" in page.text
    assert 'class="headline"' not in page.text


def test_it_asks_only_for_what_was_not_given(client):
    s.publish(*(s.result(workload=s.case(rows)) for rows in range(1, 11)))
    assert "add a size, or open" in s.page_text(client.get("/search?q=scale+rows+B200"))
    assert "match: open the operation" in s.page_text(client.get("/search?q=scale+rows+64+B200"))


def test_what_only_qualifies_a_name_leaves_it_exact(ask):
    operation = s.operation("rms_norm")
    operation["metadata"]["title"] = "RMSNorm (dtype=bf16, pass=forward, mode=full)"
    s.publish(s.result(op=operation))
    assert ask("rms norm")["answer"]["match"] == "exact"
