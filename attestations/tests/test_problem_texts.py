"""What a submission or a project's token may do to a problem's text and to held source."""

import json

import pytest

from attestations.tests.test_submit import check, send
from runs.actions import corrections
from runs.models import Artifact, Import, Run
from runs.tests import samples
from runs.tests.admin.curating import bundle_bytes, decide, work
from runs.tests.importers import tool_files
from runs.tests.importers.helpers import json_lines
from runs.tests.measurements import KERNEL, measurement
from runs.tests.problems import SOLUTION_PAGE, problem_of, reproduction_of, solution

DEFINITION = tool_files.DEFINITION | {"reference": "def run(x, alpha): ..."}
LATER = "2026-08-02T12:00:00.000Z"


@pytest.fixture
def submit(member, curator):
    def submit(content, **facts):
        send(member, check(member, content.encode(), **facts), **facts)
        work()
        decide(curator, Import.objects.latest("id"), "publish")
        assert Import.objects.latest("id").published_at

    return submit


@pytest.fixture(params=["submission", "token"])
def send_in(request, submit, job):
    if request.param == "submission":
        return submit
    return lambda content, **facts: job.publish(Import.objects.count(), content, **facts)


def test_source_that_comes_again_with_a_licence_becomes_public(client, send_in):
    send_in(json.dumps(measurement(license="")))
    assert not Artifact.objects.filter(kind="source", released=True).exists()
    send_in(json.dumps(measurement(at=LATER)))
    found = reproduction_of(client, Run.objects.latest("id"))
    assert (found["code"], found["missing"]) == (KERNEL, [])


def test_an_operation_that_is_held_takes_no_text(client, send_in):
    tool_files.publish(DEFINITION, facts={})
    planted = DEFINITION | {"reference": "planted"}
    send_in(json_lines([planted, tool_files.trace()]), license="MIT")
    assert problem_of(client, Run.objects.get().operation.slug)["text"] is None
    assert not Artifact.objects.filter(content__contains="planted").exists()


def test_a_new_operation_takes_one_until_a_curator_imports_another(client, send_in):
    send_in(json_lines([DEFINITION | {"reference": "first"}, tool_files.trace()]), license="MIT")
    slug = Run.objects.get().operation.slug
    assert json.loads(problem_of(client, slug)["text"])["reference"] == "first"
    tool_files.publish(DEFINITION, facts={"license": "MIT"})
    assert json.loads(problem_of(client, slug)["text"])["reference"] == DEFINITION["reference"]


def test_a_new_run_cannot_bring_back_a_withdrawn_text(member):
    tool_files.publish(DEFINITION, tool_files.trace(), facts={"license": "MIT"})
    corrections.withdraw(Run.objects.all(), actor="tests", reason="Private.")
    other = [DEFINITION | {"reference": "other"}, tool_files.trace(solution="another")]
    assert "would make public again" in check(member, json_lines(other).encode()).text


def test_a_submitter_cannot_say_where_an_operations_definition_is(client, submit):
    samples.publish(samples.result())
    never_run = solution(SOLUTION_PAGE, "unused")
    submit(bundle_bytes([never_run, *samples.result(impl=solution(), day=2)]).decode())
    found = reproduction_of(client, Run.objects.latest("id"))
    assert found["solutionUrl"]
    assert (found["problem"]["definitionUrl"], found["command"]) == (None, None)
    assert problem_of(client, found["problem"]["slug"])["definitionUrl"] is None
