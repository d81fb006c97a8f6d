import hashlib
import io
import json
import re

from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client
from pybtex.database import parse_string

from runs.actions.corrections import reinstate, retract, undo_withdrawal, withdraw
from runs.actions.restore import restore
from runs.actions.verify import differences
from runs.archive.exporting import export_to
from runs.compression import zstd
from runs.importers.reading import Input
from runs.models import Operation, Run, Snapshot, SnapshotRow
from runs.snapshots import actions
from runs.suites.tests.evaluations import LEVEL_1, baseline, boards, csv_rows, evaluation, run_of
from runs.tests import samples as s

WHY = {"actor": "tests", "reason": "The timer was wrong."}


def freeze(member, address, status=302):
    response = member.post("/account/freeze", QUERY_STRING=f"of={address.replace('&', '%26')}")
    assert response.status_code == status
    return response.get("Location")


def named(name):
    return Run.objects.filter(implementation__name=name)


def test_a_ranking_stays_as_it_was_and_marks_what_is_retracted(client, member):
    first, second = s.publish(s.result("first", 1000), s.result("second", 1005))
    page = client.get(first.group.get_absolute_url())
    form = re.search(r'href="([^"]+)">Freeze this table', page.content.decode())[1]
    assert (page.cookies, client.get(form).status_code, client.post(form).status_code) == (
        {},
        302,
        302,
    )
    assert "second" in s.page_text(member.get(form))
    assert not Snapshot.objects.exists()
    url = member.post(form)["Location"]
    assert member.post(form)["Location"] == url
    before = csv_rows(client, url)
    assert [(row["rank"], row["runs"], row["gap"]) for row in before] == [
        ("1", first.digest, ""),
        ("2", second.digest, "too close to call"),
    ]
    found = client.get(f"/api/v1{url}").json()
    assert url == f"/snapshots/{hashlib.sha256(found['canonical'].encode()).hexdigest()}"
    assert client.get(url[:19])["Location"] == url

    s.publish(s.result("newer", 500))
    assert csv_rows(client, url) == before
    retract(named("first"), **WHY)
    after = csv_rows(client, url)
    assert [row | {"today": ""} for row in after] == before
    for text in (
        after[0]["today"],
        s.page_text(client.get(url)),
        client.get(f"{url}?format=latex").text,
    ):
        assert "The timer was wrong." in text
    reinstate(named("first"), **WHY)
    assert csv_rows(client, url) == before
    assert member.post(form)["Location"] != url


def every_form(client, url):
    forms = (client.get(url, {"format": each}) for each in ("html", "csv", "md", "latex", "bibtex"))
    return [response.content.decode() for response in (*forms, client.get(f"/api/v1{url}"))]


def every_kind(client, member):
    baseline(10, 10)
    evaluation("secret", 2, 4)
    evaluation("open", 5, 20)
    one, other = (run_of(name, 1).get() for name in ("secret", "open"))
    addresses = (
        one.group.get_absolute_url(),
        f"/compare?run={one.hex}&run={other.hex}",
        f"/compare?run={one.hex}&run={run_of('open', 2).get().hex}",
        "/compare/implementations?a=open&b=secret",
        LEVEL_1,
        f"{LEVEL_1}?baseline=secret",
        boards(client)[0]["rows"][0]["url"],
    )
    return [freeze(member, address) for address in addresses]


def test_a_withdrawal_takes_its_rows_out_of_every_form_until_it_is_undone(client, member):
    urls = every_kind(client, member)
    before = [every_form(client, url) for url in urls]
    assert all("secret" in forms[0] and "secret" in forms[3] for forms in before)
    withdraw(named("secret"), **WHY)
    for url in urls:
        assert not any("secret" in text.lower() for text in every_form(client, url)), url
    assert [row["system"] for row in csv_rows(client, urls[4])] == ["", "open", "PyTorch eager"]
    undo_withdrawal(named("secret"), **WHY)
    assert [every_form(client, url) for url in urls] == before


def secret_tables(member):
    """Snapshots whose titles name an operation and a size that only their runs have."""
    op = s.operation("moonshot")
    one, other = s.publish(
        *(s.result(name, op=op, workload=s.case(77177, op)) for name in ("one", "other"))
    )
    addresses = (one.group.get_absolute_url(), f"/compare?run={one.hex}&run={other.hex}")
    return [freeze(member, address) for address in addresses]


def tells_the_secret(text):
    return "moonshot" in text.lower() or "rows=77177" in text


def test_the_title_goes_with_the_last_row_and_comes_back(client, member):
    urls = secret_tables(member)
    before = [every_form(client, url) for url in urls]
    withdraw(named("one"), **WHY)
    assert all(tells_the_secret(client.get(url).text) for url in urls)
    assert tells_the_secret(member.get("/account/freeze").text)
    withdraw(named("other"), **WHY)
    for url in urls:
        assert not any(map(tells_the_secret, every_form(client, url)))
        assert not tells_the_secret(str(client.get(url, {"format": "csv"}).headers))
        found = client.get(f"/api/v1{url}").json()
        assert (found["title"], found["withdrawn"]) == ("A withdrawn table", True)
        assert [row["withdrawn"] for row in found["rows"]] == [True, True]
        [entry] = parse_string(found["bibtex"], "bibtex").entries.values()
        assert entry.fields["url"] == f"http://testserver{url}"
    assert not tells_the_secret(member.get("/account/freeze").text)
    undo_withdrawal(Run.objects.all(), **WHY)
    assert [every_form(client, url) for url in urls] == before


