"""A withdrawal takes with it whatever only withdrawn runs name."""

import io
import re
from urllib.parse import quote

import pytest
from django.db import transaction

from runs.actions import corrections, editorial, merging
from runs.actions.restore import restore
from runs.actions.verify import differences
from runs.archive.exporting import export_to
from runs.compression import zstd
from runs.history.actions.maintaining import set_least_change
from runs.history.tests.jobs import Job, timings
from runs.importers.reading import Input
from runs.manifests.manifest import envelope
from runs.models import Operation, Project, Run, ServingRun, Source
from runs.serving.tests import samples
from runs.tests import samples as s
from runs.tests.actions.test_advisories import advise
from runs.tests.catalog.crawling import crawl
from runs.tests.runners import approve

pytestmark = pytest.mark.django_db
WHO = {"actor": "curator", "reason": "Under embargo"}
# Each is the name of one thing. All start alike, so that one search can be typed for all.
THINGS = """
    operation family axis tag model alias formerop workload unrun kernel formerkernel language
    licence author project formerproject merged source protocol environment device runner served
    stack load servingsource ciop
"""
WORDS = {f"zebra{thing}" for thing in THINGS.split()}
STARTS = [
    *("/", "/operations", "/projects", "/sources", "/runs", "/records", "/advisories", "/models"),
    *("/suites", "/serving", "/gpus", "/llms.txt", "/records.atom", "/advisories.atom"),
]


def named(manifest, name, **metadata):
    return manifest | {"metadata": {"name": name, "title": name, **metadata}}


def secret_manifests():
    op = s.operation("zebraoperation", family="zebrafamily")
    op["spec"]["axes"]["zebraaxis"] = {"role": "constant", "type": "integer", "value": 2}
    code = s.implementation(
        op=op,
        callable={"language": "zebralanguage", "symbol": "k"},
        licensing={"declared": "LicenseRef-zebralicence"},
    )
    result = s.result(
        ns=4321,
        op=op,
        impl=named(code, "zebraformerkernel", authors=[{"name": "zebraauthor"}]),
        workload=named(s.case(op=op), "zebraworkload"),
        method=named(s.protocol("2"), "zebraprotocol"),
        env=named(s.environment("NVIDIA Zebradevice"), "zebraenvironment"),
        sourceNative={"source": "zebrasource"},
    )
    unrun = [named(each, "zebraunrun") for each in (s.case(99, op), s.implementation("idle", op))]
    return [s.project("zebraformerproject"), *unrun, *result]


def secret_serving():
    model, stack, configuration, load, run = samples.served("zebrastack", 777)
    model = envelope(model["kind"], {"model": "zebraserved"}, {"name": "zebraserved"})
    load = named(load | {"spec": load["spec"] | {"requestCount": 7}}, "zebraload")
    run["spec"] |= {
        "modelDigest": s.digest(model),
        "workloadDigest": s.digest(load),
        "sourceNative": {"source": "zebraservingsource"},
    }
    return [model, stack, configuration, load, run]


def fill_site():
    """Returns the secret kernel runs and serving runs."""
    public, _ = s.publish(s.result("open", 6000), s.result("slow", 9000))
    samples.publish(samples.served())
    assert s.ingest_json(secret_manifests()).errors == []
    secret = Run.objects.get(value=4321)
    editorial.edit(secret.operation, {"slug": "zebraformerop"}, **WHO)
    labels = {"tags": ["zebratag", "model:zebramodel"], "aliases": ["zebraalias"]}
    editorial.edit(secret.operation, {"slug": "zebraoperation", **labels}, **WHO)
    for row, word in (
        (secret.implementation, "zebrakernel"),
        (secret.project, "zebraproject"),
    ):
        editorial.edit(row, {"slug": word, "name": word}, **WHO)
    approve(secret.hardware, operator="zebrarunner")
    advise(operation=secret.operation)
    s.ingest_json([s.project("zebramerged"), *s.result("merged", 4322)])
    merging.merge_projects(Project.objects.filter(slug="zebramerged"), into=public.project, **WHO)
    job = Job()
    job.publish(1, timings({"scale": 10, "zebraciop": 4.323}))
    set_least_change(job.project, Run.objects.get(value=4323).operation, 5, actor="tests")
    [served] = samples.publish(secret_serving())
    return Run.objects.filter(value__range=(4321, 4323)), ServingRun.objects.filter(id=served.id)


def exported():
    export_to(stream := io.BytesIO())
    return stream.getvalue()


def words_in(text):
    return {word for word in WORDS if word in text.lower()}


class Reader:
    """A client that remembers each address that it asked for, and the secrets in the answers."""

    def __init__(self, client):
        self.client, self.leaks = client, {}

    def get(self, path, headers=None, **options):
        response = self.client.get(path, headers=headers, **options)
        told = response.getvalue().decode(errors="replace") + str(response.headers)
        told += str(getattr(response, "redirect_chain", ""))
        self.leaks.setdefault(path, set()).update(words_in(told) - words_in(path))
        return response

    @property
    def found(self):
        return {path: words for path, words in self.leaks.items() if words}


