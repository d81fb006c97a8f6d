"""The text of a problem is kept with its operation, and treated as source."""

import json

import pytest

from runs.actions import corrections
from runs.actions.editorial import hide_artifacts, release_artifacts
from runs.actions.restore import restore
from runs.actions.verify import differences
from runs.archive.exporting import export_to
from runs.compression import zstd
from runs.importers.reading import Input
from runs.manifests.canonical import digest_of_bytes
from runs.models import Artifact, Operation, ProblemText, Run
from runs.tests import samples
from runs.tests.actions.test_export import export_and_forget
from runs.tests.credentials import GITHUB_TOKEN
from runs.tests.importers import tool_files
from runs.tests.measurements import DEFINITION, KERNEL, REFERENCE, measurement
from runs.tests.problems import measured, problem_of, reproduction_of

pytestmark = pytest.mark.django_db
WHO = {"actor": "tests", "reason": "A reason."}
LATER = "2026-08-02T12:00:00.000Z"
DEFINED = {"reference": REFERENCE} | DEFINITION | {"description": "Größe"}


def define(definition=DEFINED, **facts):
    return tool_files.publish(definition, facts=facts)


def text_of(client):
    return problem_of(client, Operation.objects.get().slug)["text"]


def test_a_definition_keeps_its_order_and_only_the_keys_of_a_problem(client):
    define(DEFINED | {"owner": "someone@example.org"}, license="Apache-2.0")
    problem = problem_of(client, "softmax-rows")
    assert list(json.loads(problem["text"]).items()) == list(DEFINED.items())
    assert (problem["license"], problem["missing"]) == ("Apache-2.0", [])
    assert problem["spec"]["reference"] == {"language": "python"}


def test_an_operation_that_is_held_gets_its_text_when_the_licence_comes(client):
    define()
    assert text_of(client) is None
    assert "no licence" in problem_of(client, "softmax-rows")["missing"][0]
    for _ in range(2):
        define(license="MIT")
        assert json.loads(text_of(client)) == DEFINED
    assert ProblemText.objects.count() == 1


def test_the_last_public_text_is_served(client):
    corrected = DEFINED | {"reference": "def run(x): ..."}
    define(license="MIT")
    define(DEFINED | {"reference": "private"})
    assert json.loads(text_of(client)) == DEFINED
    define(corrected, license="MIT")
    assert json.loads(text_of(client)) == corrected


def test_the_text_is_kept_though_every_run_that_comes_with_it_is_held(client):
    definition = tool_files.DEFINITION | {"reference": REFERENCE}
    tool_files.publish(definition, tool_files.SOLUTION, tool_files.trace())
    again = definition | {"reference": KERNEL}
    report = tool_files.publish(again, tool_files.trace(), facts={"license": "MIT"})
    assert report.new["runs"] == 0
    assert json.loads(text_of(client))["reference"] == KERNEL


def test_a_measurement_brings_its_definition_or_its_kernelbench_file(client):
    run = measured()
    assert json.loads(text_of(client)) == DEFINITION | {"reference": REFERENCE}
    assert run.operation.spec["reference"]["artifact"]["digest"] == digest_of_bytes(
        REFERENCE.encode()
    )
    model = measurement(reference="class Model: ...\n") | {"problem": {"name": "1_relu"}}
    model["cases"][0]["tensors"] = [{"shape": [4], "dtype": "int64"}]
    assert reproduction_of(client, measured(model))["problem"]["text"] == "class Model: ...\n"


def test_measuring_again_with_a_licence_publishes_the_same_source(client):
    first = measured(license="")
    assert (reproduction_of(client, first)["code"], text_of(client)) == (None, None)
    second = reproduction_of(client, measured(at=LATER))
    assert (second["code"], second["license"], second["missing"]) == (KERNEL, "MIT", [])
    assert reproduction_of(client, first)["missing"] == []
    assert list(differences()) == []


def test_a_licence_does_not_undo_a_curators_hiding(client):
    measured(license="")
    kernel = Artifact.objects.filter(content=KERNEL)
    release_artifacts(kernel, **WHO)
    hide_artifacts(kernel, **WHO)
    found = reproduction_of(client, measured(at=LATER))
    assert found["code"] is None
    assert found["problem"]["text"]


@pytest.mark.parametrize("line", [f"{GITHUB_TOKEN}\n", 'password = "x8Kq2Lp9Zt4Vb7Nm3Qw"\n'])
def test_a_credential_keeps_the_text_private_whatever_the_licence(client, line):
    measured(reference=REFERENCE + line, license="")
    measured(reference=REFERENCE + line, at=LATER)
    assert text_of(client) is None


def test_the_preview_looks_at_what_a_licence_makes_public():
    revealing = DEFINED | {"reference": "open('/home/ada/weights')"}
    assert not define(revealing).warnings
    assert "/home/ada" in " ".join(define(revealing, license="MIT").warnings)


def test_the_text_goes_with_its_operations_last_run_and_comes_back(client, tmp_path):
    run = measured()
    address = ProblemText.objects.get().artifact.get_absolute_url()
    corrections.withdraw(Run.objects.filter(id=run.id), **WHO)
    assert client.get(address).status_code == 200
    corrections.withdraw(Run.objects.all(), **WHO)
    assert client.get(address).status_code == 410
    for ref in (run.operation.slug, run.operation.digest):
        assert client.get(f"/api/v1/operations/{ref}/problem").status_code == 404
    assert client.get(f"/api/v1/runs/{run.hex}/reproduction").status_code == 410
    with (tmp_path / "export").open("wb") as file:
        export_to(file)
    assert b"softmax" not in zstd.decompress((tmp_path / "export").read_bytes())
    corrections.undo_withdrawal(Run.objects.all(), **WHO)
    assert text_of(client)


def test_a_restore_keeps_a_public_text_and_goes_on_withholding_a_private_one(client, tmp_path):
    private = DEFINED | {"name": "private", "op_type": "other", "reference": "secret = 1"}

    def build(client):
        samples.publish(samples.result())
        measured()
        define(private)

    export_and_forget(client, tmp_path / "site", build)
    assert restore([Input(tmp_path / "site", "site")], actor="tests").errors == []
    assert json.loads(problem_of(client, "softmax-rows")["text"])["reference"] == REFERENCE
    for facts in ({}, {"license": "MIT"}):
        define(private, **facts)
        assert problem_of(client, "private")["text"] is None
    assert list(differences()) == []
