from kernelindex.client.columns import in_columns


def test_cells_stay_as_they_were_written():
    rows = [("name", "name"), ("1e3", "007"), ("x[batch]", "1.50"), ("True", "")]
    assert in_columns(rows) == ["name      name", "1e3       007", "x[batch]  1.50", "True"]


def test_wide_and_combining_characters_line_up():
    rows = [("矩阵乘", "a"), ("cafe\N{COMBINING ACUTE ACCENT}", "b"), ("gemm", "c")]
    assert in_columns(rows) == ["矩阵乘  a", "cafe\N{COMBINING ACUTE ACCENT}    b", "gemm    c"]


def test_control_characters_are_spelt_out_and_counted():
    rows = [("\x1b[2J\n", "a"), ("\t", "b")]
    assert in_columns(rows) == [r"\x1b[2J\n  a", r"\t         b"]


def test_no_rows_give_no_lines():
    assert in_columns([]) == []
