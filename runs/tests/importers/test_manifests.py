import codecs
import json

import pytest
import yaml

from runs.manifests import kinds
from runs.manifests.limits import MIB
from runs.tests import samples
from runs.tests.importers.helpers import changed, dossier, every_kind, json_lines, read, read_paths

MANIFESTS = json.loads(json.dumps([*every_kind(), samples.protocol(outlierPolicy="± 3 µs")]))
DIGESTS = set(map(samples.digest, MANIFESTS))
BUNDLE = {
    "projects": [samples.project()],
    "operations": [samples.operation()],
    "workloads": [samples.case(), samples.suite()],
    "implementations": [{"manifest": samples.implementation(), "projectSlug": "acme-kernels"}],
    "runs": [dossier()],
}
SHAPES = {
    "array": json.dumps(MANIFESTS, indent=2, ensure_ascii=False),
    "lines": json_lines(reversed(MANIFESTS)),
    "concatenated": "\n".join(json.dumps(each, indent=1) for each in MANIFESTS),
    "yaml-documents": yaml.safe_dump_all(MANIFESTS, allow_unicode=True) + "---\n",
    "yaml-list": "# A comment\n" + yaml.safe_dump(MANIFESTS, allow_unicode=True),
    "yaml-flow": yaml.safe_dump(MANIFESTS, default_flow_style=True),
}
SAVED_AS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
    "blank-lines": lambda text: f"\n\n{text}\n\n".encode(),
}
HEAD = "apiVersion: kernelindex.dev/v1alpha1\nkind: SoftwareProject\nmetadata: {name: acme}\n"


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_reads_alike_however_it_is_saved(shape, saved_as):
    outcome = read(SAVED_AS[saved_as](SHAPES[shape]))
    assert (outcome.errors, outcome.digests) == ([], DIGESTS)


def test_a_bundle_brings_every_kind_and_names_projects():
    outcome = read(BUNDLE)
    assert (outcome.errors, outcome.digests) == ([], set(map(samples.digest, every_kind())))
    implementation = outcome.entries[samples.digest(samples.implementation())]
    assert implementation.details.project_slug == "acme-kernels"


def test_a_dossier_must_agree_with_itself():
    assert read(dossier()).digests == set(map(samples.digest, dossier().values()))
    outcome = read(dossier() | {"protocol": samples.protocol("2")})
    assert "run.spec.protocolDigest: does not match" in outcome.error
    assert outcome.digests == set()


def test_every_error_in_a_bundle_is_located():
    mistakes = {
        ("projects", 0, "spec", "name"): 7,
        ("operations",): {},
        ("workloads", 1): samples.project(),
        ("implementations", 0, "projectSlug"): "Acme Kernels",
        ("runs", 0, "run", "spec", "status"): "ok",
        ("notes",): [],
    }
    assert read(changed(BUNDLE, mistakes)).places == [
        "input:1: projects[0].spec.name",
        "input:1: operations",
        "input:1: workloads[1].kind",
        "input:1: implementations[0].projectSlug",
        "input:1: runs[0].run.spec.status",
        "input:1: notes",
    ]


@pytest.mark.parametrize("dump", [lambda value: json.dumps(value, indent=2), yaml.safe_dump])
def test_an_error_names_the_line_of_its_field(dump):
    text = dump(changed(MANIFESTS, {(3, "spec", "callable", "language"): "Tri ton"}))
    line = text[: text.index("Tri ton")].count("\n") + 1
    assert read(text).places == [f"input:{line}: [3].spec.callable.language"]


def test_a_broken_line_hides_neither_errors_nor_manifests_after_it():
    good = json_lines([samples.project()])
    repeated = good.replace('"spec": {', '"spec": {"name": "x", "size": 1, ')
    outcome = read(good[:70] + "\n" + good + repeated + "NaN\n")
    assert outcome.places == ["input:1", "input:3: spec.name", "input:3: spec.size", "input:4"]
    assert outcome.digests == {samples.digest(samples.project())}


@pytest.mark.parametrize("word", ["no", "on", "2026-03-01", "1_000", "12:30"])
def test_yaml_is_version_1_2(word):
    [entry] = read(f"{HEAD}spec:\n  name: {word}\n").entries.values()
    assert entry.manifest.spec["name"] == word


