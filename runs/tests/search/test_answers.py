import pytest
from django.core.management import call_command

from runs.actions.corrections import retract, withdraw
from runs.models import Hardware, Run
from runs.queries.operations import headline_first, ranked_groups
from runs.search import cases
from runs.search.examples import example_questions
from runs.search.hardware import hardware_names
from runs.search.index import current_index
from runs.tests import samples
from runs.tests.search.conftest import norm


def leaders(found):
    return [group["fastest"]["id"] for group in found["answer"]["groups"]]


def differences(found, row=0):
    return [tuple(each.values()) for each in found["answer"]["groups"][row]["differences"]]


def correct(action, run):
    action(Run.objects.filter(id=run.id), actor="tests", reason="A test.")


def test_the_fastest_and_the_fastest_that_may_be_reused(site, ask):
    found = ask("rmsnorm 512 rows=8 B200")
    (group,) = found["answer"]["groups"]
    assert found["answer"]["match"] == "exact"
    assert group["fastest"]["id"] == site["closed"].hex
    assert (group["fastestOpen"]["id"], group["fastestOpen"]["rank"]) == (site["open"].hex, 3)


def test_a_licence_without_public_code_starts_no_walk_through_a_group(site):
    op = norm("rmsnorm_h64", 64)
    hidden = samples.implementation("hidden", op, projectRevision={}, licensing={"declared": "MIT"})
    (run,) = samples.publish(samples.result(op=op, impl=hidden))
    assert (run.implementation.code.license, run.implementation.code.is_public) == ("MIT", False)
    assert current_index().permissive_operations == {site["open"].operation_id}


def test_each_matching_group_has_its_own_answer(site, ask):
    found = ask("rmsnorm 512")
    assert set(leaders(found)) == {site[name].hex for name in ("closed", "tall", "hopper")}
    assert [bool(group["fastestOpen"]) for group in found["answer"]["groups"]].count(True) == 1


def test_a_generation_covers_its_gpus(site, ask):
    assert leaders(ask("rmsnorm 512 on Hopper")) == [site["hopper"].hex]
    amd = [Hardware(id=1, name="AMD Instinct MI300X", vendor="amd", architecture="gfx942")]
    names = hardware_names(amd)
    assert (names["cdna3"], names["cdna"], names["cdna4"]) == ({1}, {1}, set())
    assert "lovelace" in names
    assert "ada" not in names


def test_filters_choose_among_a_groups_runs(site, ask):
    assert leaders(ask("rmsnorm language:cuda")) == [site["copyleft"].hex]
    assert leaders(ask("rmsnorm license:permissive")) == [site["open"].hex]


@pytest.mark.parametrize("most_cases", [400, 2], ids=["remembered", "narrowed by the database"])
def test_nearest_cases_say_how_they_differ(site, ask, monkeypatch, most_cases):
    monkeypatch.setattr(cases, "MOST_CASES", most_cases)
    monkeypatch.setattr(cases, "MOST_CLOSEST", 1)
    found = ask("rmsnorm hidden 512 rows 100 on B200")
    assert found["answer"]["match"] == "nearest"
    assert differences(found) == [("rows", 100, 128)]
    assert found["answer"]["groups"][0]["fastest"]["value"] == 9000
    assert leaders(ask("rmsnorm hidden 512 rows 128")) == [site["tall"].hex]
    assert leaders(ask("rmsnorm hidden 512 rows 8 license:permissive")) == [site["open"].hex]


def test_every_kind_of_difference(site, ask):
    for question, expected in {
        "rmsnorm 3000": [("hidden_size", 3000, 2048)],
        "rmsnorm hidden 2048 rows 16": [("workload", "one case", "a suite of 2")],
        "rmsnorm hidden 2048 depth=3": [("depth", 3, None)],
        "rmsnorm 2048 fp16 on A100": [("dtype", "fp16", "bf16"), ("gpu", "A100", "NVIDIA B200")],
        "rmsnorm hidden 1024": [("operation", "rmsnorm", "Fused add RMSNorm h1024")],
        "allgather rmsnorm 512": [("operation", "allgather rmsnorm", "RMSNorm h512")],
        "rmsnorm H100 SXM": [("gpu", "H100 SXM", "NVIDIA H100 PCIe")],
    }.items():
        found = ask(question)
        assert (found["answer"]["match"], differences(found)) == ("nearest", expected), question


def test_software_in_a_question_is_no_difference(site, ask):
    assert ask("rmsnorm 512 in triton, cuda 12.8")["answer"]["match"] == "exact"


