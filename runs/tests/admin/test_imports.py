import gzip
import hashlib
import json
import os
import re
import threading
from dataclasses import replace
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.html import strip_tags

import runs
from runs.actions import import_job, originals
from runs.actions.imports import import_files
from runs.actions.ingest import STARTER, ingest
from runs.actions.originals import read_original
from runs.actions.writing import Refused
from runs.admin.base import page_of
from runs.importers.entries import SourceInfo
from runs.models import AuditEvent, Import, Manifest, Run
from runs.models.imports import FileChunk
from runs.tests import samples
from runs.tests.admin.curating import (
    NEW_IMPORT,
    bundle_bytes,
    decide,
    press,
    previewed,
    staff,
    upload,
    work,
)

pytestmark = pytest.mark.django_db
FAST, SLOW = samples.result("fast", 4000), samples.result("slow", 9000)
WRONG = json.dumps(samples.project() | {"spec": {"name": "x", "<b>colour</b>": 1}}).encode()


def test_a_preview_publishes_nothing_until_a_curator_says_so(curator):
    samples.publish(SLOW)
    batch = previewed(curator, ("a.json", bundle_bytes(FAST)), ("a.json", bundle_bytes(SLOW)))
    assert batch.report["runs"] == {"new": 1, "known": 1}
    assert Run.objects.count() == 1
    page = curator.get(page_of(batch)).text
    assert "This is a preview" in page
    assert "a (2).json" in page
    leaders = strip_tags(page.partition('id="leaders"')[2].partition("</table>")[0])
    assert re.search(r"slow.*9.*fast.*4", leaders, re.DOTALL)
    assert "1 of 2" in page

    decide(staff("second", "publish_run"), batch, "publish")
    assert (batch.state, batch.uploaded_by, batch.actor) == ("published", "curator", "second")
    assert batch.importer_version == runs.__version__
    assert [(run.value, run.rank) for run in batch.runs.all()] == [(4000, 1)]
    assert AuditEvent.objects.filter(actor="second", action="published").count() == 1


def test_pasted_text_is_read_like_a_file(curator):
    batch = previewed(curator, text=json.dumps(FAST, indent=1).replace("\n", "\r\n"))
    decide(curator, batch, "publish")
    assert Run.objects.get().digest == samples.digest(FAST[-1])


def test_errors_are_shown_as_text_and_block_publishing_unless_left_out(curator):
    batch = previewed(curator, ("good.json", bundle_bytes(FAST)), ("bad.json", WRONG))
    page = decide(curator, batch, "publish").text
    assert "This import has errors" in page
    assert "bad.json:1: spec.&lt;b&gt;colour" in page
    assert not Manifest.objects.exists()
    decide(curator, batch, "publish", skip_invalid="on")
    assert Run.objects.count() == 1


@pytest.mark.parametrize("content", [b"", b"\x00\xff\xfe junk", b"\x1f\x8bcut short", WRONG])
def test_an_import_with_nothing_valid_cannot_be_published(curator, content):
    batch = previewed(curator, ("odd.json", content))
    assert batch.report["errors"][0]["where"].startswith("odd.json")
    assert "nothing to publish" in decide(curator, batch, "publish", skip_invalid="on").text
    assert batch.state == "preview"


def test_the_form_refuses_nothing_and_too_much(curator, settings):
    assert "Choose files, paste text or give a URL" in curator.post(NEW_IMPORT, {"text": " "}).text
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=10)
    assert "upload limit of 10 bytes" in curator.post(NEW_IMPORT, {"text": "x" * 11}).text
    assert not Import.objects.exists()


def test_a_discarded_import_can_be_reopened(curator):
    batch = previewed(curator, ("a.json", bundle_bytes(FAST)))
    decide(curator, batch, "discard")
    decide(curator, batch, "publish")
    assert (batch.state, Run.objects.count()) == ("discarded", 0)
    decide(curator, batch, "preview")
    decide(curator, batch, "publish")
    assert Run.objects.count() == 1


def test_a_discard_keeps_its_reason_and_an_erased_import_stays_closed(curator):
    batch = previewed(curator, ("a.json", bundle_bytes(FAST)))
    assert "Null characters" in decide(curator, batch, "discard", reason="a\0").text
    assert "Not a kernel" in decide(curator, batch, "discard", reason="Not a kernel").text
    batch.files.all().delete()
    Import.objects.update(preview={})
    page = decide(curator, batch, "preview").text
    assert "cannot be reopened" in page
    assert ">Reopen<" not in page


def test_changed_options_are_previewed_before_they_are_published(curator):
    batch = previewed(curator, ("a.json", bundle_bytes(FAST)))
    decide(curator, batch, "publish", only="no-such-benchmark", leave_out_logs="on")
    assert (batch.state, batch.report["runs"]["new"]) == ("preview", 0)
    assert batch.read_options.keep_logs is False


def test_a_preview_that_someone_replaced_cannot_be_published(curator):
    batch = previewed(curator, ("a.json", bundle_bytes(FAST)))
    decide(curator, Import.objects.get(), "preview")
    assert "has changed since you saw it" in decide(curator, batch, "publish").text
    assert not Run.objects.exists()


