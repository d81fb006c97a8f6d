"""An outlier hides no real gap, and a kernel's own repeats are no rivals."""

import pytest

from runs.actions.verify import differences
from runs.actions.writing import writing
from runs.derived import refresh_everything
from runs.models import Record, Run, Win
from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def published(name, mean, minimum, maximum, deviation, day=1):
    latency = {"mean": mean, "minimum": minimum, "maximum": maximum}
    timing = {"primaryStatistic": "mean", "samples": 100, "latencyNs": latency}
    spread = {"metric": "latency", "statistic": "std", "unit": "ns", "value": deviation}
    manifests = s.result(name, day=day, timing=timing, measurements=[spread])
    assert s.ingest_json([s.project(name), *manifests]).errors == []
    return Run.objects.get(manifest=s.digest(manifests[-1]))


@pytest.mark.parametrize(("fastest_sample", "is_close"), [(15_000, False), (11_000, True)])
def test_an_outlier_does_not_make_a_gap_too_close(client, fastest_sample, is_close):
    slow = published("slow", 51_600, fastest_sample, 3_500_000, 350_000)
    fast = published("fast", 10_000, 9_000, 11_000, 300, day=2)
    assert slow.low < fast.value
    pair = f"compare?run={fast.hex}&run={slow.hex}"
    for page in (*(each.get_absolute_url() for each in (fast, slow, fast.group)), f"/{pair}"):
        text = s.page_text(client.get(page))
        assert ("too close to call" in text.lower()) is is_close, page
        assert ("the ranges of their samples do not touch" in text) is not is_close, page
    assert client.get(f"/api/v1/{pair}").json()["verdict"] == (
        "too_close" if is_close else "faster"
    )
    assert Win.objects.get().clear is not is_close
    assert Record.objects.exists() is not is_close
    assert list(differences()) == []


def test_a_range_that_leaves_out_the_value_is_not_believed():
    run = published("odd", 10_000, 100, 200, 300)
    assert (run.minimum, run.maximum) == (None, None)


def test_an_upgrade_gives_stored_runs_their_ranges():
    published("timed", 10_000, 9_000, 11_000, 300)
    rate = {"metric": "bandwidth", "unit": "gb_s"}
    figures = {"mean": 2.5, "min": 1.5, "max": 3.5}
    s.publish(
        s.result(
            ns=None, measurements=[rate | {"statistic": k, "value": v} for k, v in figures.items()]
        )
    )
    Run.objects.update(minimum=None, maximum=None)
    with writing():
        refresh_everything()
    assert set(Run.objects.values_list("minimum", "maximum")) == {(9_000, 11_000), (1.5, 3.5)}


def test_a_tie_stays_and_its_pages_name_the_faster_run(client):
    def stated(name, mean, day):
        latency = {"mean": mean, "minimum": mean - 10, "maximum": mean + 10}
        latency["confidence95"] = [mean - 900, mean + 900]
        return s.result(name, day=day, timing={"primaryStatistic": "mean", "latencyNs": latency})

    fast, slow = s.publish(stated("fast", 5000, 1), stated("slow", 6000, 2))
    assert (fast.rank, slow.rank, slow.group.leader) == (1, 1, slow)
    assert "20.0% slower than" in s.page_text(client.get(slow.get_absolute_url()))
    assert "20.0% faster than" in s.page_text(client.get(fast.get_absolute_url()))
    assert "tie by their stated intervals" in s.page_text(client.get(fast.group.get_absolute_url()))


def test_one_kernel_measured_twice_is_not_the_best_of_two(client):
    first, _ = s.publish(s.result("mine", 5000), s.result("mine", 6000, day=2))
    gpu = first.hardware.get_absolute_url()
    for page in (gpu, "/search?q=scale+rows+B200+rows%3D8"):
        text = s.page_text(client.get(page))
        assert "one kernel, 2 runs" in text, page
        assert "best of 2" not in text
    assert first.rank_text == "rank 1 of 2"

    s.publish(s.result("theirs", 7000))
    assert "best of 2" in s.page_text(client.get(gpu))
    assert s.fresh(first).rank_text == "rank 1 of 3"
