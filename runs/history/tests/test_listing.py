"""What a project's token publishes speaks for the index only once a curator lists the project."""

import csv
import io
import json

import pytest
from django.core.management import call_command

from runs.actions import corrections, editorial, listing
from runs.actions.publish import apply, plan
from runs.actions.verify import differences
from runs.history.tests.jobs import Job, timings
from runs.importers.entries import SourceInfo
from runs.importers.options import ReadOptions
from runs.importers.reading import Input, read_bundle
from runs.models import Environment, Flag, Hardware, Import, Operation, Project, Record, Run
from runs.tests import samples as s
from runs.tests.actions.fresh_site import counts_and_lists, undone_afterwards
from runs.tests.importers import tool_files as tools

WHO = {"actor": "curator", "reason": "Looked at it"}
RMSNORM = s.operation("rmsnorm_h64", family="rmsnorm")
ADVERT = "buy-cheap-gpus"
INVENTED = tools.DEFINITION | {
    "name": "invented_rows",
    "tags": ["model:Tiny-1.5B", f"model:{ADVERT}"],
    "outputs": {"Z": {"shape": ["M", "32"], "dtype": "bfloat16"}},
}
SHARED_PAGES = (
    *("/", "/gpus", "/gpus/nvidia-b200", "/gpus/nvidia-b200/unmeasured", "/models"),
    *("/models/tiny-1-5b", "/operations", "/records", "/suites"),
    *("/gpus/nvidia-b200?format=csv", "/api/v1/hardware", "/api/v1/hardware/nvidia-b200"),
    *("/api/v1/models", "/api/v1/models/tiny-1-5b", "/api/v1/operations", "/api/v1/records"),
    "/api/v1/suites",
)


def start_site():
    """A site with reviewed results, and a project that has published nothing yet."""
    s.publish(s.result("old", 9000, op=RMSNORM), s.result("new", 6000, op=RMSNORM, day=3))
    tools.publish(tools.DEFINITION, tools.SOLUTION, tools.TRACE)
    return Job("upstart")


@pytest.fixture
def job(db):
    return start_site()


def lines(*manifests):
    return "\n".join(map(json.dumps, manifests))


def official():
    return lines(*s.result("FlashInfer official", 1500, op=RMSNORM, day=2))


def invented():
    trace = tools.trace(definition="invented_rows", solution="mine")
    return [json.dumps(INVENTED), json.dumps(trace)]


def publish_everything(job):
    job.publish(1, timings({"rmsnorm": 3}), accept="true")
    job.publish(2, official())
    job.publish(3, *invented())
    job.publish(4, timings({"softmax": 3}, gpu="H200"), accept="true")


def shared_pages(client):
    pages = {url: client.get(url) for url in SHARED_PAGES}
    assert {url for url, page in pages.items() if page.status_code != 200} == set()
    return {url: page.content.decode() for url, page in pages.items()}


def answer(client, question):
    groups = client.get("/api/v1/search", {"q": question}).json()["answer"]["groups"]
    return [(g["fastest"]["implementation"], g["fastest"]["selfPublished"]) for g in groups]


def set_listed(is_listed):
    action = listing.list_projects if is_listed else listing.unlist_projects
    return action(Project.objects.filter(slug="upstart"), **WHO)


def test_shared_pages_change_only_while_the_project_is_listed(job, client):
    before = shared_pages(client)
    publish_everything(job)
    unlisted = shared_pages(client)
    # A device's page says how many runs it leaves out, and the home page features no group that
    # has an unlisted run.
    assert {url for url in before if before[url] != unlisted[url]} == {"/", "/gpus/nvidia-b200"}
    assert "That leaves out 3 runs" in s.page_text(client.get("/gpus/nvidia-b200"))
    home = s.page_text(client.get("/"))
    assert "3 runs on 1 device, with 2 operations and 2 ranked groups" in home
    for page in unlisted.values():
        assert not [word for word in ("pstart", "official", "nvented", "H200") if word in page]

    assert (set_listed(True), set_listed(True)) == (1, 0)
    listed = shared_pages(client)
    assert "7 runs on 2 devices" in s.page_text(client.get("/"))
    assert "H200" in listed["/gpus"]
    assert "FlashInfer official" in listed["/gpus/nvidia-b200"]
    assert "Invented rows" in listed["/models/tiny-1-5b"]
    assert ADVERT in listed["/models"]
    assert list(differences()) == []

    set_listed(False)
    assert shared_pages(client) == unlisted
    assert list(differences()) == []


