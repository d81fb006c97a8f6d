"""The public format's serving tables."""

from collections.abc import Iterator
from itertools import chain

from runs.archive.catalog_tables import Row, correction_columns, run_id, uuid_of
from runs.db.bulk import pages
from runs.importers.catalog_serving import MEASUREMENTS, PART_TABLES, RUNS, PartTable
from runs.manifests import kinds
from runs.manifests.kinds import API_VERSION
from runs.models import Project, ServingRun
from runs.models.serving import PART_MODELS
from runs.policy.serving import key_parts
from runs.policy.serving_words import accelerators


def _parts(table: PartTable) -> Iterator[Row]:
    for page in pages(PART_MODELS[table.kind].objects.public().select_related("manifest")):
        links: dict[int, Row] = {}
        if table.kind == kinds.SERVING_CONFIGURATION:
            links = {p.id: {"stackRevisionId": uuid_of(p.spec["stackDigest"])} for p in page}
        elif table.kind == kinds.SERVING_STACK:
            projects = Project.objects.public().filter(slug__among={p.project_slug for p in page})
            ids = {
                slug: uuid_of(f"project {slug}") for slug in projects.values_list("slug", flat=True)
            }
            links = {p.id: {"projectId": ids.get(p.project_slug)} for p in page}
        for part in page:
            yield {
                "id": uuid_of(part.digest),
                **links.get(part.id, {}),
                "slug": part.slug,
                table.name_column: part.name,
                table.digest_column: part.digest,
                "schemaVersion": API_VERSION,
                "manifest": part.manifest.document,
            }


def _public_runs() -> Iterator[ServingRun]:
    runs = ServingRun.objects.public().with_context().prefetch_related("aliases", "supersedes")
    return chain.from_iterable(pages(runs))


def _run_row(run: ServingRun) -> Row:
    spec, topology = run.spec, run.spec["topology"]
    parts = key_parts(spec, run.group.model.spec, run.group.workload.spec)
    return {
        "id": run_id(run),
        "runDigest": run.digest,
        "modelRevisionId": uuid_of(spec["modelDigest"]),
        "configurationId": uuid_of(spec["configurationDigest"]),
        "workloadId": uuid_of(spec["workloadDigest"]),
        "sourceId": uuid_of(f"source {run.source.slug}"),
        "status": run.status,
        "observedAt": run.observed_at,
        "publishedAt": run.published_at,
        "cohortKey": run.group.key,
        **{name: parts[name] for name in ("protocolKey", "qualityPolicy", "metricSetKey")},
        "scenario": run.scenario,
        "acceleratorVendor": topology.get("acceleratorVendor"),
        "acceleratorModel": topology["acceleratorModel"],
        "acceleratorCount": topology["acceleratorsPerNode"],
        "nodeCount": topology["nodeCount"],
        "totalAccelerators": accelerators(topology),
        **correction_columns(run, run.supersedes.all()),
        "schemaVersion": API_VERSION,
        "manifest": run.manifest.document,
    }


def serving_rows() -> Iterator[tuple[str, Row]]:
    for name, table in PART_TABLES.items():
        yield from ((name, row) for row in _parts(table))
    yield from ((RUNS, _run_row(run)) for run in _public_runs())
    for run in _public_runs():
        for number, measurement in enumerate(run.spec["measurements"]):
            ids = {"id": uuid_of(f"{run.digest} {number}"), "runId": run_id(run)}
            yield MEASUREMENTS, ids | {"sampleCount": None} | measurement