def test_a_gpu_filter_allows_no_other_variant(site, ask):
    assert ask('rmsnorm gpu:"H100 SXM"')["answer"]["match"] == "none"


def test_a_dtype_in_the_name_outranks_those_of_the_tensors(site, ask):
    (packed,) = samples.publish(samples.result(op=norm("mxfp4_rmsnorm_h640", 640)))
    assert leaders(ask("fp4 rmsnorm")) == [packed.hex]
    assert packed.hex not in leaders(ask("bf16 rmsnorm"))
    assert packed.hex not in leaders(ask("rmsnorm 640 dtype:bf16"))
    found = ask("rmsnorm 640 bf16")
    assert found["answer"]["match"] == "nearest"
    assert differences(found, leaders(found).index(packed.hex)) == [("dtype", "bf16", "mxfp4")]


def test_only_ranked_runs_lead(site, ask):
    question = "rmsnorm 512 rows=8 B200"
    assert leaders(ask(question)) == [site["closed"].hex]
    correct(retract, site["closed"])
    correct(retract, site["open"])
    (group,) = ask(question)["answer"]["groups"]
    assert (group["fastest"]["id"], group["fastestOpen"]) == (site["copyleft"].hex, None)
    assert ask(site["closed"].hex)["runs"][0]["rank"] is None


def test_references(site, ask):
    run = site["suite"]
    for question in (
        run.digest,
        run.hex[:12].upper(),
        f"https://example.org/runs/{run.hex}",
        run.group.key,
        run.implementation_digest,
        run.group.workload_digest,
        "90210",
        "submission 90210",
    ):
        assert [each["id"] for each in ask(question)["runs"]] == [run.hex], question
    assert ask(run.operation.digest)["operations"][0]["slug"] == "rmsnorm-h2048"


def test_projects_and_authors(site, ask):
    project = site["open"].project
    assert [each["slug"] for each in ask(project.slug)["projects"]] == [project.slug]
    found = ask("quartz")
    assert found["authors"] == [{"name": "Quartz Team", "project": project.slug}]
    assert [run["id"] for run in found["runs"]] == [site["open"].hex]


def test_a_withdrawn_run_leaves_search(site, ask):
    assert ask("90210")["runs"]
    correct(withdraw, site["suite"])
    correct(withdraw, site["open"])
    for question in ("90210", site["suite"].hex, "quartz", "rmsnorm 2048", "rmsnorm 512"):
        found = str(ask(question) | {"interpretation": None})
        assert not any(text in found for text in (site["suite"].hex, site["open"].hex, "Quartz"))


def test_a_new_import_is_found_at_once(site, ask):
    assert ask("scale rows")["operations"] == []
    (run,) = samples.publish(samples.result())
    assert leaders(ask("scale rows")) == [run.hex]


def test_the_queries_do_not_grow_with_the_answer(site, ask, django_assert_max_num_queries):
    for question in ("rmsnorm 512", "rmsnorm 512 rows=8 B200"):
        ask(question)
        with django_assert_max_num_queries(8):
            ask(f"{question} ")


def test_an_empty_index(db, ask):
    assert ask("rmsnorm 4096 gpu:B200")["answer"]["match"] == "none"
    assert example_questions() == []


def test_starter_runs_are_found_by_their_benchmark(db, ask):
    call_command("ingest", "--starter")
    found = ask("maskd softmax dropout backward on B200")
    first = found["operations"][0]
    assert first["slug"] == "066-masked-softmax-with-attention-dropout-backward"
    assert first["held"] is False
    assert leaders(found) == [Run.objects.get(external_id="771").hex]
    assert ask("softmax source:sol")["operations"] == [first]
    assert example_questions()
    for question in example_questions():
        assert ask(question)["answer"]["match"] == "exact", question


@pytest.mark.parametrize("most_cases", [400, 2], ids=["remembered", "narrowed by the database"])
def test_the_headline_is_the_most_contested_case_or_else_the_largest(
    db, ask, monkeypatch, most_cases
):
    monkeypatch.setattr(cases, "MOST_CASES", most_cases)
    monkeypatch.setattr(cases, "MOST_CLOSEST", 1)
    runs = samples.publish(*(samples.result(workload=samples.case(n)) for n in (1, 4096, 64, 8)))
    groups = ranked_groups(runs[0].operation).order_by("id")
    assert leaders(ask("scale rows"))[0] == runs[1].hex
    assert headline_first(groups.all())[0] == runs[1].group

    samples.publish(samples.result("rival", 10**6, workload=samples.case(64)))
    assert leaders(ask("scale rows"))[0] == runs[2].hex
    assert headline_first(groups.all())[0] == runs[2].group
