import pytest

from runs.policy.licenses import is_permissive, names_license


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("MIT", True),
        ("apache-2.0", True),
        ("Apache-2.0 WITH LLVM-exception", True),
        ("MIT OR GPL-3.0-only", True),
        ("MIT AND GPL-3.0-only", False),
        ("GPL-2.0-only AND MIT OR ISC", True),
        ("GPL-2.0-only AND (MIT OR ISC)", False),
        ("(GPL-2.0-only OR MIT) AND BSD-3-Clause", True),
        ("LicenseRef-MIT", False),
        ("NOASSERTION", False),
        ("MIT AND", False),
        ("(" * 250 + "MIT", False),
        ("", False),
    ],
)
def test_permissive(expression, expected):
    assert is_permissive(expression) is expected


def test_a_licence_is_named_whole_or_without_its_version():
    assert names_license("MIT OR Apache-2.0", "apache")
    assert not names_license("LGPL-3.0-only", "gpl")
