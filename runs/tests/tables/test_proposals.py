"""What is guessed is shown, and published only once it is accepted or saved."""

import io
from random import Random

import pytest

from runs.importers.readings.saved import parse_reading, reading_text
from runs.manifests.problems import InvalidInput
from runs.models import Run
from runs.tests.importers.tool_files import read
from runs.tests.tables import test_roles, test_stacking
from runs.tests.tables.reading import (
    EXPECTED,
    EXPECTED_READINGS,
    READINGS,
    WHERE_AND_WHEN,
    groups_of,
    ingest,
    read_table,
)

SPLIT = READINGS / "reference-column-splits-baseline.csv"
MS = 1_000_000


@pytest.mark.django_db
def test_a_proposal_shows_its_groups_and_waits_to_be_accepted():
    proposed = ingest(SPLIT, operation="gemm")
    assert (proposed.status, Run.objects.count()) == (1, 0)
    assert "--accept" in proposed.complaints
    shown = ["1. cublas_fp32  70.0 µs", "3. plain", "guesses:", "“reference”: ignored", "left out:"]
    places = [proposed.printed.index(text) for text in shown]
    assert places == sorted(places)

    report = ingest(SPLIT, "--json", "--skip-invalid", operation="gemm").json
    [group] = report["proposal"]["groups"]
    assert (group["operation"], group["case"]) == ("GEMM", "k=768, m=768, n=768")
    assert (group["leader"], len(group["runs"])) == ("cublas_fp32", 3)
    assert report["proposal"]["leftOut"] == ["The column “reference”"]
    assert (report["published"], Run.objects.count()) == (False, 0)

    dry = ingest(SPLIT, "--dry-run", operation="gemm")
    assert (dry.status, "needs --accept" in dry.printed) == (0, True)
    assert (ingest(SPLIT, "--accept", operation="gemm").status, Run.objects.count()) == (0, 3)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.django_db
@pytest.mark.parametrize(("typed", "runs"), [("y\n", 3), ("\n", 0), ("", 0)])
def test_a_terminal_is_asked(monkeypatch, typed, runs):
    monkeypatch.setattr("sys.stdin", Terminal(typed))
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    result = ingest(SPLIT, operation="gemm")
    assert "Publish this reading?" in terminal.getvalue()
    assert result.printed.count("guesses:") == 1
    assert (result.status, Run.objects.count()) == (0 if runs else 1, runs)


FACTS = {"operation": "gemm", "unit": "ms"}
TABLES = {
    **{c["file"]: (c["path"].read_bytes(), c["facts"]) for c in EXPECTED + EXPECTED_READINGS
       if c["must"] in ("read", "accept") and "styled" not in c["file"]},
    **{name: (text, FACTS) for name, (text, _) in test_roles.READ.items()},
    **{name: (text, FACTS) for name, (text, _) in test_stacking.ALIKE.items()},
}  # fmt: skip


def saved(result, **facts):
    return parse_reading(reading_text(result.tables, WHERE_AND_WHEN | facts), "reading.toml")


@pytest.mark.parametrize("name", TABLES)
def test_a_saved_reading_gives_the_same_runs_with_no_guess(name):
    content, facts = TABLES[name]
    first = read_table(content, **facts)
    again = read(content, facts={}, reading=saved(first, **facts))
    assert (again.digests, again.guesses) == (first.digests, [])
    assert saved(again) == saved(first)


@pytest.mark.parametrize("name", test_roles.ASKED)
def test_a_saved_reading_keeps_an_answer(name):
    text, heading, role, _ = test_roles.ASKED[name]
    answered = read_table(text, {heading: role}, **FACTS)
    again = read(text, facts={}, reading=saved(answered, **FACTS))
    assert (again.digests, again.guesses) == (answered.digests, [])


CHECKED = "kernel,N,foo,time_ms,max_err,host\na,8,1,2.0,0.001,p\nb,8,1,1.0,0.002,p\n"


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        (CHECKED.replace("2.0", "2.5"), "read"),
        (CHECKED.replace("host", "host,speedup").replace(",p", ",p,1.5"), "proposed"),
        (CHECKED + "a,8,1,2.5,0.001,p\n", "proposed"),
        (CHECKED.replace("0.002", "900"), "asked"),
        (CHECKED + "a,8,1,2.5,0.001,q\n", "asked"),
    ],
    ids=["new figures", "new column", "repeated row", "large error", "second host"],
)
def test_a_saved_reading_settles_only_what_it_saw(later, outcome):
    result = read(
        later, facts={}, reading=saved(read_table(CHECKED, operation="mm"), operation="mm")
    )
    assert ("asked" if result.errors else "proposed" if result.guesses else "read") == outcome


