import gzip
from dataclasses import replace

from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from attestations.models import RateCounter, RetiredName
from attestations.tests.visitors import PASSWORD, signed_in
from runs.models import Import, Run
from runs.models.imports import FileChunk
from runs.tests import samples
from runs.tests.admin.curating import bundle_bytes, decide, work
from runs.tests.samples import page_text

MINE = bundle_bytes(samples.result("mine", 6000))


def check(client, content=MINE, **fields):
    return client.post("/submit", {"file": SimpleUploadedFile("mine.json", content), **fields})


def send(client, preview, **fields):
    pressed = {"send": preview.context["check"].upload.fingerprint}
    return client.post("/submit", {"carried": preview.context["carried"], **pressed, **fields})


def stored():
    models = set(apps.get_models()) - {RateCounter}
    return {model: list(model._default_manager.order_by("pk").values()) for model in models}


def test_a_check_gives_ranks_and_flags_and_stores_nothing(client, member, ranked):
    before = stored()
    content = bundle_bytes(samples.result("mine", 6000), samples.result("absurd", 1))
    for visitor in (client, member):
        text = page_text(check(visitor, gzip.compress(content)))
        assert "rank 2 of 3" in text
        assert "unranked" in text
        assert "100 ns" in text
        assert ("What would become public" in text) == (visitor is member)
    assert stored() == before


def test_bad_uploads_say_why(client, db, settings):
    assert "Choose a result file" in page_text(client.post("/submit", {"carried": "forged"}), 400)
    assert "mine.json: is empty" in page_text(check(client, b""), 400)
    assert "no known format" in page_text(check(client, b"\x00\xff<b>"), 400)
    assert "timing" in page_text(check(client, MINE.replace(b'"mean": 6000', b'"mean": 0')), 400)
    settings.LIMITS = replace(settings.LIMITS, public_upload_bytes=100)
    assert "limit of 100 bytes" in page_text(check(client), 413)


def test_a_submission_is_published_under_its_submitters_name(member, curator, ranked):
    preview = check(member)
    page = send(member, preview).url
    assert send(member, preview).url == page
    assert "Waiting for a curator" in page_text(member.get(page))
    assert signed_in("other").get(page).status_code == 404
    work()
    assert Run.objects.count() == 2
    decide(curator, Import.objects.get(submitter=member.account), "publish")
    run = Run.objects.latest("id")
    assert (run.source.name, run.rank, run.evidence_word) == ("member (community)", 2, "reported")
    assert "2 of 3" in page_text(member.get(page))
    assert "published already" in page_text(member.post(page), 409)
    assert "holds no run that the index lacks" in page_text(check(member))


def test_only_what_was_previewed_is_sent_and_only_by_an_account(client, member, db):
    assert "Nothing was sent" in page_text(send(client, check(client)))
    preview = check(member, leave_out_logs="on")
    assert "changed since the preview" in page_text(send(member, preview))
    assert not Import.objects.exists()
    send(member, preview, leave_out_logs="on")
    assert not Import.objects.get().read_options.keep_logs


def test_a_submission_cannot_pose_as_another_source(member):
    native = {"source": "sol-execbench", "benchmark": "scale_rows", "externalId": "1"}
    preview = check(member, bundle_bytes(samples.result("mine", sourceNative=native)))
    assert "only a curator's import may do" in page_text(preview)
    assert "Nothing was sent" in page_text(send(member, preview))
    assert not Import.objects.exists()


def test_a_withdrawn_submission_is_erased(member, curator):
    page = send(member, check(member)).url
    work()
    batch = Import.objects.get()
    assert "Withdrawn." in page_text(member.post(page, follow=True))
    decide(curator, batch, "publish")
    assert (batch.state, Run.objects.count(), FileChunk.objects.count()) == ("discarded", 0, 0)

    send(member, check(member))
    member.post("/account/delete", {"password": PASSWORD})
    assert set(Import.objects.values_list("state", "submitter")) == {("discarded", None)}
    assert not FileChunk.objects.exists()


def test_the_submitter_reads_why_it_was_declined(member, curator):
    page = send(member, check(member)).url
    work()
    decide(curator, Import.objects.get(), "discard", reason="The timer is wrong.")
    assert "Declined by a curator. The timer is wrong." in page_text(member.get(page))


def test_missing_facts_are_asked_for_and_the_file_is_not_chosen_again(client, db):
    table = SimpleUploadedFile("softmax.csv", b"N,Triton,Torch\n1024.0,0.5,0.75\n")
    asked = client.post("/submit", {"file": table})
    assert "give it with the field “GPU”, such as B200" in page_text(asked, 400)
    assert "--fact" not in page_text(asked, 400)
    assert set(asked.context["form"].errors) == {"gpu", "observed_at", "unit"}
    facts = {"gpu": "B200", "observed_at": "2026-03-01", "unit": "ms"}
    answer = client.post("/submit", {"carried": asked.context["carried"], **facts})
    assert "500.0 µs rank 1 of 2" in page_text(answer)


def test_a_submission_that_another_got_ahead_of_says_so_and_links_the_runs(member, curator):
    rival = signed_in("rival")
    _, page = (send(each, check(each)).url for each in (rival, member))
    work()
    for batch in Import.objects.order_by("id"):
        decide(curator, batch, "publish", again="on")
    answer = member.get(page)
    assert "No run was added." in page_text(answer)
    assert "under the source “member" not in page_text(answer)
    assert Run.objects.get().get_absolute_url() in answer.content.decode()
    assert "held already" in page_text(member.get("/account"))
    assert "held already" not in page_text(rival.get("/account"))


def test_a_deleted_accounts_name_makes_no_second_source(client, member, curator):
    def publish(visitor, content):
        send(visitor, check(visitor, content))
        work()
        decide(curator, Import.objects.latest("id"), "publish")

    def is_refused(name):
        fields = {"username": name, "password1": PASSWORD, "password2": PASSWORD}
        return "an earlier account" in page_text(client.post("/account/sign-up", fields), 400)

    publish(member, MINE)
    for leaver in (member, signed_in("quiet")):
        leaver.post("/account/delete", {"password": PASSWORD})
    assert is_refused("Member")
    assert is_refused("QUIET")
    # As after an upgrade, or a restored export.
    RetiredName.objects.all().delete()
    assert is_refused("member")

    made_in_admin = signed_in("member")
    for name in ("second", "third"):
        publish(made_in_admin, bundle_bytes(samples.result(name, 7000)))
    renamed = f"member #{made_in_admin.account.pk} (community)"
    sources = Run.objects.order_by("id").values_list("source__name", flat=True)
    assert list(sources) == ["member (community)", renamed, renamed]
