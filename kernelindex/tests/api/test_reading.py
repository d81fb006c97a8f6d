import jsonschema
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.actions.corrections import withdraw
from runs.manifests.kinds import SPECS
from runs.models import Manifest, Run
from runs.serving.tests import samples
from runs.tests.samples import case, digest, operation, publish, result, suite


def names(runs):
    return [run["implementation"] for run in runs]


def test_a_run_names_its_leader(index, get):
    slow = get(f"/runs/{index.slow.hex[:8]}")
    assert slow["primary"]["value"] == 9000
    assert (slow["cohort"]["rank"], slow["cohort"]["headRunId"]) == (3, index.fast.hex)
    assert get(f"/runs/{index.fast.digest}")["cohort"]["headRunId"] == index.fast.hex
    assert get(f"/runs/{index.failed.hex}")["cohort"]["headRunId"] is None


@pytest.mark.parametrize(
    ("other", "verdict"), [("slow", "faster"), ("close", "too_close"), ("wide", "not_comparable")]
)
def test_compare(index, get, client, other, verdict):
    refs = [getattr(index, other).hex, index.fast.hex]
    answer = get("/compare", run=refs)
    assert answer["verdict"] == verdict
    assert answer["winner"] == (index.fast.digest if verdict == "faster" else None)
    assert ({"field": "workload.axes.rows", "values": [16, 8]} in answer["differences"]) == (
        other == "wide"
    )
    assert client.post("/api/v1/compare", {"runs": refs}, "application/json").json() == answer


def test_compare_takes_two_to_eight_different_runs(index, get):
    assert "same run" in get("/compare", 400, run=[index.fast.hex, index.fast.hex[:8]])["detail"]
    assert "at most 8" in get("/compare", 400, run=[index.fast.hex] * 9)["detail"]


def test_implementations_are_compared_on_shared_cases(index, get):
    a, b = index.fast.implementation.digest, index.slow.implementation.digest
    series = get("/compare/implementations", a=a, b=b)["series"][0]
    assert (series["advantage"], series["sharedCases"]) == (pytest.approx(1.5), 1)
    assert [each["b"] and each["b"]["value"] for each in series["cases"]] == [9000, None]


def test_a_group_and_its_record(index, get):
    path = f"/groups/{index.fast.group.hex}"
    group = get(path)
    assert [(run["implementation"], run["rank"]) for run in group["runs"]] == [
        ("fast", 1),
        ("close", 2),
        ("slow", 3),
    ]
    assert group["runs"][2]["gapToLeader"]["ratio"] == 1.5
    assert [step["run"]["implementation"] for step in group["history"]] == ["slow", "fast"]
    assert group["otherGroups"][0]["differsIn"] == ["hardware"]
    assert names(get(path, q="SLO")["runs"]) == ["slow"]
    assert get(path, evidence="verified")["runs"] == []
    assert names(get(f"{path}/unranked")["runs"]) == ["broken"]
    [record] = get("/records", hardware="B200")["records"]
    assert (names([record["previous"], record["run"]]), record["ratio"]) == (["slow", "fast"], 1.5)
    assert get("/records", hardware="H100")["records"] == []


def test_the_directory(index, get):
    slug = index.fast.operation.slug
    assert [(op["slug"], op["runCount"]) for op in get("/operations")["operations"]] == [(slug, 6)]
    assert [g["size"] for g in get(f"/operations/{slug}", sort="top")["groups"]] == [3, 1, 1]
    [group] = get(f"/operations/{slug}", hardware="h100")["groups"]
    assert group["leader"]["value"] == 7000
    code = index.fast.implementation
    assert names(get(f"/implementations/{code.slug}", revision=code.digest)["runs"]) == ["fast"] * 3
    [win] = get(f"/projects/{index.fast.project.slug}")["wins"]
    assert win["leader"]["id"] == index.fast.hex
    assert [each["runCount"] for each in get("/hardware", sort="top")["hardware"]] == [5, 1]
    assert get("/hardware/B200")["coverage"][0]["mainGroup"]["leader"]["id"] == index.fast.hex
    assert get("/models")["models"] == [
        {"slug": "lab/tiny", "name": "lab/tiny", "operationCount": 1}
    ]
    assert len(get("/models/lab/tiny")["operations"][0]["coverage"]) == 2
    assert get("/sources/local")["source"]["runCount"] == 6
    assert get("/advisories")["advisories"][0]["title"] == "Hole"
    assert names(get(f"/advisories/{index.advisory.id}")["runs"]) == ["slow"]