@pytest.mark.parametrize(
    ("spec", "start"),
    [
        ("  name: a\n  name: b", "input:6: spec.name: is a duplicate key"),
        ("  name: &n a\n  homepage: *n", "input:6: spec.homepage: is a YAML alias"),
        ("  name: !!binary YQ==", "input:5: spec.name: has the YAML tag"),
        ("  name: a\n  7: b", "input:6: spec: has a key that is not text"),
        ("  name: a\n\thomepage: b", "input:6: is not valid YAML"),
        ("  name: a\x00", "input:5: is not valid YAML"),
    ],
)
def test_yaml_that_is_refused(spec, start):
    outcome = read(f"{HEAD}spec:\n{spec}\n")
    assert str(outcome.errors[0]).startswith(start)
    assert outcome.digests == set()


def test_damaged_utf_8_is_not_reinterpreted():
    content = f"{HEAD}# µs\nspec:\n  name: ".encode() + b"\xff\n"
    assert read(content).error.startswith("input:6: holds bytes that are not utf-8")


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_the_manifest_size_limit(dump):
    def of_size(size):
        return dump(changed(samples.project(), {"spec.name": "n" * size}))

    assert read(of_size(MIB - 200)).errors == []
    assert "limit of 1 MiB for one manifest" in read(of_size(MIB)).error


@pytest.mark.parametrize("depth", [40, 100_000])
@pytest.mark.parametrize("start", [HEAD + "spec: ", json.dumps(samples.project())[:-1] + ', "x": '])
def test_the_nesting_limit(start, depth):
    text = start + "[" * depth + "]" * depth + ("}" if start[0] == "{" else "")
    assert "nesting limit of 32" in read(text).error


def test_the_line_and_file_limits():
    lines = json_lines([samples.project(), samples.project("other"), samples.operation()])
    assert read(lines, line_bytes=300).error == (
        "input:3: is past the limit of 300 bytes for one line"
    )
    assert "limit of 300 bytes for a file" in read(MANIFESTS, upload_bytes=300).error


@pytest.mark.parametrize(
    ("content", "words"), [("", "is empty"), ("a,b\n1,2\n", "no known format"), ("{}", "no known")]
)
def test_a_named_file_that_is_not_recognised(content, words):
    assert words in read(content).error


@pytest.mark.corpus
def test_the_public_examples_make_one_run(corpus):
    outcome = read_paths(*(corpus / "manifests").glob("*.yaml"))
    by_kind = {entry.manifest.kind: entry.manifest for entry in outcome.entries.values()}
    assert (outcome.errors, set(by_kind)) == ([], set(kinds.SPECS) - set(kinds.SERVING))
    run = by_kind[kinds.RUN]
    assert run.digest.startswith("sha256:86d80418deb06f8f")
    assert {value for key, value in run.spec.items() if key.endswith("Digest")} <= outcome.digests


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ambiguous-duration", "whole number of nanoseconds"),
        ("bad-digest", "64 lower-case hex digits"),
        ("duplicate-key", "duplicate key"),
        ("unknown-field", "not a known key"),
    ],
)
def test_the_public_invalid_examples(corpus, name, words):
    outcome = read_paths(corpus / f"manifests/invalid/{name}.yaml")
    assert any(words in error.message for error in outcome.errors)
    assert outcome.digests == set()


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("submission", "start"),
    [
        (873, "2d2bf3f82b16e77e"),
        (851, "fefc5c7d35e831c1"),
        (771, "4d8f6fabe6f2a1c7"),
        (838, "60d7d1dec2c94e84"),
        (7509, "de3c53da46f29d01"),
    ],
)
def test_digests_equal_the_public_sites(corpus, submission, start):
    outcome = read_paths(corpus / f"dossiers/sol-submission-{submission}.json")
    [run] = (e.manifest for e in outcome.entries.values() if e.manifest.kind == kinds.RUN)
    assert run.digest.startswith(f"sha256:{start}")


def test_the_example_in_the_manual_is_valid(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/manifests.md").read_text()
    outcome = read(manual.split("```yaml")[1].split("```")[0])
    assert (outcome.errors, len(outcome.entries)) == ([], 1)


@pytest.mark.parametrize("start", ["// My project", "```json"])
def test_text_pasted_with_its_wrapping_is_told_so(start):
    text = f"{start}\n{json.dumps(samples.project(), indent=2)}"
    assert read(text).error == "input:1: starts with a comment or code fence; remove it"