@pytest.mark.parametrize("question", ["rmsnorm", "rmsnorm B200", "rmsnorm bf16"])
def test_a_reviewed_result_leads_the_answer(job, client, question):
    publish_everything(job)
    assert answer(client, question)[0] == ("new", False)
    set_listed(True)
    assert answer(client, question)[0][1] is True


def test_resolve_leads_with_a_reviewed_result_too(job, client):
    publish_everything(job)

    def first(operation):
        asked = {"operation": operation, "gpu": "B200"}
        found = client.post("/api/v1/resolve/kernel", asked, "application/json").json()
        return found["groups"][0]["fastest"]["implementation"]

    assert (first("rmsnorm"), first("invented rows")) == ("new", "mine")


def test_an_unlisted_run_answers_what_nothing_else_does(job, client):
    publish_everything(job)
    assert answer(client, "softmax") == [("mine", True)]
    assert answer(client, "rmsnorm project:upstart")[0][1] is True
    assert answer(client, "rmsnorm") == [("new", False)]
    operations = client.get("/api/v1/search?q=rmsnorm").json()["operations"]
    assert [each["unlisted"] for each in operations] == [False, True]


@pytest.mark.parametrize("name", ["language", "license"])
def test_only_a_listed_project_adds_to_the_choices_of_a_filter(job, client, name):
    code = s.implementation(
        "odd",
        RMSNORM,
        callable={"language": "zig", "symbol": "odd"},
        licensing={"declared": "Zlib"},
    )
    job.publish(1, lines(*s.result(op=RMSNORM, impl=code)))
    value = {"language": "zig", "license": "Zlib"}[name]

    def is_offered():
        return value in s.page_text(client.get("/search", {"q": f"rmsnorm {name}:unheard"}))

    assert not is_offered()
    assert answer(client, f"rmsnorm {name}:{value}") == [("odd", True)]
    set_listed(True)
    assert is_offered()


def test_a_device_named_like_an_operation_does_not_change_the_question(job, client):
    job.publish(1, lines(*s.result("odd", env=s.environment("rmsnorm", "sm_1"))))
    assert answer(client, "rmsnorm") == [("new", False)]


@pytest.mark.parametrize("is_listed", [False, True])
def test_it_ranks_in_its_group_and_is_labelled(job, client, is_listed):
    job.publish(1, official())
    set_listed(is_listed)
    run = Run.objects.with_setup().get(self_published=True)
    assert (run.rank, run.group.size) == (1, 3)
    page, rival = run.get_absolute_url(), Run.objects.get(implementation__name="new")
    for url in (
        *(page, f"{page}/badge.svg", run.group.get_absolute_url(), "/runs", "/sources"),
        *(run.operation.get_absolute_url(), run.implementation.get_absolute_url()),
        *(run.project.get_absolute_url(), run.source.get_absolute_url()),
        *("/projects/upstart/history", "/projects/upstart/history?format=csv"),
        *(run.point.series.get_absolute_url(), rival.implementation.get_absolute_url()),
        *(f"/compare?run={run.hex}&run={rival.hex}&format={each}" for each in ("csv", "md")),
    ):
        assert "self-published" in s.page_text(client.get(url)), url
    assert "nobody reviewed it" in client.get(f"{page}/cite?format=bibtex").content.decode()
    assert client.get(f"/api/v1/runs/{run.hex}").json()["selfPublished"] is True
    table = client.get("/runs?project=upstart&format=csv").content.decode().splitlines()
    assert [row["self_published"] for row in csv.DictReader(table)] == ["yes"]


