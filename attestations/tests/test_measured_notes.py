"""Notes that are made from the file of a measurement, sent by a program."""

import copy

import pytest

from attestations.models import Attestation
from attestations.tests.visitors import public_text, published_measurement, signed_in, with_token
from runs.importers.formats.measure.schema import without_source
from runs.models import Run
from runs.tests import measurements as m
from runs.tests import samples
from runs.tests.admin.curating import act
from runs.tests.samples import page_text

LATER = "2026-08-02T09:00:00.000Z"
SECRET = "ghp_" + "a1B2" * 9


def again(outcome=51_000, **changes):
    return m.measurement(outcome, **{"at": LATER} | changes)


@pytest.fixture
def run(db):
    return published_measurement(m.measurement())["mine"]


def post(program, run, measurement, **fields):
    path = f"/api/v1/runs/{run.hex}/attestations"
    return program.post(path, {"measurement": measurement, **fields}, "application/json")


def refusal(program, run, measurement, **fields):
    answer = post(program, run, measurement, **fields)
    assert answer.status_code == 400
    assert not Attestation.objects.exists()
    return answer.json()["detail"]


def approve_all(moderator):
    act(moderator, "approve", list(Attestation.objects.all()), reason="Fine.")


def test_the_site_works_out_every_figure(program, run):
    newer = m.CPU | {"software": {"torch": "2.14.0"}}
    answer = post(program, run, again(reference_ns=127_500, device=newer))
    note = answer.json()
    assert (answer.status_code, note["type"], note["outcome"]) == (201, "reproduced", "agrees")
    assert note["url"] == f"http://testserver/runs/{run.hex}#note-{note['id']}"
    times = [note[f"observed{part}Ns"] for part in ("Low", "", "High", "Baseline")]
    assert times == [49_980, 51_000, 52_020, 127_500]
    assert (note["speedupOverBaseline"], note["listedSpeedup"]) == (pytest.approx(2.5), 2)
    assert (note["device"], note["agrees"], note["sameProtocol"]) == ("AMD EPYC", True, True)
    assert note["measured"]["software"] == {"torch": "2.14.0"}
    assert note["measured"]["samples"] == m.samples(51_000)


@pytest.mark.parametrize(
    ("measurement", "outcome", "kind", "counted_as"),
    [
        (again(90_000), "disagrees", "could_not_reproduce", "disagree"),
        (again("Row 3 is wrong."), "failed", "could_not_reproduce", "disagree"),
        (again("Row 3 is wrong.", device=m.GPU), "failed", "could_not_reproduce", "other"),
        (again(900, device=m.GPU), "apart", "reproduced", "other"),
        (again(device=m.CPU | {"timer": "device_events"}), "apart", "reproduced", "other"),
    ],
)
def test_type_and_tally_follow_from_the_result(
    program, moderator, run, measurement, outcome, kind, counted_as
):
    note = post(program, run, measurement).json()
    assert (note["outcome"], note["type"]) == (outcome, kind)
    approve_all(moderator)
    tally = program.get(f"/api/v1/runs/{run.hex}/attestations").json()["tally"]
    assert tally == {"agree": 0, "disagree": 0, "other": 0} | {counted_as: 1}
    assert ("On another device or protocol" in public_text(run)) == (counted_as == "other")


def test_a_measurement_is_filed_once(program, run):
    first = post(program, run, again(), type="environment_note", body="Clocks locked.")
    repeat = post(program, run, without_source(again()))
    assert (repeat.status_code, repeat.json()) == (200, first.json())
    assert first.json()["type"] == "environment_note"
    for refused in (
        post(program, run, again(), body="Other words."),
        post(with_token(signed_in("other")), run, again()),
    ):
        assert "sent already" in refused.json()["detail"]
    assert Attestation.objects.count() == 1


@pytest.mark.parametrize(
    ("measurement", "message"),
    [
        (m.measurement(), "is the measurement that this run lists"),
        (without_source(m.measurement()), "is the measurement that this run lists"),
        (again(kernel="def run(x): return x"), "It holds reference (source 99191ed31d93, run,"),
        (again(axes={"rows": 8}), "this run’s case (rows=256). It holds rows=8"),
        (again(reference="def run(x): return x"), "with another reference"),
        (again(device=m.CPU | {"name": SECRET}), "device.name: holds what looks like"),
        (again(device=m.CPU | {"software": {"torch": SECRET}}), "torch: holds what looks like"),
        (again(device=m.CPU | {"name": "\x1b[2J"}), "must be a name in plain text"),
        (again() | {"cases": []}, "cases: must have at least 1"),
        ({}, "is not a file that"),
    ],
)
def test_a_refusal_says_why(program, run, measurement, message):
    detail = refusal(program, run, measurement)
    assert message in detail
    assert SECRET not in detail


