"""The page of a run that `measure` made, or that only says so."""

import pytest

from runs.actions.editorial import hide_artifacts
from runs.charts.samples import sample_chart
from runs.models import Artifact
from runs.policy import measuring
from runs.tests import samples as s
from runs.tests.measurements import measurement
from runs.tests.problems import measured

pytestmark = pytest.mark.django_db


def page(client, run):
    response = client.get(run.get_absolute_url())
    return s.page_text(response)


@pytest.mark.parametrize(
    ("nanoseconds", "sentence"),
    [
        (50_000, "Faster than the reference: a speedup of 2.00× over its 100.0 µs"),
        (200_000, "Slower than the reference: a speedup of 0.50×"),
        (99_000, "Too close to the reference to call: a speedup of 1.01×"),
    ],
)
def test_the_speedup_is_a_sentence_and_no_tile(client, nanoseconds, sentence):
    text = page(client, measured(outcome=nanoseconds))
    assert sentence in text
    assert "own figures" not in text


def test_its_calls_are_drawn_beside_the_references(client):
    run = measured()
    text = page(client, run)
    assert "This run, 50.0 µs" in text
    assert "The reference, 100.0 µs" in text
    text = page(client, run.group.runs.exclude(id=run.id).get())
    assert "This run, 100.0 µs" in text
    assert "The reference," not in text


def test_both_bands_share_one_scale_with_a_row_for_each_process():
    fast, slow = sample_chart({"fast": [[100], [200]], "slow": [[400]]}).bands
    assert fast.marks == f"M26.0 {fast.top}v6M50.0 {fast.top + 8}v6"
    assert slow.marks == f"M98.0 {slow.top}v6"
    assert (fast.value, fast.value_place) == (150, "38.0%")


@pytest.mark.parametrize(
    "content",
    [
        "not json",
        "[]",
        "[" * 100_000,
        '{"unit": "ms", "processes": [[1]]}',
        '{"unit": "ns", "processes": [[]]}',
        '{"unit": "ns", "processes": [[0, NaN, "1", 1e999]]}',
        '{"unit": "ns", "processes": {"a": 1}}',
    ],
    ids=lambda content: content[:45],
)
def test_malformed_samples_are_not_drawn(client, content):
    run = measured()
    Artifact.objects.filter(kind="samples").update(content=content)
    assert "Each mark" not in page(client, run)


def test_equal_samples_are_drawn_though_the_references_are_malformed(client):
    run = measured()
    content = '{"unit": "ns", "processes": [[7]], "reference": 3}'
    Artifact.objects.filter(kind="samples").update(content=content)
    assert "This run, 7" in page(client, run)


def test_hidden_files_are_not_shown(client):
    passed, failed = measured(), measured(outcome="Row <b>3</b> is wrong.")
    assert "Why it failed: Row <b>3</b> is wrong." in page(client, failed)
    hide_artifacts(Artifact.objects.all(), actor="tests", reason="Private.")
    assert "is wrong" not in page(client, failed)
    assert "Each mark" not in page(client, passed)


@pytest.mark.parametrize("comparator", ["error_norm_x", "error_norm_1_2_3", "any_cap_x"])
def test_a_manifest_that_only_names_our_harness_gets_an_ordinary_page(client, comparator):
    protocol = s.protocol()
    protocol["spec"]["harness"]["name"] = measuring.HARNESS
    native = {"source": "lab", "benchmark": "b", "metrics": {"speedup": 0, "reference_ns": -1}}
    case = s.case(correctness={"comparator": comparator})
    [run] = s.publish(s.result(method=protocol, workload=case, sourceNative=native))
    text = page(client, run)
    assert "a speedup of" not in text
    assert "error’s norm" not in text


def test_the_check_is_described_by_its_limits(client):
    content = measurement()
    content["cases"][0]["limits"] = [0.02]
    text = page(client, measured(content))
    assert "norm had to be at most 0.02 times" in text
    assert "no tolerances" not in text