def test_a_title_names_no_operation_that_only_some_of_its_rows_do(client, member):
    results = [
        s.result(name, ns, sourceNative={"source": "local", "benchmark": benchmark})
        for name, ns, benchmark in (("one", 1000, "moonshot"), ("other", 2000, "plain"))
    ]
    assert s.ingest_json([each for result in results for each in result[-3:]]).errors == []
    leader = Run.objects.filter(benchmark="moonshot")
    url = freeze(member, leader.get().group.get_absolute_url())
    withdraw(leader, **WHY)
    assert not any(map(tells_the_secret, every_form(client, url)))


def test_an_export_leaves_out_a_withdrawn_title_and_is_restored(client, member, tmp_path):
    with transaction.atomic():
        urls = secret_tables(member)
        withdraw(Run.objects.all(), **WHY)
        before = [every_form(client, url) for url in urls]
        export_to(file := io.BytesIO())
        transaction.set_rollback(True)
    (path := tmp_path / "site.jsonl.zst").write_bytes(file.getvalue())
    assert restore([Input(path, "site")], actor="tests").errors == []
    assert [every_form(client, url) for url in urls] == before
    export_to(again := io.BytesIO())
    for export in (file, again):
        lines = zstd.decompress(export.getvalue()).decode().splitlines()
        ours = [line for line in lines if json.loads(line)["table"].startswith("site_snap")]
        assert (len(ours), any(map(tells_the_secret, ours))) == (6, False)


def test_verify_finds_a_title_that_is_missing_with_no_withdrawal(member):
    freeze(member, s.publish(s.result())[0].group.get_absolute_url())
    text = Snapshot.objects.get().text
    Snapshot.objects.update(text="")
    assert "its text does not match its digest" in " ".join(differences())
    Snapshot.objects.update(text=text)


def test_a_long_table_is_set_in_pages_of_latex(client, member):
    run, *_ = s.publish(*(s.result(f"kernel{n}", 1000 + 50 * n) for n in range(46)))
    url = freeze(member, run.group.get_absolute_url())
    _, *tables = client.get(url, {"format": "latex"}).text.split(r"\begin{table}")
    assert [(table.count("{Rank}"), table.count("& {kernel")) for table in tables] == [
        (1, 45),
        (1, 1),
    ]


def test_names_stay_text_in_latex_and_bibtex(client, member):
    name = r"[a] 50% & \input{x}_#"
    run, _ = s.publish(*(s.result(each, op=s.operation("a_b")) for each in (name, "=plain")))
    Operation.objects.update(name="} {x@y")
    url = freeze(member, run.group.get_absolute_url())
    assert r"{[a] 50\% \& \textbackslash{}input\textbraceleft{}x\textbraceright{}\_\#}" in (
        client.get(url, {"format": "latex"}).text
    )
    [entry] = parse_string(client.get(url, {"format": "bibtex"}).text, "bibtex").entries.values()
    assert entry.fields["url"] == f"http://testserver{url}"
    assert {row["implementation"] for row in csv_rows(client, url)} == {name, "'=plain"}
    assert client.get(url, {"format": "pdf"}).status_code == 400


def test_what_cannot_be_frozen_is_refused(member, monkeypatch):
    failed, *runs = s.publish(
        s.result("broken", None, workload=s.case(1), status="timeout"),
        *(s.result(workload=s.case(rows)) for rows in (2, 3)),
    )
    for address in ("/runs", "/nothing", "http://[", "/suites/%2500", "/compare", "/groups/00"):
        freeze(member, address, 404)
    freeze(member, failed.group.get_absolute_url(), 404)
    monkeypatch.setattr(actions, "SNAPSHOTS_A_DAY", 1)
    url = freeze(member, runs[0].group.get_absolute_url())
    freeze(member, runs[1].group.get_absolute_url(), 422)
    assert url in member.get("/account/freeze").text
    User.objects.all().delete()
    assert Client().get(url).status_code == 200


def test_verify_finds_a_changed_row(member):
    freeze(member, s.publish(s.result(ns=6000))[0].group.get_absolute_url())
    text = SnapshotRow.objects.get().text
    for damaged in (text.replace("6000", "5000"), ""):
        SnapshotRow.objects.update(text=damaged)
        assert "row 1 does not match its digest" in " ".join(differences())
    SnapshotRow.objects.update(text=text)


def test_snapshots_survive_export_and_restore_without_what_was_withdrawn(client, member, tmp_path):
    with transaction.atomic():
        urls = every_kind(client, member)
        withdraw(named("secret"), **WHY)
        retract(run_of("open", 2), **WHY)
        before = [every_form(client, url) for url in urls]
        export_to(file := io.BytesIO())
        transaction.set_rollback(True)
    text = zstd.decompress(file.getvalue()).decode()
    ours = [line for line in text.splitlines() if json.loads(line)["table"].startswith("site_snap")]
    assert not any("secret" in line or "a-members-login" in line for line in ours)
    (path := tmp_path / "site.jsonl").write_text(text.replace('PyTorch eager\\"', 'Changed\\"'))
    assert (
        "does not match its digest"
        in restore([Input(path, "site")], actor="tests").errors[0].message
    )
    path.write_text(text)
    assert restore([Input(path, "site")], actor="tests").errors == []
    assert [every_form(client, url) for url in urls] == before