@pytest.mark.django_db
def test_a_saved_reading_fits_a_file_of_another_name_and_gives_way_to_facts(tmp_path):
    reading, later = tmp_path / "reading.toml", tmp_path / "results-abc123.csv"
    assert ingest(SPLIT, "--save-reading", reading, operation="gemm").status == 1
    assert 'reference = "ignore"  # A guess, since' in reading.read_text()
    later.write_bytes(SPLIT.read_bytes())
    result = ingest(later, "--reading", reading, "--json", gpu="B200")
    assert (result.status, result.json["proposal"]) == (0, None)
    assert {run.hardware.name for run in Run.objects.all()} == {"NVIDIA B200"}
    assert "operation=gemm" in ingest(later, "--reading", reading).complaints


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("[[table]", "is not valid TOML"),
        ("tables = 1", "tables: is not one of facts, table"),
        ('[[table]]\nname = "table"', "table[0].file: is required"),
        ('[[table]]\nfile = "a"\nname = "b"\ncolumns = {N = "size"}', "N: must be a role"),
        ('[[table]]\nfile = "a"\nname = "b"\nfacts = {gup = "A100"}', "gup: is not one of gpu"),
        ('[[table]]\nfile = "a"\nname = "b"\n' * 2, "“b” of a twice"),
    ],
)
def test_a_damaged_reading_says_where(text, error):
    with pytest.raises(InvalidInput) as refusal:
        parse_reading(text, "reading.toml")
    assert error in str(refusal.value)


def test_any_heading_survives_saving():
    text = 'impl,"a ""b"" \\ \x7f\u202e = [c] # d",ms\nx,1,2\n'
    first = read_table(text, operation="mm")
    again = read(text, facts={}, reading=saved(first, operation="mm"))
    assert (again.digests, again.guesses) == (first.digests, [])


README = "## Public\n\n{0}\n## Draft\n\n{0}".format("|impl|ms|\n|-|-|\n|a|1|\n")


def test_a_table_can_be_left_out_and_a_renamed_one_is_not_published_by_mistake():
    whole = read_table(README, operation="mm")
    reading = saved(whole, operation="mm")
    reading["table"][1]["skip"] = True
    assert read(README, facts={}, reading=reading).digests == whole.digests[:1]
    [error] = read(README.replace("Draft", "Drafts"), reading=reading).errors
    assert "has no table “Draft”" in error


@pytest.mark.parametrize(
    ("text", "facts", "groups"),
    [
        (
            "impl,ms,max_err\na,2,0\nb,1,1e9\n",
            {"tolerance": "0.01"},
            [{"a": 2 * MS, "b": "incorrect_numerical"}],
        ),
        (
            "N,x_ms,y_ms,max_err\n8,2,1,nan\n",
            {"tolerance": "0.01", "reference": "x"},
            [{"x": 2 * MS, "y": "incorrect_numerical"}],
        ),
        (
            "N,x_ms,y_ms,ok\n8,2,1,False\n",
            {"reference": "none"},
            [{"x": "incorrect_numerical", "y": "incorrect_numerical"}],
        ),
        (
            "impl,gpu,ms\na,B200,2\na,,1\n",
            {"fill_from_facts": "gpu"},
            [{"a": 2 * MS}, {"a": MS}],
        ),
        ("impl,ms\na,2\nb,0\n", {"zeros": "skip"}, [{"a": 2 * MS}]),
    ],
)
def test_a_fact_answers_what_was_refused(text, facts, groups):
    assert read_table(text, operation="mm").errors
    assert groups_of(read_table(text, operation="mm", **facts)) == groups


def test_a_saved_reading_leaves_the_question_of_merged_cells_as_it_was():
    text = "Shape,Kernel,ms\n8x8,a,1\n,b,2\n9x9,a,3\n,b,4\n"
    asked = read(text, facts={}, reading=saved(read_table(text, **FACTS), **FACTS))
    assert "fill_down=shape" in asked.errors[0]
    answered = read_table(text, {"Shape": "shape"}, **FACTS)
    again = read(text, facts={}, reading=saved(answered, **FACTS))
    assert (again.digests, again.errors) == (answered.digests, [])


