"""Which runs can be reproduced, as the API and the pages say it."""

import pytest

from runs.actions import corrections
from runs.models import Run
from runs.policy.reproducing import FLASHINFER_DATA, trace_files
from runs.tests import samples as s
from runs.tests.measurements import KERNEL, REFERENCE, code, measurement, result
from runs.tests.problems import (
    AT_COMMIT,
    SOLUTION_PAGE,
    measured,
    problem_of,
    reproduction_of,
    solution,
    with_refs,
)

pytestmark = pytest.mark.django_db
RAW = AT_COMMIT.replace("/blob/", "/resolve/")
TASK = "https://github.com/gpu-mode/reference-kernels/blob/main/problems/a/b/task.yml"
KERNELBOT_DATA = "https://huggingface.co/datasets/GPUMODE/kernelbot-data"


def case_with(generator, dtype):
    return s.case(tensors={"x": {"shape": [8], "dtype": dtype, "data": {"generator": generator}}})


def test_every_run_of_a_measurement_has_a_command(client, settings):
    settings.SITE_URL = "https://index.example"
    content = measurement("It returns zeros.")
    content["implementations"].append(code("compiled", REFERENCE) | {"interface": "torch_compile"})
    content["cases"][0]["results"].append(result("compiled", 70_000))
    failed = measured(content)
    corrections.retract(Run.objects.filter(id=failed.id), actor="tests", reason="A typo.")
    for run in Run.objects.all():
        found = reproduction_of(client, run)
        command = f"kernelindex reproduce {run.hex[:12]} --server https://index.example"
        assert found["command"] == command
        assert found["code"] == (KERNEL if run == failed else REFERENCE)
    assert Run.objects.count() == 3


def test_a_run_has_its_own_case_and_an_operation_all_that_are_public(client):
    run, other = measured(), measured(axes={"rows": 8})
    assert reproduction_of(client, run)["problem"]["cases"] == [run.group.workload.spec]
    for ref in (run.operation.slug, run.operation.digest, run.operation.hex):
        assert [case["axes"]["rows"] for case in problem_of(client, ref)["cases"]] == [256, 8]
    corrections.withdraw(other.group.runs.all(), actor="tests", reason="Private sizes.")
    assert len(problem_of(client, run.operation.slug)["cases"]) == 1


def test_flashinfer_benchs_files_are_found_beside_the_solution(client):
    run, other = s.publish(
        s.result(impl=solution(), workload=case_with("safetensors", "int32")), s.result("other")
    )
    found = reproduction_of(client, run)
    assert found["solutionUrl"] == f"{RAW}/solutions/baseline/norm/scale_h64/wrapper_1.json"
    assert (found["code"], found["missing"]) == (None, [])
    for problem in (found["problem"], problem_of(client, run.operation.slug)):
        assert problem["definitionUrl"] == f"{RAW}/definitions/norm/scale_h64.json"
        assert problem["workloadsUrl"] == f"{RAW}/workloads/norm/scale_h64.jsonl"
    assert reproduction_of(client, other)["missing"] == ["No code was published with it."]


@pytest.mark.parametrize(
    "ref",
    [
        SOLUTION_PAGE.replace("flashinfer-ai", "someone"),
        SOLUTION_PAGE.replace("huggingface.co", "huggingface.co.example"),
        SOLUTION_PAGE.replace("ab" * 20, "main"),
        SOLUTION_PAGE.replace("/norm/", "/../"),
        SOLUTION_PAGE + "?x=1",
    ],
)
def test_no_other_address_is_offered_for_fetching(ref):
    assert trace_files([ref]) is None


@pytest.mark.parametrize(
    ("parts", "why"),
    [
        ({"workload": s.suite()}, "a suite of cases"),
        ({"workload": case_with("random", "int64")}, "integer inputs: x"),
        ({"impl": solution(callable={"language": "cuda", "symbol": "run"})}, "own harness"),
        ({"impl": solution(callable={"language": "triton"})}, "no function to call"),
    ],
)
def test_each_obstacle_is_named_alone(client, parts, why):
    [run] = s.publish(s.result(**{"impl": solution()} | parts))
    [missing] = reproduction_of(client, run)["missing"]
    assert why in missing


