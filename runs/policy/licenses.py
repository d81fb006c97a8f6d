"""Which SPDX licence expressions let anyone reuse the code with no more than a notice."""

import re
from functools import lru_cache

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

PERMISSIVE = frozenset(
    name
    for names in (
        "0BSD Apache-1.1 Apache-2.0 BlueOak-1.0.0 BSD-1-Clause BSD-2-Clause BSD-2-Clause-Patent",
        "BSD-3-Clause BSD-3-Clause-Clear BSL-1.0 CC0-1.0 ISC MIT MIT-0 NCSA PostgreSQL PSF-2.0",
        "Python-2.0 Unlicense UPL-1.0 X11 Zlib",
    )
    for name in names.split()
)


@lru_cache(maxsize=512)
def is_permissive(expression: str) -> bool:
    """`OR` needs one permissive side and `AND` both. What is not valid SPDX does not count."""
    try:
        canonical = canonicalize_license_expression(expression)
    except (InvalidLicenseExpression, RecursionError, MemoryError):
        return False
    # An exception only grants more, so the licence before it decides.
    tokens = re.findall(r"[()]|[^\s()]+", re.sub(r" WITH [^\s()]+", "", canonical))
    # For each open bracket, its alternatives so far.
    levels = [[True]]
    for token in tokens:
        if token == "(":
            levels.append([True])
        elif token == "OR":
            levels[-1].append(True)
        elif token != "AND":
            allowed = any(levels.pop()) if token == ")" else token.rstrip("+") in PERMISSIVE
            levels[-1][-1] &= allowed
    return any(levels[0])


def names_license(expression: str, name: str) -> bool:
    """Whether the expression mentions a licence; `apache` and `bsd` stand for every version."""
    wanted = name.lower()
    mentioned = [expression.lower(), *re.findall(r"[^\s()]+", expression.lower())]
    return any(each == wanted or each.startswith(f"{wanted}-") for each in mentioned)
