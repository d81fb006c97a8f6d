import pytest

from runs.actions.publish.context import store_artifacts
from runs.admin.base import list_of, page_of
from runs.importers.entries import ArtifactInfo
from runs.models import (
    Artifact,
    AuditEvent,
    Implementation,
    Manifest,
    Naming,
    Operation,
    Project,
    Record,
    SiteState,
    SlugRedirect,
)
from runs.models.merge import ProjectMerge
from runs.tests import samples
from runs.tests.admin.curating import act, staff

pytestmark = pytest.mark.django_db


def edit(client, row, **fields):
    return client.post(
        page_of(row), {"name": row.name, "slug": row.slug, "reason": "Tidy"} | fields
    )


def redirects():
    return dict(SlugRedirect.objects.values_list("slug", "target_id"))


def test_an_edit_redirects_is_audited_and_outlasts_the_next_import(curator):
    (run,) = samples.publish(samples.result())
    digests, token = set(Manifest.objects.values_list("digest")), SiteState.objects.get().token
    edit(
        curator, run.operation, name="Row scaling", slug="rows", tags="b\r\n a \r\nb", aliases="rs"
    )
    assert SiteState.objects.get().token != token
    samples.publish(samples.result())
    operation = Operation.objects.get()
    assert (operation.name, operation.slug) == ("Row scaling", "rows")
    assert operation.naming == Naming.CURATED
    assert sorted(map(str, operation.tags.all())) == ["a", "b"]
    assert list(map(str, operation.aliases.all())) == ["rs"]
    assert redirects() == {"scale-rows": operation.id}
    assert set(Manifest.objects.values_list("digest")) == digests
    event = AuditEvent.objects.get(action="edited")
    assert (event.actor, event.reason) == ("curator", "Tidy")
    assert "slug from 'scale-rows' to 'rows'" in event.subject

    edit(curator, operation, slug="scale-rows")
    assert redirects() == {"rows": operation.id}


def test_saving_without_a_change_records_nothing(curator):
    (run,) = samples.publish(samples.result())
    assert edit(curator, run.project).status_code == 302
    assert not AuditEvent.objects.filter(action="edited").exists()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"slug": "Not a/slug"}, "try not-a-slug"),
        ({"slug": "renamed"}, "already leads to"),
        ({"slug": "other"}, "already leads to"),
        ({"reason": " "}, "required"),
    ],
)
def test_a_bad_edit_is_refused(curator, fields, message):
    run, other = samples.publish(samples.result(), samples.result(op=samples.operation("other")))
    edit(curator, other.operation, slug="renamed")
    assert message in edit(curator, run.operation, name="Changed", **fields).text
    assert samples.fresh(run).operation.name == run.operation.name


def test_revisions_change_their_slug_together(curator):
    first, _ = samples.publish(samples.result("one"), samples.result("two"))
    edit(curator, first.implementation, slug="better")
    assert set(Implementation.objects.values_list("slug", flat=True)) == {"better"}


def test_a_source_takes_only_a_web_address(curator):
    (run,) = samples.publish(samples.result())
    assert "valid URL" in edit(curator, run.source, url="javascript:alert(1)").text
    edit(curator, run.source, url="https://example.org", attribution="By us", slug="ignored")
    source = samples.fresh(run).source
    assert (source.slug, source.attribution) == ("local", "By us")


def test_editing_needs_the_right_to_correct():
    (run,) = samples.publish(samples.result())
    publisher = staff("publisher", "publish_run", "change_operation")
    assert publisher.get(page_of(run.operation)).status_code == 200
    assert edit(publisher, run.operation, name="Mine").status_code == 403


def publish_project(slug, name=None):
    assert samples.ingest_json([samples.project(slug), *samples.result(name or slug)]).published
    return Project.objects.filter(slug=slug).first()


def counts():
    held = Project.objects.all()
    assert all(project.run_count == project.runs.count() for project in held)
    return {project.slug: project.run_count for project in held}


def test_a_merge_moves_runs_and_later_imports_follow_it(curator):
    keep, duplicate = publish_project("keep"), publish_project("duplicate")
    assert "No project has" in act(curator, "merge", [duplicate], into="nope", reason="Same").text
    page = act(curator, "merge", [duplicate], into="keep", reason="Same", from_page="1")
    assert "Projects merged: 1." in page.text
    assert redirects() == {"duplicate": keep.id}
    publish_project("duplicate", "later")
    assert counts() == {"keep": 3}


def test_a_merge_drops_no_claim(curator, django_user_model):
    _, duplicate = publish_project("keep"), publish_project("duplicate")
    duplicate.maintainers.create(account=django_user_model.objects.create_user("ada"))
    assert "is waiting" in act(curator, "merge", [duplicate], into="keep", reason="Same").text
    assert duplicate.maintainers.exists()


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_chain_of_merges_can_be_undone_in_any_order(curator, order):
    a, b, c = map(publish_project, "abc")
    act(curator, "merge", [a, b], into="b", reason="Same")
    act(curator, "merge", [b], into="c", reason="Same")
    assert (counts(), redirects()) == ({"c": 3}, {"a": c.id, "b": c.id})
    for slug in order:
        act(curator, "undo_merge", [ProjectMerge.objects.get(slug=slug)], reason="Mistake")
    assert (counts(), redirects()) == ({"a": 1, "b": 1, "c": 1}, {})
    assert all(each.name == each.project.slug for each in Implementation.objects.all())


def test_an_artifact_is_released_and_hidden_with_a_reason(curator):
    store_artifacts([ArtifactInfo("sha256:" + "a" * 64, "source", content="<kernel>")])
    artifact = Artifact.objects.get()
    page = curator.get(page_of(artifact))
    assert page.context["buttons"] == [("release_content", "Release content")]
    assert "&lt;kernel&gt;" in page.text
    assert "required" in act(curator, "release_content", [artifact]).text
    act(curator, "release_content", [artifact], reason="MIT")
    assert Artifact.objects.get().released
    assert "Nothing needed" in act(curator, "release_content", [artifact], reason="MIT").text
    act(curator, "hide_content", [artifact], reason="Not MIT after all")
    assert not Artifact.objects.get().released
    found = curator.get(list_of(AuditEvent, q="after all")).context["cl"].result_list
    assert [event.action for event in found] == ["artifact hidden"]


def test_wins_and_records_follow_a_merge_and_its_undoing(curator):
    for slug, ns, day in (("slow", 9000, 1), ("fast", 4000, 2)):
        samples.ingest_json([samples.project(slug), *samples.result(slug, ns, day=day)])
    act(curator, "merge", [Project.objects.get(slug="fast")], into="slow", reason="Same")
    assert (Record.objects.get().project.slug, Project.objects.get().win_count) == ("slow", 0)
    act(curator, "undo_merge", [ProjectMerge.objects.get()], reason="Mistake")
    assert (Record.objects.get().project.slug, Record.objects.get().project.win_count) == (
        "fast",
        1,
    )
