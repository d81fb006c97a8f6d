"""One problem in two sources, and a curator's word on it."""

from io import StringIO

import pytest
from django.core.management import call_command

from runs.actions import joining
from runs.actions.corrections import withdraw
from runs.admin.base import list_of, page_of
from runs.derived import differences
from runs.models import Operation, Run, Source
from runs.tests import samples as s
from runs.tests.actions.test_export import export_and_forget

pytestmark = pytest.mark.django_db
JOIN, PART, UNDO = "join_as_one_problem", "part_from_the_others", "undo_joining_or_parting"
NORM = "x[rows,4096]bf16 w[4096]bf16 -> y[rows,4096]bf16"


def result(name, family, ns, signature=NORM, **axes):
    op = s.operation(name, **s.signature(signature, family))
    return s.result(f"by-{family}", ns, op=op, workload=s.case(op=op, axes=axes, tensors={}))


@pytest.fixture
def twins():
    return s.publish(
        result("rmsnorm-h4096", "rmsnorm", 7000, rows=8),
        result("025-rmsnorm-h4096", "normalization", 9000, rows=8),
    )


def act(curator, action, *runs):
    chosen = [run.operation_id for run in runs]
    data = {"action": action, "_selected_action": chosen, "confirmed": "1", "reason": "Read both"}
    return s.page_text(curator.post(list_of(Operation), data, follow=True))


def entries(client, question):
    found = client.get("/api/v1/search", {"q": question}).json()["operations"]
    return [sorted(each["slug"] for each in entry["sources"] or [entry]) for entry in found]


def beside(client, run):
    return [each["value"] for each in client.get(f"/api/v1/runs/{run.hex}").json()["sameWork"]]


def slugs(*runs):
    return sorted(run.operation.slug for run in runs)


def test_one_problem_is_one_entry_and_its_pages_link_to_each_other(client, twins):
    assert entries(client, "rmsnorm") == [slugs(*twins)]
    [entry] = client.get("/api/v1/search?q=rmsnorm").json()["operations"]
    assert (entry["runCount"], [each["runCount"] for each in entry["sources"]]) == (2, [1, 1])
    first, second = (run.operation for run in twins)
    for address in ("/search?q=rmsnorm", first.get_absolute_url()):
        assert f'href="{second.get_absolute_url()}"' in client.get(address).text
    detail = client.get(f"/api/v1/operations/{first.slug}").json()
    assert [each["slug"] for each in detail["sameProblem"]] == [second.slug]


def test_a_withdrawn_twin_is_named_nowhere(client, twins):
    kept, gone = twins
    withdraw(Run.objects.filter(id=gone.id), actor="curator", reason="Embargo")
    for address in ("/search?q=rmsnorm", kept.operation.get_absolute_url()):
        assert gone.operation.get_absolute_url() not in client.get(address).text


def test_parting_and_undoing_it(client, curator, twins):
    first, second = twins
    assert "Operations parted: 1" in act(curator, PART, second)
    assert sorted(entries(client, "rmsnorm")) == sorted([slugs(first), slugs(second)])
    assert beside(client, first) == beside(client, second) == []
    assert "a curator parted it" in s.page_text(curator.get(page_of(second.operation)))
    assert "Nothing needed changing" in act(curator, PART, second)
    act(curator, UNDO, second)
    assert entries(client, "rmsnorm") == [slugs(*twins)]
    assert beside(client, first) == [9000]


def test_joining_matches_cases_by_their_sizes_and_types(client, curator, twins):
    own = "h[tokens,4096]bf16 g[4096]bf16 -> out[tokens,4096]bf16"
    same, larger = s.publish(
        result("llama-normalise", "other", 5000, own, tokens=8),
        result("llama-normalise", "other", 6000, own, tokens=16),
    )
    assert beside(client, same) == []
    assert "Select two or more" in act(curator, JOIN, same)
    assert "in two of them: 1." in act(curator, JOIN, same, twins[0])
    assert "Nothing needed changing" in act(curator, JOIN, same, twins[1])
    assert sorted(beside(client, same)) == [7000, 9000]
    assert beside(client, larger) == []
    assert entries(client, "normalise")[0] == slugs(same, *twins)
    assert [run.rank_text for run in map(s.fresh, (same, *twins))] == [same.rank_text] * 3
    assert list(differences()) == []
    act(curator, UNDO, same)
    assert (beside(client, same), beside(client, twins[0])) == ([], [9000])


def test_a_curators_word_survives_an_export(client, tmp_path):
    def build(client):
        _, second, _ = s.publish(
            result("rmsnorm-h4096", "rmsnorm", 7000, rows=8),
            result("025-rmsnorm-h4096", "normalization", 9000, rows=8),
            result("llama-normalise", "other", 5000, rows=8),
        )
        operations, why = Operation.objects.all(), {"actor": "curator", "reason": "Read both"}
        joining.part_operations(operations.filter(id=second.operation_id), **why)
        joining.join_operations(operations.exclude(id=second.operation_id), **why)

    export_and_forget(client, tmp_path / "site", build)
    call_command("ingest", tmp_path / "site", "--restore", stdout=StringIO(), stderr=StringIO())
    found = {run.value: beside(client, run) for run in Run.objects.all()}
    assert found == {7000: [5000], 5000: [7000], 9000: []}


def test_a_models_page_follows_the_curator(client, curator, twins):
    first, second = twins
    first.operation.tags.create(tag="model:acme-7b")
    Run.objects.filter(id=second.id).update(
        source=Source.objects.create(slug="other", name="Other")
    )

    def namesakes():
        return len(client.get("/api/v1/models/acme-7b").json()["kernels"][0]["alsoMeasured"])

    act(curator, JOIN, *twins)
    assert namesakes() == 1
    act(curator, PART, second)
    assert namesakes() == 0