def test_paging_neither_skips_nor_repeats_while_runs_arrive(db, get):
    ops = [operation(f"op_{n}") for n in range(4)]
    publish(*(result(op=op, day=10 + n) for n, op in enumerate(ops)))
    first = {key: get(f"/{key}", limit=2) for key in ("runs", "operations")}
    before = {key: [row["digest"] for row in get(f"/{key}")[key]] for key in first}
    publish(*(result(f"late_{n}", op=ops[1 + n % 2], day=20) for n in range(4)))
    for key, page in first.items():
        rest = get(f"/{key}", limit=2, cursor=page["nextCursor"])
        assert [row["digest"] for row in page[key] + rest[key]] == before[key]
        assert rest["nextCursor"] is None
    assert "cursor" in get("/runs", 400, cursor="nonsense")["detail"]


def test_no_list_queries_once_a_row(index, get, settings):
    settings.PAGE_CACHE_BYTES = 0
    run = index.fast
    paths = [
        *("/runs", "/records", "/operations", "/projects", "/hardware", "/hardware/b200"),
        *("/models/lab/tiny", "/sources/local", f"/groups/{run.group.hex}"),
        *(f"/operations/{run.operation.slug}", f"/implementations/{run.implementation.slug}"),
    ]

    def counts():
        for path in paths:
            get(path)  # The first request also prepares statements.
            with CaptureQueriesContext(connection) as queries:
                get(path)
            yield path, len(queries)

    before = dict(counts())
    publish(
        *(result(f"new_{n}", 5000 - 500 * n, day=10 + n) for n in range(3)),
        *(result("fast", workload=case(32 + n)) for n in range(3)),
        *(result(op=operation(f"op_{n}")) for n in range(3)),
    )
    assert [path for path, count in counts() if count > before[path]] == []


def test_every_manifest_is_served_as_hashed_and_fits_its_schema(index, get):
    publish(result(workload=suite()))
    samples.publish(samples.served())
    held = list(Manifest.objects.all())
    assert {each.kind for each in held} == set(SPECS) == set(get("/schemas")["schemas"])
    validators = {kind: jsonschema.Draft202012Validator(get(f"/schemas/{kind}")) for kind in SPECS}
    for manifest in held:
        document, validator = get(f"/manifests/{manifest.digest}"), validators[manifest.kind]
        assert digest(document) == manifest.digest
        validator.check_schema(validator.schema)
        validator.validate(document)
        assert not validator.is_valid(document | {"spec": document["spec"] | {"stray": 1}})
    get(f"/manifests/{'0' * 64}", 404)


def test_withdrawal_hides_a_run_and_what_only_it_brought(index, get):
    gone = Run.objects.filter(id__in=[index.slow.id, index.wide.id])
    withdraw(gone, actor="tests", reason="Private code.")
    for path in ("/runs/{}", "/runs/{}/cite", "/manifests/{}"):
        assert get(path.format(index.slow.digest), 410)["reason"] == "Private code."
    get("/compare", 410, run=[index.fast.hex, index.slow.hex])
    get(f"/manifests/{index.slow.implementation_digest}", 410)
    get(f"/manifests/{index.wide.implementation_digest}")
    get(f"/groups/{index.wide.group.hex}", 404)
    assert get(f"/advisories/{index.advisory.id}")["runs"] == []
