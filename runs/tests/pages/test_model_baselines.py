"""A model's kernels against their baselines, and finding a model by its name."""

import csv
import io
import json

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.actions import corrections
from runs.models import Run
from runs.queries.lookup import NotFound
from runs.snapshots.actions import freeze
from runs.snapshots.freezable import table_at
from runs.tests import samples as s
from runs.tests.pages.test_model_kernels import NORM, OPEN, norm

pytestmark = pytest.mark.django_db
PAGE = "/models/acme-1-5-7b"
WHY = {"actor": "curator", "reason": "Wrong"}
TRACES = "https://huggingface.co/datasets/flashinfer-ai/flashinfer-trace/blob/abcdef0"


def baseline(ns, rows=2000, op=NORM):
    """Only its author says that it is one. At 2,000 rows its floor is 20 µs."""
    code = s.implementation("vendor_call", op, **OPEN)
    code["metadata"] |= {
        "authors": [{"name": "Baseline"}],
        "sourceRefs": [{"url": f"{TRACES}/solutions/baseline/norm/norm/vendor_call.json"}],
    }
    case = s.case(op=op, axes={"rows": rows, "h": 20_000}, tensors={})
    return s.result("vendor_call", ns, op=op, impl=code, workload=case)


def tagged(*results, model="acme-1-5-7b"):
    runs = s.publish(*results)
    for run in runs:
        run.operation.tags.get_or_create(tag=f"model:{model}")
    return runs


def pick(client, **query):
    return client.get(f"/api/v1{PAGE}", query).json()["kernels"][0]


def csv_row(client, address):
    return next(csv.DictReader(io.StringIO(client.get(address).text)))


def test_an_unchallenged_baseline_says_what_is_left_and_how_to_challenge_it(client):
    # Neither its own repeat, a failure nor a kernel of another group challenges it.
    tagged(baseline(80_000), baseline(81_000), norm("elsewhere", 1000, 8000))
    s.publish(norm("broken", None, 2000, status="compile_error"))
    found = pick(client)
    assert (found["verdict"], found["rival"], found["speedup"]) == ("unchallenged", None, None)
    assert found["leftToGain"] == pytest.approx(4, rel=0.01)
    commands = found["challenge"]
    assert commands["fetch"] == "kernelindex fetch norm --server http://testserver"
    assert commands["measure"].endswith('--axes "h=20000 rows=2000"')
    text = s.page_text(client.get(PAGE))
    assert "The library’s baseline, unchallenged vendor_call" in text
    assert "up to 4.00×" in text
    assert commands["measure"] in text
    row = csv_row(client, f"{PAGE}?tokens=2000&format=csv")
    assert (row["verdict"], row["measure_command"]) == ("unchallenged", commands["measure"])


@pytest.mark.parametrize(
    ("ns", "verdict", "words"),
    [
        (40_000, "beaten", "2.00× faster than the baseline"),
        (79_900, "too_close", "too close to the baseline to call"),
        (80_100, "too_close", "the library’s baseline, too close to its best rival to call"),
        (100_000, "baseline_leads", "the library’s baseline, 25.0% faster than its best rival"),
    ],
)
def test_a_rival_is_set_against_the_baseline(client, ns, verdict, words):
    _, rival, _ = tagged(baseline(80_000), norm("rival", ns, 2000), norm("last", 500_000, 2000))
    found = pick(client)
    assert (found["verdict"], found["rival"]["id"]) == (verdict, rival.hex)
    assert found["speedup"] == pytest.approx(80_000 / ns)
    assert found["verdictText"] == words
    assert words in s.page_text(client.get(PAGE)).lower()
    assert ("No kernel is known to beat" in client.get(PAGE).text) == (verdict != "beaten")
    assert (found["challenge"] is None) == (ns < 80_000)
    corrections.retract(Run.objects.exclude(implementation__name="vendor_call"), **WHY)
    assert pick(client)["verdict"] == "unchallenged"


def test_a_second_baseline_is_no_rival(client):
    tagged(baseline(80_000), norm("torch", 80_100, 2000))
    assert (pick(client)["verdict"], pick(client)["rival"]) == ("unchallenged", None)


def test_an_unlisted_run_is_neither_rival_nor_baseline(client):
    tagged(baseline(80_000), norm("listed", 90_000, 2000))
    others = s.publish(norm("quick", 40_000, 2000), norm("reference", 50_000, 2000))
    Run.objects.filter(id__in=[run.id for run in others]).update(unlisted=True)
    found = pick(client)
    named = [found[role]["implementation"] for role in ("baseline", "rival")]
    assert named == ["vendor_call", "listed"]