def test_a_worker_that_was_given_up_on_publishes_nothing(curator, monkeypatch):
    batch = previewed(curator, ("a.json", bundle_bytes(FAST)))
    plan = import_job.plan

    def discarded_meanwhile(*args, **kwargs):
        press(curator, Import.objects.get(), "discard")
        return plan(*args, **kwargs)

    monkeypatch.setattr(import_job, "plan", discarded_meanwhile)
    decide(curator, batch, "publish")
    assert (batch.state, Run.objects.count()) == ("discarded", 0)


def test_a_crash_is_shown_and_can_be_retried(curator, monkeypatch):
    batch = previewed(curator, ("a.json", bundle_bytes(FAST)))
    with monkeypatch.context() as patch:
        patch.setattr("runs.actions.publish.applying.audit", lambda **event: 1 / 0)
        decide(curator, batch, "publish")
    assert "ZeroDivisionError" in curator.get(page_of(batch)).text
    assert (batch.state, batch.published_at, Manifest.objects.count()) == ("failed", None, 0)
    decide(curator, batch, "retry")
    assert (batch.state, Run.objects.count()) == ("published", 1)


def test_a_job_that_no_worker_takes_says_so(curator):
    batch = upload(curator, ("a.json", bundle_bytes(FAST)))
    assert "still under way" in press(curator, batch, "retry").text
    Import.objects.update(state_at=timezone.now() - timedelta(minutes=5))
    assert "No worker has taken" in curator.get(page_of(batch), HTTP_HX_REQUEST="true").text
    work()
    assert curator.get(page_of(batch), HTTP_HX_REQUEST="true")["HX-Refresh"] == "true"


def test_original_bytes_are_kept_once_and_only_publishers_get_them(curator, client, monkeypatch):
    monkeypatch.setattr(originals, "CHUNK_BYTES", 100)
    content = gzip.compress(bundle_bytes(FAST))
    file = upload(curator, ("a.json.gz", content)).files.get()
    upload(curator, ("again.gz", content))
    assert FileChunk.objects.count() == -(-len(content) // 100)
    assert file.sha256 == hashlib.sha256(content).hexdigest()
    url = f"/admin/runs/import/file/{file.id}/"
    assert client.get(url).status_code == 302
    assert staff("reader", "view_import", "correct_run").get(url).status_code == 403
    assert curator.get(url).getvalue() == content


def test_a_damaged_original_is_not_published(curator):
    batch = previewed(curator, ("a.json", bundle_bytes(FAST)))
    FileChunk.objects.all().delete()
    decide(curator, batch, "publish")
    assert batch.outcome == "a.json: the stored copy does not match its checksum"


def kept(batch):
    return {file.name: b"".join(read_original(file)) for file in batch.files.all()}


def test_ingesting_a_folder_keeps_the_files_that_were_read(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "a.json").write_bytes(bundle_bytes(FAST))
    (tmp_path / "weights.bin").write_bytes(b"\x00\x01")
    (tmp_path / ".hidden.json").write_bytes(bundle_bytes(SLOW))
    assert ingest([tmp_path], actor="tests").published
    assert kept(Import.objects.get()) == {f"{tmp_path}/deep/a.json": bundle_bytes(FAST)}


def test_ingesting_a_pipe_keeps_its_bytes(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[bundle_bytes(FAST)], daemon=True).start()
    assert ingest([pipe], actor="tests").published
    assert kept(Import.objects.get()) == {str(pipe): bundle_bytes(FAST)}


def test_only_a_publisher_may_import(curator):
    batch = previewed(curator, ("a.json", bundle_bytes(FAST)))
    reader = staff("reader", "view_import", "add_import", "change_import", "correct_run")
    assert reader.post(NEW_IMPORT, {"text": "{}"}).status_code == 403
    assert reader.post("/admin/runs/import/sync/public-catalog/").status_code == 403
    assert press(reader, batch, "publish").status_code == 403
    assert 'value="publish"' not in reader.get(page_of(batch)).text
    assert staff("stranger").get(page_of(batch)).status_code == 403


def test_a_submission_has_its_own_source_and_the_public_limit(curator, settings):
    user = User.objects.create_user("ada")
    source = SourceInfo("community-ada", "ada", "community")
    arguments = {"actor": "ada", "submitter": user, "community": source}
    import_files([("a.json", bundle_bytes(FAST))], **arguments)
    work()
    decide(curator, user.imports.get(), "publish")
    assert Run.objects.get().source.slug == "community-ada"
    settings.LIMITS = replace(settings.LIMITS, public_upload_bytes=10)
    with pytest.raises(Refused, match="10 bytes"):
        import_files([("a.json", bundle_bytes(FAST))], **arguments)


def test_the_home_page_counts_queues_and_offers_the_catalog_to_a_new_site(curator):
    ingest([STARTER], actor="tests")
    batch = previewed(curator, ("a.json", bundle_bytes(FAST)))
    home = curator.get("/admin/")
    assert "Load the public catalog" in home.text
    waiting = next(q for q in home.context["queues"] if q.label == "Imports awaiting a decision")
    assert waiting.number == "1"
    assert curator.get(waiting.url).context["cl"].result_list == [batch]
    decide(curator, batch, "publish")
    assert "Load the public catalog" not in curator.get("/admin/").text
    assert "Imports awaiting" not in staff("stranger").get("/admin/").text