def read_everything(client, also=()):
    reader = Reader(client)
    crawl(reader, [*STARTS, *also], per_kind=4)
    for sitemap in re.findall(r"/sitemap-[^<]+", reader.get("/sitemap.xml").content.decode()):
        reader.get(sitemap)
    routes = client.get("/api/v1/openapi.json").json()["paths"]
    for route in routes:
        if "{" not in route and "exports" not in route:
            reader.get(route)
    fields = ("op", "family", "model", "tag", "project", "source", "gpu", "language", "license")
    typed = ["zebra", *(word[:-1] for word in WORDS), *(f"{field}:zebra" for field in fields)]
    for text in map(quote, [*typed, *(f"scale {field}:nothing" for field in fields)]):
        reader.get(f"/search?q={text}", follow=True)
        reader.get(f"/search?q={text}", {"HX-Request": "true", "HX-Target": "suggestions"})
        reader.get(f"/api/v1/search?q={text}")
    for manifest in (*secret_manifests(), *secret_serving()):
        reader.get(f"/api/v1/manifests/{s.digest(manifest)}")
    return reader


OWN_PAGES = [
    *("/operations/zebraoperation", "/operations/zebraformerop", "/models/zebramodel"),
    *("/implementations/zebrakernel", "/implementations/zebraformerkernel"),
    *("/implementations/zebraunrun", "/projects/zebraproject", "/projects/zebraformerproject"),
    *("/projects/zebramerged", "/sources/zebrasource"),
    *("/sources/zebraservingsource", "/gpus/nvidia-zebradevice"),
]


def statuses(client):
    api = [f"/api/v1{path}".replace("/gpus/", "/hardware/") for path in OWN_PAGES]
    return {client.get(path, follow=True).status_code for path in [*OWN_PAGES, *api]}


@pytest.mark.slow
def test_no_page_route_or_export_names_them_until_it_is_undone(client):
    secrets = fill_site()
    before = read_everything(client, OWN_PAGES)
    shown = set().union(*before.leaks.values())
    # These three show only in the export.
    assert shown >= WORDS - {"zebraformerop", "zebrarunner", "zebramerged"}
    assert words_in(zstd.decompress(exported()).decode()) == WORDS

    for runs in secrets:
        corrections.withdraw(runs, **WHO)
    after = read_everything(client)
    for path in before.leaks.keys() - after.leaks.keys():
        after.get(path, follow=True)
    assert after.found == {}
    assert statuses(client) == {404}
    assert words_in(zstd.decompress(exported()).decode()) == set()
    assert list(differences()) == []

    for runs in secrets:
        corrections.undo_withdrawal(runs, **WHO)
    again = Reader(client)
    for path in before.found:
        again.get(path, follow=True)
    assert set().union(*again.leaks.values()) == shown
    assert statuses(client) == {200}
    assert words_in(zstd.decompress(exported()).decode()) == WORDS


def test_the_export_restores_and_their_files_bring_no_name_back(tmp_path):
    with transaction.atomic():
        for runs in fill_site():
            corrections.withdraw(runs, **WHO)
        public = set(Run.objects.public().values_list("manifest", "standing__rank"))
        (path := tmp_path / "export.jsonl.zst").write_bytes(exported())
        transaction.set_rollback(True)
    assert restore([Input(path, path.name)], actor="tests").errors == []
    assert set(Run.objects.values_list("manifest", "standing__rank")) == public
    for manifests in (secret_manifests(), secret_serving()):
        assert s.ingest_json(manifests).errors == []
    assert words_in(zstd.decompress(exported()).decode()) == set()
    assert list(differences()) == []


def test_a_project_whose_source_is_hidden_still_restores(tmp_path):
    with transaction.atomic():
        s.publish(s.result())
        Job("acme-kernels").publish(1, timings(10))
        corrections.withdraw(Run.objects.filter(value=10_000), **WHO)
        (path := tmp_path / "export.jsonl.zst").write_bytes(exported())
        transaction.set_rollback(True)
    assert restore([Input(path, path.name)], actor="tests").errors == []
    assert list(Source.objects.values_list("slug", flat=True)) == ["local"]


def test_what_a_retracted_or_superseded_run_names_keeps_its_pages(client):
    kernels, served = fill_site()
    corrections.retract(kernels.exclude(value=4322), **WHO)
    corrections.supersede(kernels.get(value=4322), by=Run.objects.get(value=6000), **WHO)
    corrections.retract(served, **WHO)
    pages = [path for path in OWN_PAGES if not path.startswith("/models/")]
    assert {client.get(path, follow=True).status_code for path in pages} == {200}
    assert words_in(zstd.decompress(exported()).decode()) == WORDS


def test_what_another_run_names_stays(client):
    gone, _ = s.publish(s.result("a", 1000), s.result("b", 2000))
    corrections.withdraw(Run.objects.filter(id=gone.id), **WHO)
    for row in (gone.operation, gone.project, gone.hardware, gone.source):
        assert client.get(row.get_absolute_url()).status_code == 200
    for part in (gone.group.workload, gone.group.protocol, gone.group.environment):
        assert client.get(f"/api/v1/manifests/{part.digest}").status_code == 200
    s.ingest_json([s.operation("awaited")])
    assert Operation.objects.public().count() == 2
