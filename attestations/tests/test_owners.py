"""Whose project a submitted run lands in."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from attestations.tests.visitors import signed_in
from runs.actions.publish import community
from runs.actions.verify import differences
from runs.models import Import, Project, Run
from runs.tests import samples
from runs.tests.admin.curating import act, as_shown, bundle_bytes, decide, work
from runs.tests.importers import tool_files as tools

FACTS = {"gpu": "B200", "observed_at": "2026-08-01", "unit": "ms", "level": "1"}


def softmax(time):
    return f"N,Triton,Torch\n1024.000000,{time}.25,{time}.75\n".encode()


def baseline(time):
    stats = {"mean": time, "std": 0.1, "num_trials": 100, "hardware": "NVIDIA L40S"}
    return json.dumps({"level1": {"3_Batched_matmul_.py": stats}}).encode()


def manifests(time):
    return bundle_bytes(samples.result("mine", 1000 * time))


def check(member, content, **fields):
    file = SimpleUploadedFile("softmax-performance.csv", content)
    return member.post("/submit", {"file": file, **FACTS, **fields})


def published(member, curator, content):
    preview = check(member, content)
    check(member, content, send=preview.context["check"].upload.fingerprint)
    work()
    batch = Import.objects.latest("id")
    decide(curator, batch, "publish", **as_shown(curator, batch))
    assert batch.runs.exists()
    return batch


def projects(batch):
    return set(batch.runs.values_list("project__name", flat=True))


@pytest.mark.parametrize("file", [softmax, baseline, manifests])
def test_each_account_keeps_its_own_runs(curator, file):
    ada, bo = signed_in("ada"), signed_in("bo")
    first, second, third = (
        published(member, curator, file(time)) for member, time in ((ada, 2), (bo, 4), (bo, 6))
    )
    (hers,), (his,) = projects(first), projects(second)
    assert "ada (community)" in hers
    assert "bo (community)" in his
    assert {r.implementation for r in third.runs.all()} == {
        r.implementation for r in second.runs.all()
    }
    assert Run.objects.values("group").distinct().count() == 1
    assert "holds no run that the index lacks" in samples.page_text(check(bo, file(4)))
    assert not Project.objects.filter(run_count=0).exists()
    assert list(differences()) == []


def test_a_curators_digests_do_not_depend_on_submissions(member, curator):
    published(member, curator, baseline(2))
    tools.publish(baseline(4))
    run = Run.objects.latest("id")
    assert [run.digest] == tools.read(baseline(4)).digests
    assert "community" not in run.project.name


def test_a_curator_stays_out_of_a_submission_that_holds_the_plain_digest(
    member, curator, monkeypatch
):
    with monkeypatch.context() as as_released:
        as_released.setattr(community, "keep_apart", lambda bundle, **options: None)
        early = published(member, curator, baseline(2))
    tools.publish(baseline(4))
    assert "community" not in Run.objects.latest("id").project.name
    later = published(member, curator, baseline(6))
    assert later.runs.get().implementation == early.runs.get().implementation


def test_code_that_is_known_by_its_content_stays_in_its_project(member, curator):
    code = samples.implementation(projectRevision={"treeDigest": "sha256:" + "a" * 64})
    samples.publish(samples.result(impl=code))
    batch = published(member, curator, bundle_bytes(samples.result(ns=7000, impl=code)))
    assert projects(batch) == {"Acme Kernels"} == {each.name for each in Project.objects.all()}


def test_both_are_told_when_code_stays_in_a_submitters_project(member, curator):
    code = samples.implementation(projectRevision={"treeDigest": "sha256:" + "a" * 64})
    (holder,) = projects(published(member, curator, bundle_bytes(samples.result(impl=code))))
    later, told = samples.result(ns=7000, impl=code), f"under the project “{holder}”"
    assert told in samples.page_text(check(signed_in("other"), bundle_bytes(later)))
    assert told in samples.ingest_json([samples.project(), *later]).warnings[0]


def test_the_second_sender_of_one_file_is_shown_the_firsts_runs(curator):
    senders = signed_in("ada"), signed_in("bo")
    for sender in senders:
        check(
            sender, softmax(2), send=check(sender, softmax(2)).context["check"].upload.fingerprint
        )
    work()
    first, second = Import.objects.order_by("id")
    for batch in (first, second):
        decide(curator, batch, "publish", **as_shown(curator, batch))
    page = senders[1].get(reverse("submission", args=[second.id]))
    assert set(page.context["held_before"]) == set(first.runs.all()) != set()


def test_submitting_a_published_file_again_asks_first(member, curator):
    first = published(member, curator, softmax(2))
    preview = check(member, softmax(2), observed_at="2026-08-02")
    assert f"This file was import {first.id}" in samples.page_text(preview)
    assert "observed_at=2026-08-01" in samples.page_text(preview)
    sending = {"observed_at": "2026-08-02", "send": preview.context["check"].upload.fingerprint}
    assert "Nothing was sent" in samples.page_text(check(member, softmax(2), **sending))
    assert check(member, softmax(2), again="on", **sending).status_code == 302


def test_nobody_learns_of_anothers_unpublished_upload(member):
    send = check(member, softmax(2)).context["check"].upload.fingerprint
    check(member, softmax(2), send=send)
    work()
    other = signed_in("other")
    assert "was import" not in samples.page_text(check(other, softmax(2)))
    assert check(other, softmax(2), send=send).status_code == 302


def test_a_corrected_submission_stays_its_submitters(member, curator):
    foreseen = check(member, softmax(2)).context["check"].forecast["runs"]
    first = published(member, curator, softmax(2))
    assert {row["digest"] for row in foreseen} == {run.digest for run in first.runs.all()}
    decide(curator, first, "correct", **as_shown(curator, first), fact_project="Quick")
    fix = Import.objects.latest("id")
    decide(curator, fix, "publish", **as_shown(curator, fix))
    assert projects(fix) == {"Quick, by member (community)"}
    assert set(Run.objects.eligible()) == set(fix.runs.filter(source__kind="community"))


def test_a_submitter_learns_that_the_submission_was_retracted(member, curator):
    batch = published(member, curator, softmax(2))
    act(curator, "retract_its_runs", [batch], reason="Wrong GPU")
    assert "Wrong GPU" in samples.page_text(member.get(reverse("submission", args=[batch.id])))
