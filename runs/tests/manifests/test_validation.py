import json

import pytest

from runs.manifests import kinds
from runs.manifests.expressions import evaluate
from runs.manifests.limits import Limits
from runs.manifests.manifest import parse_manifest
from runs.manifests.problems import InvalidInput, Where
from runs.serving.tests.samples import served
from runs.tests import samples
from runs.tests.importers.helpers import ABSENT, changed, every_kind

OF_KIND = {manifest["kind"]: manifest for manifest in (*every_kind(), *served())}
MEAN = "spec.timing.latencyNs.mean"


def parse(raw):
    return parse_manifest(raw, Where("m"), Limits())


def errors(raw):
    with pytest.raises(InvalidInput) as failure:
        parse(raw)
    return {p.where.removeprefix("m: "): p.message for p in failure.value.problems}


@pytest.mark.parametrize("kind", kinds.SPECS)
def test_every_kind_is_strict_and_fills_in_nothing(kind):
    manifest = OF_KIND[kind]
    assert parse(manifest).spec == manifest["spec"]
    bad = changed(manifest, {"extra": 1, "spec.extra": 1, "metadata.name": ABSENT})
    assert errors(bad) == {
        "extra": "is not a known key",
        "spec.extra": "is not a known key",
        "metadata.name": "is required",
    }


@pytest.mark.parametrize(
    ("kind", "field", "value", "words"),
    [
        (kinds.PROJECT, "apiVersion", "kernelindex.dev/v2", "v1alpha1"),
        (kinds.PROJECT, "kind", "Project", "SoftwareProject"),
        (kinds.PROJECT, "metadata.name", "Upper", "must be a name"),
        (kinds.PROJECT, "metadata.name", "name\n", "must be a name"),
        (kinds.PROJECT, "metadata.title", "t" * 201, "at most 200"),
        (kinds.PROJECT, "spec.name", "a\0b", "NUL"),
        (kinds.PROJECT, "spec.name", "\ud800", "surrogate"),
        (kinds.PROJECT, "spec.homepage", None, "null"),
        (kinds.PROJECT, "spec.homepage", "http://example.org", "https"),
        (kinds.OPERATION, "spec.inputs", [], "at least 1"),
        (kinds.OPERATION, "spec.axes.width.value", ABSENT, "required for a constant"),
        (kinds.OPERATION, "spec.axes.rows.expression", "width << 2", "may hold only"),
        (kinds.OPERATION, "spec.axes.rows.expression", "abs(width)", "may hold only"),
        (kinds.OPERATION, "spec.axes.rows.expression", "depth + 1", "not an axis"),
        (kinds.CASE, "spec.axes.rows", "8", "integer"),
        (kinds.CASE, "spec.axes.rows", True, "integer"),
        (kinds.CASE, "spec.axes.rows", 2**53 + 1, "2^53"),
        (kinds.CASE, "spec.correctness.maxAbsoluteError", float("nan"), "finite"),
        (kinds.SUITE, "spec.cases", [], "at least 1"),
        (kinds.IMPLEMENTATION, "spec.projectRevision.commit", "abc123", "40"),
        (kinds.PROTOCOL, "spec.measurement.setupIncluded", "no", "true or false"),
        (kinds.ENVIRONMENT, "spec.hardware.vendor", "NVIDIA", "token"),
        (kinds.RUN, "spec.workloadDigest", "sha256:ABC", "64 lower-case"),
        (kinds.RUN, "spec.observedAt", "2026-03-01T12:00:00+01:00", "ending in Z"),
        (kinds.RUN, "spec.observedAt", "2026-02-30T12:00:00Z", "exists"),
        (kinds.RUN, "spec.timing", ABSENT, "needs timing"),
        (kinds.RUN, "spec.timing.latencyNs", {"p95": 4}, "median or a mean"),
        (kinds.RUN, "spec.timing.latencyNs.confidence95", ["2 us", "1 us"], "order"),
        (kinds.RUN, MEAN, "0 ms", "above zero"),
        (kinds.RUN, MEAN, "1.5 ns", "whole number"),
        (kinds.RUN, MEAN, "8", "duration"),
    ],
)
def test_a_bad_value_is_named(kind, field, value, words):
    found = errors(changed(OF_KIND[kind], {field: value}))
    assert list(found) == [field]
    assert words in found[field]


def test_rules_across_fields_are_reported_with_the_other_errors():
    bad = changed(samples.operation(), {"spec.family": "X", "spec.inputs": [{"name": "x"}]})
    assert list(errors(bad)) == ["spec.family", "spec.inputs[0]"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [("(in + 2) * 3", 27), ("in // 2 - in % 2", 2), ("in / 2", None), ("in / 0", None)],
)
def test_axis_arithmetic_is_exact(expression, value):
    assert evaluate(expression, {"in": 7}) == value


@pytest.mark.parametrize(
    "filler", ["a" * 3000, "\x01" * 3000, [False] * 3000, [-1.25e-300] * 900], ids=range(4)
)
def test_the_size_limit_counts_compact_json_to_the_byte(filler):
    raw = OF_KIND[kinds.RUN] | {"filler": filler}
    size = len(json.dumps(raw, ensure_ascii=False, separators=(",", ":")).encode())
    for limit in (size - 1, size):
        with pytest.raises(InvalidInput) as failure:
            parse_manifest(raw, Where("m"), Limits(manifest_bytes=limit))
        assert ("past the limit" in str(failure.value)) == (limit < size)