def test_the_kernel_with_a_permissive_licence_has_its_own_gain(client):
    tagged(baseline(80_000), norm("closed", 40_000, 2000), norm("open", 64_000, 2000, OPEN))
    assert pick(client)["usableInstead"] == "open, 64.0 µs, 25.0% faster than the baseline"
    assert "permissive licence, 25.0% faster than the baseline" in s.page_text(client.get(PAGE))


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("PyTorch eager", "unchallenged"), ("beats_baseline", "no_baseline"), ("x", "no_baseline")],
)
def test_only_a_whole_label_makes_a_baseline(client, name, verdict):
    tagged(norm(name, 80_000, 2000))
    found = pick(client)
    # Nothing says where this problem's reference is, so no command would work.
    assert (found["verdict"], found["challenge"]) == (verdict, None)


def test_nothing_is_promised_where_no_kernel_could_reach_the_floor(client):
    tagged(baseline(9000, rows=1), norm("torch", 80_000, 2000, env=s.environment("NVIDIA H100")))
    assert pick(client, hardware="B200")["leftToGain"] is None
    assert pick(client, hardware="H100")["leftToGain"] is None
    assert "launch alone takes longer" in s.page_text(client.get(f"{PAGE}?hardware=B200"))


def test_a_far_case_is_marked(client):
    tagged(baseline(80_000))
    far = [pick(client, tokens=n)["farFromTokens"] for n in (999, 1000, 4000, 4001)]
    assert far == [True, False, False, True]
    assert "4× fewer than asked" in s.page_text(client.get(f"{PAGE}?tokens=8000"))
    assert "far from 8,000 tokens" in csv_row(client, f"{PAGE}?tokens=8000&format=csv")["caveats"]
    assert "than asked" not in s.page_text(client.get(PAGE))


def test_more_baselines_take_no_more_queries(client):
    def queries(tokens):
        with CaptureQueriesContext(connection) as made:
            assert client.get(PAGE, {"tokens": tokens}).status_code == 200
        return len(made)

    tagged(baseline(80_000))
    before = queries(2000)
    tagged(*(baseline(80_000, op=s.operation(f"op{n}", family=f"f{n}")) for n in range(3)))
    assert queries(2001) == before


def test_a_snapshot_rests_on_the_baseline_as_well(client):
    base, _ = tagged(baseline(80_000), norm("rival", 40_000, 2000, OPEN))
    address = f"{PAGE}?hardware=nvidia-b200&tokens=8000"
    assert "of=%2Fmodels%2Facme-1-5-7b%3Fhardware%3Dnvidia-b200" in client.get(PAGE).text
    snapshot = freeze(table_at(address), account=User.objects.create_user("member"))
    assert snapshot.origin == address
    assert json.loads(snapshot.text)["title"] == "Kernels for Acme 1.5 7B on NVIDIA B200"
    frozen = csv_row(client, f"{snapshot.get_absolute_url()}?format=csv")
    live = csv_row(client, f"{address}&format=csv")
    assert frozen["verdict_text"] == "2.00× faster than the baseline"
    assert all(frozen[name] == live[name] for name in frozen.keys() - {"runs", "today"})
    corrections.withdraw(Run.objects.filter(id=base.id), **WHY)
    assert "2.00×" not in client.get(snapshot.get_absolute_url()).text
    with pytest.raises(NotFound):
        table_at("/models/zebra")


def test_a_model_is_found_by_its_name_or_its_candidates_are_given(client):
    tagged(baseline(80_000))
    assert client.get("/models/Acme 1.5 7B?tokens=64").url == f"{PAGE}?tokens=64"
    assert client.get("/api/v1/models/acme-ai/Acme1.5-7b").json()["slug"] == "acme-1-5-7b"
    (other,) = tagged(s.result("other"), model="acme-1-5-70b")
    page = client.get("/models/acme?tokens=64")
    assert "Several models go by 'acme'." in s.page_text(page, 404)
    assert f'href="{PAGE}?tokens=64"' in page.text
    assert "Did you mean acme-1-5-7b" in client.get("/api/v1/models/akme-1.5-7b").json()["detail"]
    corrections.withdraw(Run.objects.filter(id=other.id), **WHY)
    assert client.get("/models/acme").url == PAGE
    assert "acme-1-5-70b" not in client.get("/api/v1/models/Acme 1.5 70B").text


def test_models_with_one_or_two_operations_fold_away(client):
    results = [s.result(op=s.operation(f"op{n}", family=f"f{n}")) for n in range(3)]
    tagged(*results[:2], model="small")
    assert "only one or two operations" not in client.get("/models").text
    tagged(*results, model="large")
    shown, _, folded = client.get("/models").text.partition("1 more model with only one or two")
    assert ("/models/large" in shown, "/models/small" in shown) == (True, False)
    assert "/models/small" in folded
