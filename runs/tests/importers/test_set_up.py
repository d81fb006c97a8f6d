"""The facts `driver`, `toolkit` and `setup`, in every format and by every way in."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runs.history.tests.jobs import Job
from runs.importers.reading import FORMATS
from runs.importers.readings.saved import checked_reading
from runs.importers.results.facts import idle_fact
from runs.models import Import, Run, ServingRun
from runs.policy.environments import summary
from runs.serving.tests.samples import SGLANG, VLLM
from runs.tests import measurements, samples
from runs.tests.admin.curating import work
from runs.tests.importers import tool_files
from runs.tests.importers.tool_files import LIGER, TABLE, TRACE, publish, read

SET_UP = {"driver": "570.86", "toolkit": "12.81", "setup": "clocks locked, torch 2.9"}
FACTS = tool_files.FACTS | {"gpu_count": "1", "model": "Otter", "operation": "copy"}
FILES = {
    **tool_files.JSON_FILES,
    **tool_files.CSV_FILES,
    **tool_files.PRINTED_FILES,
    "traces": [
        tool_files.DEFINITION,
        tool_files.SOLUTION,
        tool_files.trace(evaluation__environment__libs={"torch": "2.9"}),
    ],
    "measure": measurements.measurement(device=measurements.GPU),
    "vllm": VLLM,
    "sglang": SGLANG,
}
TOOLS = [name for name, each in FORMATS.items() if not each.is_published_as_written]
NO_GPU = "operation,implementation,time (ms)\ncopy,fast,1.5\n"


def software(content, **facts):
    return read(content, facts=FACTS | facts).part("environment")["software"]


@pytest.mark.parametrize("name", TOOLS)
def test_every_format_shows_the_set_up_on_its_runs_pages(db, client, name):
    report = publish(FILES[name], facts=FACTS | SET_UP, format=name)
    assert not {idle_fact(fact) for fact in SET_UP} & set(report.warnings)
    runs = [*Run.objects.all(), *ServingRun.objects.all()]
    assert runs
    for run in runs:
        is_serving = isinstance(run, ServingRun)
        label = str(run.configuration) if is_serving else run.group.environment.summary
        assert [value for value in SET_UP.values() if value not in label] == []
    page = client.get(runs[0].get_absolute_url()).text
    assert "<dt>Driver</dt><dd>570.86</dd>" in page
    assert f"<dt>Set-up</dt><dd>{SET_UP['setup']}</dd>" in page


@pytest.mark.parametrize("name", TOOLS)
def test_blank_facts_change_no_digest(name):
    plain = read(FILES[name], facts=FACTS, format=name)
    blank = read(FILES[name], facts=FACTS | dict.fromkeys(SET_UP, " "), format=name)
    assert plain.specs
    assert plain.specs == blank.specs


@pytest.mark.parametrize(
    ("gpu", "given", "held"),
    [
        ("B200", "12.8", {"cudaToolkit": "12.8"}),
        ("B200", "CUDA  12.8", {"cudaToolkit": "12.8"}),
        ("MI300X", "6.4", {"libraries": {"rocm": "6.4"}}),
        ("MI300X", "ROCm 6.4", {"libraries": {"rocm": "6.4"}}),
        ("Abacus 9", "3.1", {"libraries": {"toolkit": "3.1"}}),
    ],
)
def test_the_device_says_which_toolkit_it_is(gpu, given, held):
    assert software(NO_GPU, gpu=gpu, toolkit=given) == held


@pytest.mark.parametrize(
    ("content", "fact"),
    [
        (TRACE, "toolkit"),
        (tool_files.trace(evaluation__environment__libs={"driver": "550.1"}), "driver"),
        ("operation,implementation,driver,time (ms)\ncopy,fast,550.1,1.5\n", "driver"),
        ("operation,implementation,cuda,time (ms)\ncopy,fast,13.0,1.5\n", "toolkit"),
        (VLLM | {"driver": "550.1"}, "driver"),
        *((samples.result(), fact) for fact in SET_UP),
    ],
)
def test_what_a_file_states_wins(content, fact):
    facts = FACTS | {"labels": "driver"}
    given = read(content, facts=facts | {fact: SET_UP[fact]})
    assert given.specs == read(content, facts=facts).specs
    assert idle_fact(fact) in given.warnings


def test_a_tables_older_fact_gives_the_same_environment():
    assert software(NO_GPU, cuda="12.8") == software(NO_GPU, toolkit="12.8")


def test_a_tables_own_facts_outrank_the_batchs():
    reading = checked_reading(
        {"table": [{"file": "input", "name": "table", "facts": {"setup": "its own"}}]}, "reading"
    )
    found = read(NO_GPU, facts=FACTS | SET_UP, reading=reading)
    assert found.part("environment")["software"]["libraries"] == {"setup": "its own"}


def test_long_set_ups_that_differ_late_have_two_labels():
    results = [read(TABLE, facts={"setup": "a flag, " * 30 + end}) for end in "12"]
    labels = {summary(each.part("environment")) for each in results}
    assert [len(label) for label in labels] == [200, 200]


@pytest.mark.parametrize(
    ("fact", "field"), [("driver", "Driver"), ("toolkit", "CUDA toolkit"), ("setup", "Set-up")]
)
def test_another_set_up_is_no_slowdown(db, fact, field):
    job = Job()
    job.publish(0, 1.0, **SET_UP)
    assert [row["verdict"] for row in job.report(2.0, **SET_UP)["cases"]] == ["slower"]
    report = job.report(2.0, **SET_UP | {fact: "13"})
    assert [row["verdict"] for row in report["cases"]] == ["not_comparable"]
    assert field in report["markdown"]


def test_the_public_form_offers_them(db, client):
    page = client.post("/submit", {"file": SimpleUploadedFile("a.csv", LIGER.encode())}).text
    assert [fact for fact in SET_UP if f'name="{fact}"' not in page] == []


def test_admin_offers_them(db, admin_client):
    admin_client.post("/admin/runs/import/add/", {"text": LIGER})
    work()
    address = f"/admin/runs/import/{Import.objects.get().id}/change/"
    page = admin_client.get(address).text
    assert [fact for fact in SET_UP if f'name="fact_{fact}"' not in page] == []