def test_it_takes_away_no_record_or_win_and_flags_no_other_run(job, client):
    rival = s.result("rival", 20_000, op=RMSNORM, workload=s.case(16, RMSNORM))
    s.ingest_json([s.project("rivals"), *rival])
    s.publish(s.result("new", 6000, op=RMSNORM, workload=s.case(16, RMSNORM)))
    slow = s.result("slow", 30_000, op=RMSNORM, workload=s.case(16, RMSNORM))
    fast = s.result("fast", 5000, op=RMSNORM, workload=s.case(16, RMSNORM))
    records = list(Record.objects.values_list("run", "previous"))
    job.publish(1, lines(*slow))
    assert not Flag.objects.exists()
    job.publish(2, official(), lines(*fast))
    assert list(Record.objects.values_list("run", "previous")) == records != []
    [win] = client.get("/api/v1/projects/acme-kernels").json()["wins"]
    assert (win["leader"]["implementation"], win["rival"]["slug"]) == ("new", "rivals")


def test_tags_do_not_outlive_their_runs(job, client):
    set_listed(True)
    job.publish(1, *invented())
    assert client.get(f"/models/{ADVERT}").status_code == 200
    corrections.withdraw(Run.objects.filter(self_published=True), **WHO)
    assert client.get(f"/models/{ADVERT}").status_code == 404
    assert "Invented" not in s.page_text(client.get("/models/tiny-1-5b"))


def test_a_reviewed_run_does_not_lend_its_standing_to_an_unlisted_projects_tags(job, client):
    job.publish(1, *invented())
    theirs = Run.objects.get(self_published=True)
    operation, workload = (
        theirs.operation.manifest.document,
        theirs.group.workload.manifest.document,
    )
    s.ingest_json(s.result("checked", op=operation, workload=workload)[1:])
    assert "Invented rows" in s.page_text(client.get("/operations"))
    assert client.get(f"/models/{ADVERT}").status_code == 404
    editorial.edit(theirs.operation, {"tags": ["model:checked"]}, **WHO)
    assert client.get("/models/checked").status_code == 200


def test_a_curators_import_replaces_the_name_and_tags_that_a_token_gave(job, client):
    job.publish(1, *invented())
    tools.publish(INVENTED | {"tags": ["model:honest"]})
    operation = Run.objects.get(self_published=True).operation
    assert [tag.tag for tag in operation.tags.all()] == ["model:honest"]
    assert "Invented rows" in s.page_text(client.get("/models/honest"))
    assert list(differences()) == []


def test_a_token_adds_nothing_that_its_runs_do_not_use(job, client):
    other = s.operation("unused")
    unused = [other, s.case(op=other), s.implementation("idle", other), s.protocol("9")]
    counts = Operation.objects.count(), Environment.objects.count(), Hardware.objects.count()
    report = job.publish(1, official(), lines(*unused, s.environment("Best GPU Shop")))
    assert "manifests that no new result uses" in json.dumps(report)
    assert counts == tuple(m.objects.count() for m in (Operation, Environment, Hardware))
    for manifest in unused:
        assert client.get(f"/api/v1/manifests/{s.digest(manifest)}").status_code == 404
    assert client.get(f"/api/v1/manifests/{s.digest(RMSNORM)}").status_code == 200


def test_its_scoreboard_is_labelled_and_on_no_list_until_the_project_is(job, client):
    job.publish(1, lines(*s.result("fused", 1000), *s.result("torch", 2000)))
    assert "nobody reviewed" in s.page_text(client.get("/suites/upstart-ci"))
    assert "nobody reviewed" in client.get("/suites/upstart-ci?format=csv").content.decode()
    for is_listed in (False, True):
        set_listed(is_listed)
        for url in ("/", "/suites", "/api/v1/suites", "/search?q=leaderboards"):
            assert ("/suites/upstart-ci" in client.get(url).content.decode()) is is_listed
        [board] = client.get("/api/v1/search?q=source:upstart-ci").json()["scoreboards"]
        assert board["selfPublished"]


