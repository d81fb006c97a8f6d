"""Only what a table's author can see, and means to share, is read."""

import io

import openpyxl
import pytest

from runs.tests.tables.reading import groups_of, read_table

PLAIN = "kernel,N,time_ms\na,8,1\nb,8,2\n"


def everything_in(result):
    return str([result.specs, [run.manifest.metadata for run in result.runs]])


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("machine", "secret-07"),
        ("Host name", "secret"),
        ("username", "secret"),
        ("output_dir", "secret"),
        ("cmd", "secret"),
        ("foo", "/home/secret/bench"),
        ("model", "/mnt/secret/llama"),
        ("foo", "C:\\secret\\bench.exe"),
        ("foo", "secret@example.org"),
        ("notes", "ask secret@10.2.3.4"),
        ("foo", "secret.cluster.internal"),
        ("foo", "python bench.py --key secret"),
        ("notes", "see /Users/secret/log"),
    ],
)
def test_a_private_column_is_left_out_unless_it_is_given_a_role(heading, cell):
    text = f"kernel,N,time_ms,{heading}\na,8,1,{cell}\nb,8,2,{cell}\n"
    result = read_table(text, operation="mm")
    assert result.digests == read_table(PLAIN, operation="mm").digests
    assert "secret" not in everything_in(result)
    assert result.tables[0].left_out == [f"The column “{heading}”, which looks private"]
    assert "secret" in everything_in(read_table(text, {heading: "parameter"}, operation="mm"))


@pytest.mark.parametrize("cell", ["True", "bf16"])
def test_a_constant_boolean_or_dtype_is_a_setting(cell):
    result = read_table(f"kernel,time_ms,foo\na,1,{cell}\nb,2,{cell}\n", operation="mm")
    assert f"foo={cell.lower()}" in result.runs[0].manifest.title


def saved(book):
    book.save(out := io.BytesIO())
    return out.getvalue()


def test_hidden_rows_columns_and_sheets_are_left_out_and_counted():
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("secret")):
        sheet.append(["kernel", "secret", "secret too", "N", "time_ms"])
        for name, time in (("a", 1), ("secret", 0.1), ("secret 2", 0.2), ("b", 2)):
            sheet.append([name, "secret", "secret", 8, time])
    book["secret"].sheet_state = "hidden"
    book.active.column_dimensions.group("B", "C", hidden=True)
    book.active.row_dimensions.group(3, 4, hidden=True)
    result = read_table(saved(book), operation="mm")
    assert result.digests == read_table(PLAIN, operation="mm").digests
    assert result.skipped == {"hidden row": 2, "hidden column": 2, "hidden sheet": 1}


@pytest.mark.parametrize(
    ("number_format", "nanoseconds"),
    [('0.0" us"', 1.5e6), ("0\\ \\m\\s", 1.5e9), ('0.0,"ms"', 1.5e6), ('"t="0', 1500)],
)
def test_a_number_formats_unit_is_the_cells(number_format, nanoseconds):
    book = openpyxl.Workbook()
    book.active.append(["kernel", "time"])
    book.active.append(["a", 1500])
    book.active["B2"].number_format = number_format
    assert read_table(saved(book), operation="mm", unit="ns").values == [nanoseconds]


def test_markdown_comments_are_left_out_and_counted():
    text = (
        "Write `<!--` to hide a row.\n<!-- ## A100 -->\n"
        "| kernel | N | time_ms |\n|-|-|-|\n| a <!-- secret --> | 8 | 1 |\n"
        "<!-- | secret | 8 | 0.1 |\n| secret 2 | 8 | 0.2 | -->\n| b | 8 | 2 |\n"
        "\n<!--\n\n| kernel | time_ms |\n|-|-|\n| secret | 0.1 |\n"
    )
    result = read_table(text, operation="mm")
    assert groups_of(result) == [{"a": 1e6, "b": 2e6}]
    assert result.skipped == {"Markdown comment": 4}
