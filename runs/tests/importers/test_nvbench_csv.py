import pytest

from runs.tests.importers.printed_files import CASES
from runs.tests.importers.tool_files import read

COMMA_IN_TYPE = (CASES / "nvbench-comma-in-type.csv").read_text()


def axes(result):
    return [result.part("workload", index)["axes"] for index in range(len(result.digests))]


def with_later_benchmark(headings, *states):
    """Each state is its `N`, and its cells under the headings that its benchmark appends."""
    text = f"Benchmark,Device,Device Name,N,Skipped,Samples,GPU Time (sec),{headings}\n"
    text += "fill,0,NVIDIA L4,8,No,10,1e-05" + "," * len(headings.split(",")) + "\n"
    return text + "".join(f"copy,0,NVIDIA L4,{n},No,10,2e-05,{cells}\n" for n, cells in states)


def test_a_later_benchmarks_counters_and_element_count_are_no_axes():
    result = read((CASES / "nvbench-late-columns.csv").read_text())
    assert (result.values, axes(result)) == ([15_000, 14_000], [{"n": 1024}, {"n": 1024}])
    assert "hbwpeak" not in str(result.specs).lower()
    assert "l1hitrate" not in str(result.specs).lower()


@pytest.mark.parametrize(
    ("headings", "states", "expected"),
    [
        ("Batch,Score", [(8, "1,0.5"), (8, "2,0.7")], [{"n": 8, "batch": b} for b in (1, 2)]),
        ("Block,Items", [(8, "32,16"), (9, "32,18")], [{"n": n, "block": 32} for n in (8, 9)]),
        ("block_bytes,LoadEff,Waves", [(8, "64,1,3")], [{"n": 8, "block_bytes": 64}]),
        ("Occupancy", [(8, "0.412345678912")], [{"n": 8}]),
        ("Size,Elem/s (elem/sec)", [("", "200,1e+07")], [{"size": 200}]),
        ("K (pow2),K,Elem/s (elem/sec)", [(8, "2^8,256,1.28e+07")], [{"n": 8, "k": 256}]),
    ],
)
def test_a_later_benchmarks_axes_stand_before_its_summaries(headings, states, expected):
    result = read(with_later_benchmark(headings, *states))
    assert axes(result)[1:] == expected
    assert not any("(" in run.manifest.title for run in result.runs)


def test_axes_survive_a_first_benchmark_that_was_skipped():
    text = (
        "Benchmark,Device,Device Name,Skipped,Size,Samples,GPU Time (sec)\n"
        "fill,0,NVIDIA L4,Yes,,,\n"
        "copy,0,NVIDIA L4,No,4,10,1e-05\ncopy,0,NVIDIA L4,No,8,10,2e-05\n"
    )
    assert axes(read(text)) == [{"size": 4}, {"size": 8}]


@pytest.mark.parametrize("name", ["cuda::std::pair<int, int>", "a<b<1,2>,3>", "rows, padded"])
def test_a_comma_in_a_cell_needs_no_quotes(name):
    text = COMMA_IN_TYPE.replace("cuda::std::pair<int, int>", name)
    result = read(text)
    assert (result.values, len(result.groups)) == ([15_000, 14_000], 2)
    assert f"(t={name})" in result.runs[0].manifest.title
    assert result.digests == read(text.replace(name, f'"{name}"')).digests


def test_a_comma_that_could_be_anywhere_is_an_error():
    [error] = read(COMMA_IN_TYPE.replace("I32", "1,2")).errors
    assert ":3: has more cells" in error
    assert "--json" in error
