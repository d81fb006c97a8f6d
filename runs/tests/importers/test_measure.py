"""A measurement's file, through every way in."""

import json
from copy import deepcopy

import pytest

from runs.actions.ingest import ingest
from runs.actions.verify import differences
from runs.importers.formats.measure.schema import without_source
from runs.models import Artifact, Run
from runs.tests import measurements as m
from runs.tests.importers.tool_files import read_inputs

pytestmark = pytest.mark.django_db


def add(tmp_path, content):
    return ingest([m.saved(tmp_path, content)], actor="tests")


def mine():
    return Run.objects.filter(implementation__name="mine").latest("id")


def test_each_figure_comes_from_the_samples(tmp_path):
    assert add(tmp_path, m.measurement(50_000)).warnings == []
    run = mine()
    assert (run.value, run.low, run.high, run.sample_count) == (50_000, 49_000, 51_000, 15)
    assert (run.rank, run.group.size, run.evidence_word) == (1, 2, "reproducible")
    assert run.spec["sourceNative"]["metrics"]["speedup"] == 2
    raw = Artifact.objects.get(digest=run.spec["timing"]["rawSamples"]["digest"])
    assert json.loads(raw.content)["reference"] == m.samples(100_000)
    assert add(tmp_path, m.measurement(50_000)).new["runs"] == 0
    assert list(differences()) == []


def test_a_failure_is_a_run_with_its_reason(tmp_path):
    add(tmp_path, m.measurement("Its output y is wrong."))
    log = Artifact.objects.get(digest=mine().spec["evidence"]["logs"]["digest"])
    assert (mine().status, log.content) == ("incorrect_numerical", "Its output y is wrong.")


def with_limit(limit):
    content = m.measurement()
    content["cases"][0]["limits"] = [limit]
    return content


@pytest.mark.parametrize(
    ("other", "meets"),
    [
        (m.measurement(kernel="def run(x): ...", license="") | {"project": "Theirs"}, True),
        (m.measurement(definition=m.DEFINITION | {"name": "mine", "description": "x"}), True),
        (m.measurement(reference=m.REFERENCE.replace("-1", "0")), False),
        (m.measurement(device=m.CPU | {"software": {"torch": "2.13.0", "threads": "4"}}), False),
        (m.measurement(device=m.CPU | {"timer": "device_events"}), False),
        (with_limit(1e-2), False),
    ],
)
def test_who_meets_in_one_group(tmp_path, other, meets):
    add(tmp_path, m.measurement(at="2026-07-01T12:00:00Z"))
    first = mine()
    add(tmp_path, other)
    assert mine() != first
    assert (mine().group == first.group) == meets


def test_leaving_the_source_out_changes_no_digest(tmp_path):
    whole = m.saved(tmp_path, m.measurement())
    bare = m.saved(tmp_path, without_source(m.measurement()), "bare.json")
    assert "def run" not in bare.read_text()
    assert set(read_inputs([bare], facts={}).specs) == set(read_inputs([whole], facts={}).specs)


def results(content):
    return content["cases"][0]["results"]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda c: c["implementations"][1]["source"].update(text="x"), "not the code that was"),
        (lambda c: results(c)[1]["samples"][0].pop(), "one sample for each of the reference's"),
        (lambda c: results(c)[1]["samples"][0].insert(0, 0), "samples[0][0]: must be greater"),
        (lambda c: results(c)[0]["samples"].pop(), "at least 5"),
        (lambda c: results(c).reverse(), "in their order"),
        (lambda c: results(c)[1].update(status="timeout"), "left out of a failure"),
        (lambda c: c["device"]["software"].clear(), "software.torch: is required"),
        (lambda c: c["cases"][0]["workload"].update(axes={}), "must give a value to rows"),
        (lambda c: c.update(kernelindexMeasure=2), "kernelindexMeasure: must be 1"),
        (lambda c: c.update(observedAt="2999-01-01T00:00:00Z"), "in the future"),
    ],
)
def test_a_damaged_file_publishes_nothing(tmp_path, damage, words):
    content = deepcopy(m.measurement())
    damage(content)
    assert words in str(add(tmp_path, content).errors[0])
    assert not Run.objects.exists()