def test_a_looser_check_or_another_function_is_no_reproduction(program, run):
    looser, other = again(), again()
    looser["cases"][0]["limits"] = [0.5]
    other["implementations"][1]["symbol"] = "run_slowly"
    assert "another tolerance" in refusal(program, run, looser)
    assert "run_slowly" in refusal(program, run, other)


@pytest.mark.parametrize("key", ["observed", "observedBaseline", "device"])
def test_typed_figures_do_not_go_with_a_file(program, run, key):
    assert f"{key}: The measurement gives this" in refusal(program, run, again(), **{key: "5 us"})


def test_a_typed_note_still_needs_its_type_and_body(program, run):
    detail = refusal(program, run, None)
    assert detail == "type: This field is required. body: This field is required."


def test_the_reference_and_its_compiled_form_are_told_apart(program, db):
    def compiled(measurement):
        measurement["implementations"][1]["interface"] = "torch_compile"
        return measurement

    runs = published_measurement(compiled(m.measurement(kernel=m.REFERENCE)))
    repeated = compiled(again(kernel=m.REFERENCE, reference_ns=101_000))
    notes = {name: post(program, run, repeated).json() for name, run in runs.items()}
    assert (notes["reference"]["observedNs"], notes["mine"]["observedNs"]) == (101_000, 51_000)
    assert notes["reference"]["speedupOverBaseline"] is None


def test_another_harnesss_run_matches_by_signature_and_sizes(program, run):
    spec = copy.deepcopy(run.operation.spec)
    del spec["reference"]
    op = samples.operation("theirs", **spec)
    code = samples.implementation(
        "theirs",
        op,
        source=run.implementation.spec["source"],
        callable={"language": "python", "symbol": "acme::run"},
    )
    workload = samples.case(op=op, axes={"rows": 256, "inputs_id": 77})
    [theirs] = samples.publish(samples.result(op=op, impl=code, workload=workload))

    wider = m.DEFINITION | {"inputs": {"x": {"shape": ["rows", "cols"], "dtype": "float64"}}}
    assert "other inputs, outputs or axes" in refusal(program, theirs, again(definition=wider))
    assert "It holds rows=8" in refusal(program, theirs, again(axes={"rows": 8}))
    note = post(program, theirs, again(6000, device=m.GPU)).json()
    assert (note["outcome"], note["agrees"], note["ratioToListed"]) == ("apart", None, None)
    assert note["notCounted"] == "The run was timed under another protocol."


def test_a_run_without_code_takes_no_measurement(program, ranked):
    assert "whose code is not known" in refusal(program, ranked[0], again())


def test_the_page_shows_each_measurement(client, program, moderator, run):
    post(program, run, again())
    post(program, run, again(2000, reference_ns=6000, device=m.GPU))
    assert "AMD EPYC" in page_text(moderator.get("/admin/attestations/attestation/"))
    approve_all(moderator)
    here, apart = public_text(run).split("On another device or protocol")
    assert "It took 51.0 µs, 2.0% slower than the listed 50.0 µs, which agrees with it." in here
    assert "threads 2, torch 2.13.0" in here
    assert "15 calls in 5 processes, from 50.0 µs to 52.0 µs" in here
    assert "The code ran and was correct" in apart
    assert "3.00× over the reference’s 6.00 µs (faster) · the run lists 2.00×" in apart
    assert client.get(run.get_absolute_url()).content.count(b'<line class="spread"') == 1


def test_no_code_is_kept_and_withdrawal_erases_the_rest(member, program, run):
    post(program, run, again("In `e / e.sum`: row 3 is wrong."))
    post(program, run, again())
    assert "e.sum" not in str(list(Attestation.objects.values()))
    for note in Attestation.objects.all():
        assert "AMD EPYC" in page_text(member.get(f"/account/notes/{note.id}/withdraw"))
        member.post(f"/account/notes/{note.id}/withdraw")
    kept = {"id", "run_id", "account_id", "type", "state", "created_at"}
    for row in Attestation.objects.values():
        assert {column for column, value in row.items() if value} == kept
    assert post(program, run, again()).status_code == 201


def test_measurements_change_no_rank_or_evidence_level(program, moderator, run):
    def index():
        return list(Run.objects.order_by("id").values()), samples.fresh(run).rank

    before = index()
    for outcome in (50_100, 50_200, 900_000, "Wrong."):
        post(program, run, again(outcome))
    approve_all(moderator)
    assert "2 agree 2 disagree" in public_text(run)
    assert index() == before