def test_recorded_inputs_need_the_file_of_workloads(client):
    content = measurement()
    recorded = {"type": "safetensors", "path": "x.safetensors", "tensor_key": "x"}
    content["cases"][0]["workload"]["inputs"]["x"] = recorded
    [missing] = reproduction_of(client, measured(content))["missing"]
    assert "recorded inputs" in missing


def test_a_run_whose_parts_are_not_held_says_so(client):
    s.ingest_json(s.result()[-1])
    found = reproduction_of(client, Run.objects.get())
    assert (found["problem"], len(found["missing"])) == (None, 3)


def test_a_kernelbot_run_gives_its_task_and_its_submission(client):
    operation = with_refs(s.operation(), TASK)
    submitted = solution(KERNELBOT_DATA, projectRevision={"version": "submission-4807"})
    [run] = s.publish(s.result(op=operation, impl=submitted, workload=s.suite()))
    page = client.get(run.get_absolute_url())
    assert f'href="{TASK}"' in page.text
    assert "submission 4807" in s.page_text(page)
    assert "kernelindex reproduce" not in page.text
    assert "kernelindex fetch" not in client.get(run.operation.get_absolute_url()).text
    found = reproduction_of(client, run)
    assert "submission 4807" in found["missing"][0]
    assert [link["url"] for link in found["links"]] == [KERNELBOT_DATA, TASK]
    assert found["problem"]["cases"] == []


def test_a_cached_page_gives_each_host_its_own_command(client, settings):
    settings.ALLOWED_HOSTS = ["a.example", "b.example"]
    run = measured()
    for host in settings.ALLOWED_HOSTS:
        page = client.get(run.get_absolute_url(), headers={"host": host})
        assert f"kernelindex reproduce {run.hex[:12]} --server http://{host}<" in page.text


def test_code_leads_to_the_file_on_both_pages(client):
    [run] = s.publish(s.result(impl=solution()))
    assert run.implementation.code.url == SOLUTION_PAGE
    for row in (run, run.implementation):
        page = client.get(row.get_absolute_url()).text
        assert f'href="{SOLUTION_PAGE}"' in page
        assert f'href="{FLASHINFER_DATA}"' not in page


def test_an_unknown_address_is_shown_whole_and_is_not_taken_for_code(client):
    address = "https://elsewhere.example/blob/main/k.py"
    [run] = s.publish(s.result(impl=solution(address)))
    assert run.implementation.code.url == FLASHINFER_DATA
    page = client.get(run.get_absolute_url()).text
    assert f'<a href="{address}" rel="ugc nofollow noopener">{address}</a>' in page


def test_an_operation_shows_its_reference_and_the_commands_for_the_case_in_view(client):
    small, large = measured(axes={"rows": 8, "cols": 4096}), measured()
    address = large.operation.get_absolute_url()
    text = s.page_text(client.get(address))
    assert "return torch.softmax(x, dim=-1)" in text
    assert "kernelindex fetch softmax-rows --server http://testserver" in text
    measure = (
        "kernelindex measure softmax-rows softmax-rows/candidate.py --server http://testserver"
    )
    assert f'{measure} --axes "rows=' in text
    for run, rows in ((small, 8), (large, 256)):
        chosen = client.get(address, {"workload": run.group.workload.hex})
        assert f'{measure} --axes "rows={rows}"' in s.page_text(chosen)


def test_of_equally_contested_cases_the_largest_is_the_one_to_challenge(client):
    runs = [measured(axes={"rows": rows}) for rows in (1, 512, 8)]
    assert '--axes "rows=512"' in s.page_text(client.get(runs[0].operation.get_absolute_url()))


def test_a_long_reference_is_folded_and_stays_text(client):
    run = measured(reference=REFERENCE + "# <script>\n" * 40)
    page = client.get(run.operation.get_absolute_url()).text
    assert "<summary>45 lines of Python</summary>" in page
    assert "# &lt;script&gt;" in page


def test_a_private_reference_is_not_shown(client):
    run = measured(license="")
    text = s.page_text(client.get(run.operation.get_absolute_url()))
    assert "it came with no licence" in text
    assert "torch.softmax" not in text
    assert "kernelindex fetch" not in text
