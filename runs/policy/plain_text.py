"""Keeps other people's text from being anything but text in a file."""

import re

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff\ufffe\uffff]+")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
_FORMULA = re.compile(r"""(^|;)(?=[ "]*[=+\-@＝＋－＠])""")


def one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text).strip()


def for_spreadsheet(text: str) -> str:
    return _FORMULA.sub(r"\1'", text)