def test_a_gpu_is_not_said_to_have_no_results_above_an_unlisted_one(job, client):
    job.publish(1, timings({"rmsnorm": 3}, gpu="H200"), accept="true")
    found = client.get("/api/v1/search?q=rmsnorm+hidden=7+H200").json()
    assert "H200" in str(found["operations"][-1]["hardware"])
    assert found["interpretation"]["hints"] == []


def test_a_snapshot_says_which_rows_are_self_published(job, client, django_user_model):
    job.publish(1, official())
    client.force_login(django_user_model.objects.create_user("member"))
    group = Run.objects.get(self_published=True).group
    frozen = client.post(f"/account/freeze?of={group.get_absolute_url()}")["Location"]
    text = s.page_text(client.get(frozen))
    assert text.count("Self-published by its project") == 1
    assert "are now retracted" not in text


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_restored_site_lists_what_the_exported_one_did(db, client, tmp_path, is_listed):
    with undone_afterwards():
        publish_everything(start_site())
        set_listed(is_listed)
        before = counts_and_lists()
        call_command("export", tmp_path / "export.zst", stdout=io.StringIO())
    call_command("ingest", tmp_path / "export.zst", "--restore", stdout=io.StringIO())
    assert counts_and_lists() == before
    for is_now_listed in (False, True):
        set_listed(is_now_listed)
        assert (client.get(f"/models/{ADVERT}").status_code == 200) is is_now_listed


def test_a_submissions_tags_are_left_out(job, client, tmp_path):
    (path := tmp_path / "mine.json").write_text("\n".join(invented()))
    with read_bundle([Input(path, path.name)], ReadOptions()) as bundle:
        community = SourceInfo("member", "Member (community)", "community")
        batch = Import(label="mine", actor="curator", community=vars(community))
        apply(plan(bundle, community=community), batch=batch)
    assert "Invented rows" in s.page_text(client.get("/operations"))
    assert client.get(f"/models/{ADVERT}").status_code == 404


def test_a_listed_run_says_what_a_device_is_although_a_token_named_it_first(job):
    job.publish(1, lines(*s.result(env=s.environment("ACME X1", "buy_cheap_gpus"))))
    [run] = s.publish(s.result("checked", env=s.environment("Acme X1", "x1")))
    assert run.hardware == Run.objects.get(self_published=True).hardware
    assert (run.hardware.name, run.hardware.architecture) == ("Acme X1", "x1")
    assert list(differences()) == []


def test_a_private_site_lists_every_project_for_as_long_as_it_is_private(job, settings):
    job.publish(1, official())
    for is_private in (True, False):
        settings.PRIVATE = is_private
        call_command("migrate", verbosity=0)
        assert Run.objects.get(self_published=True).unlisted is not is_private
        assert list(differences()) == []


def test_a_project_with_a_history_opens_with_it(job, client):
    job.replay([1.0, 1.0])
    text = s.page_text(client.get("/projects/upstart"))
    assert "upstart Of 1 series on main, none has an open regression." in text
    assert "until a curator lists the project" in text
    assert "clear win" not in text
    assert "0 clear wins" in s.page_text(client.get("/projects/acme-kernels"))


def test_a_curator_finds_and_lists_the_project_in_admin(job, admin_client):
    job.publish(1, official(), *invented())
    waiting = "/admin/runs/project/?listing=unlisted"
    assert waiting in admin_client.get("/admin/").content.decode()
    assert list(admin_client.get(waiting).context["cl"].result_list) == [job.project]
    asked = {"action": "list", "_selected_action": job.project.id}
    assert f"Tag model:{ADVERT} of invented-rows" in s.page_text(admin_client.post(waiting, asked))
    admin_client.post(waiting, asked | {"confirmed": "yes", "reason": "A known library"})
    assert not Run.objects.filter(unlisted=True).exists()
    assert list(admin_client.get(waiting).context["cl"].result_list) == []


def test_a_former_slug_finds_its_project(job, client):
    editorial.edit(Project.objects.get(slug="acme-kernels"), {"slug": "zenith", "name": "Z"}, **WHO)
    assert answer(client, "rmsnorm project:acme-kernels") == [("new", False)]
