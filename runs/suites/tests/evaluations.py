"""Small made-up KernelBench files, published through the real importer."""

import csv
import io

from runs.importers.options import ReadOptions
from runs.models import Run
from runs.tests import samples as s

GPU = "NVIDIA H100 80GB HBM3"
LEVEL_1 = "/suites/kernelbench-level-1"
LEVELS = "/suites/kernelbench/levels"


def _stats(ms, gpu):
    return {"mean": ms, "std": ms / 1000, "num_trials": 100, "hardware": gpu}


def _publish(report, facts):
    options = ReadOptions("kernelbench", facts={"observed_at": "2026-03-01"} | facts)
    assert s.ingest_json(report, options=options).errors == []


def record(outcome, sample=0, gpu=GPU):
    """`outcome` is a time in ms, `wrong` or `broken`."""
    passed = not isinstance(outcome, str)
    return {
        "sample_id": sample,
        "compiled": outcome != "broken",
        "correctness": passed,
        "metadata": {"hardware": gpu},
        "runtime": outcome if passed else -1.0,
        "runtime_stats": _stats(outcome, gpu) if passed else {},
    }


def evaluation(name, *outcomes, **facts):
    """Of problems 1, 2 and so on. A list is a problem's records, and None leaves it out."""
    report = {
        str(number): each if isinstance(each, list) else [record(each)]
        for number, each in enumerate(outcomes, 1)
        if each is not None
    }
    _publish(report, {"level": "1"} | ({"implementation": name} if name else {}) | facts)


def baseline(*times, name="PyTorch eager", gpu=GPU, level=1, **facts):
    problems = {f"{n}_Task_{n}.py": _stats(ms, gpu) for n, ms in enumerate(times, 1) if ms}
    _publish({f"level{level}": problems}, {"baseline": name} | facts)


def run_of(name, problem):
    return Run.objects.filter(implementation__name=name, benchmark__endswith=f"problem {problem}")


def boards(client, path=LEVEL_1, **query):
    response = client.get(f"/api/v1{path}", query)
    assert response.status_code == 200, response.content
    return response.json()["boards"]


def figures(row, names):
    return [row[name] for name in names.split()]


def csv_rows(client, path, **query):
    response = client.get(path, query | {"format": "csv"})
    return list(csv.DictReader(io.StringIO(response.content.decode())))