def test_nested_headings_give_the_gpu_and_the_operation_and_no_more():
    table = "| Kernel | ms |\n|--|--|\n| a | 1 |\n"
    text = f"## H100\n### GEMM\n{table}### Softmax\n{table}## A100 80GB\n### GEMM\n{table}"
    result = read(text, facts={"observed_at": "2026-08-01"})
    assert [table.facts for table in result.tables] == [
        {"gpu": "H100", "operation": "GEMM"},
        {"gpu": "H100", "operation": "Softmax"},
        {"gpu": "A100 80GB", "operation": "GEMM"},
    ]


def test_all_missing_facts_are_asked_for_beside_a_question():
    errors = " ".join(read("impl,time,site\na,1,lab\nb,2,lab\n", facts={}).errors)
    assert all(f"--fact {name}=" in errors for name in ("gpu", "observed_at", "unit", "operation"))
    assert "site: is the same in all rows" in errors


def test_roles_for_one_table_change_no_other():
    text = "## One\n\n|impl|N|ms|\n|-|-|-|\n|a|8|1|\n\n## Two\n\n|impl|N|ms|\n|-|-|-|\n|a|8|2|\n"
    own = {"table": [{"file": "input", "name": "Two", "columns": {"N": "ignore"}}]}
    before, after = read_table(text, operation="mm"), read_table(text, None, own, operation="mm")
    assert [one == other for one, other in zip(before.digests, after.digests, strict=True)] == [
        True,
        False,
    ]


UNKNOWN_HEADINGS = [
    *("foo", "Task.Name", "cluster", "owner", "tier", "regs", "waves", "ℓ2", "mode", "model"),
    *("params", "seed", "iter", "cache_size", "accuracy", "score", "stage", "label", "flag"),
    *("weights_gb", "threads", "node", "tag", "reference", "remarks", "id", "temp", "type"),
]  # fmt: skip


def unknown_cells(rows, random):
    """Constant, following a column of the table, or arbitrary."""
    cell = random.choice(
        [
            lambda: str(random.choice([0, 1, 2, 40, 4096])),
            lambda: f"{random.uniform(0, 900):.{random.randint(1, 4)}f}",
            lambda: random.choice(["red", "blue", "v2", "cublas", ""]),
            lambda: random.choice(["3.10 B", "7 B", "1.8 GiB", "12%"]),
            lambda: random.choice(["8x8", "16x8"]),
        ]
    )
    follows = random.choice([lambda row: 0, lambda row: row[0], lambda row: row[1], tuple])
    by_key = {follows(row): cell() for row in rows}
    return [by_key[follows(row)] for row in rows]


@pytest.mark.parametrize("name", ["plain-long.csv", "plain-wide.csv", "median-before-mean.csv"])
def test_unknown_columns_publish_the_same_groups_and_ranks_or_nothing(name):
    text, random = (READINGS / name).read_text(), Random(22)
    plain = read_table(text, operation="gemm")
    assert plain.guesses == []
    published = 0
    for _ in range(150):
        header, *rows = (line.split(",") for line in text.splitlines())
        for heading in random.sample(UNKNOWN_HEADINGS, random.choice([1, 1, 2, 3])):
            place = random.randint(0, len(header))
            header.insert(place, heading)
            for row, cell in zip(rows, unknown_cells(rows, random), strict=True):
                row.insert(place, cell)
        table = "\n".join(map(",".join, [header, *rows]))
        result = read_table(table, operation="gemm")
        if not (result.errors or result.guesses):
            published += 1
            assert groups_of(result) == groups_of(plain), table
    assert published


@pytest.mark.parametrize("extra", ["max_abs_err", "speedup", "tflops", "std_ms", "p99_ms"])
def test_an_error_a_speedup_or_a_second_measure_needs_no_accepting(extra):
    result = read_table(f"kernel,N,time_ms,{extra}\na,8,2,0.01\nb,8,1,0.02\n", operation="mm")
    assert (groups_of(result), result.guesses) == ([{"a": 2 * MS, "b": MS}], [])
