"""What a credential looks like. No text that holds one may become public.

Every pattern starts with fixed text and reads a bounded way on, so a search takes linear time.
After adding one, raise `RULES_VERSION`: `migrate` then hides the stored files that it matches.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple


class Credential(NamedTuple):
    """Its kind and its place in a text. Never the secret itself, so that no message repeats it."""

    what: str
    start: int
    end: int


def _word(prefix: str) -> str:
    """`prefix` where a word starts, which includes after `\\n` and after a terminal colour."""
    after_gap = rf"(?<![A-Za-z0-9]{prefix})"
    after_escape = rf"(?<=\\[nrt]{prefix})|(?<=[\[\d]m{prefix})"
    return f"{prefix}(?:{after_gap}|{after_escape})"


# A model's name may be as long as a token, as in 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.
_NOT_WORDS = r"(?!(?:[A-Z][a-z]{2,20}){2,12}\b)"
# Without a capital, it is a name in snake case.
_HAS_CAPITAL = r"(?=[\w-]{0,42}[A-Z])"
_NOT_A_PLACEHOLDER = r"(?![$*<{\[]|%[s(])"
_SHAPES = {
    "a KernelIndex token": _word("ki") + rf"[pr]?_{_HAS_CAPITAL}[\w-]{{43}}(?![\w-])",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,255}",
    "a GitHub access token": r"github_pat_\w{50,255}",
    "a GitLab token": _word("gl") + r"(?:pat|cbt|dt|ptt|rt)-[\w-]{20,255}",
    "a Hugging Face token": _word("hf_") + rf"{_NOT_WORDS}[A-Za-z0-9]{{34,40}}\b",
    "an AWS access key": _word("A[KS]IA") + r"[A-Z0-9]{16}\b",
    "a Google API key": _word("AIza") + r"[\w-]{35}(?![\w-])",
    "an API key": _word("sk-") + r"(?:(?:ant|proj|svcacct)-[\w-]{32,255}|[A-Za-z0-9]{32,255})",
    "an NVIDIA API key": r"nvapi-[\w-]{60,255}",
    "a Slack token": r"xox[abeprs]-\d[A-Za-z0-9-]{20,255}",
    "a PyPI token": r"pypi-AgE[\w-]{50,255}",
    "an npm token": _word("npm_") + r"[A-Za-z0-9]{36}\b",
    "a JSON web token": r"\.eyJ[\w-]{10,4000}+\.[\w-]{20,1000}",
    "a private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\w\s+/=\\-]{0,4000}",
    "a password in a URL": (
        rf"://[^\s/:@\"']{{0,100}}+:{_NOT_A_PLACEHOLDER}[^\s/@\"']{{1,255}}+@(?!sha256:)[\w\[]"
    ),
}
# No credential is shorter, and most names and cells are.
_SHORTEST = 12
_PATTERNS = {what: re.compile(shape, re.ASCII) for what, shape in _SHAPES.items()}

# What stands before a secret, in lower case. A name may end as in SECRET_KEY or TOKEN_2.
_NAMES = ("token", "secret", "passw(?:or)?d", "api[_-]?key", "access[_-]?key", "private[_-]?key")
_IS_SET_TO = r"""(?:[_-]?key|_?\d{1,2})?\\{0,3}["']?\]?[ \t]{0,20}(?::=|[=:])(?:[ \t]|\\t){0,20}"""
_LEAD_INS = (
    *(name + _IS_SET_TO for name in _NAMES),
    rf"--[a-z-]{{0,20}}?(?:{'|'.join(_NAMES)}) ",
    "bearer ",
    "authorization: (?:basic|token) ",
)
_QUOTED = r"""\\{0,3}["'](?P<quoted>[^\s"'\\]{16,255}+)"""
# Before a bracket, it is code that computes the value.
_BARE = r"""(?P<bare>[^\s"'\\,;&=<>(){}\[\]\x1b]{16,255}+)(?![(\[])"""
_ASSIGNMENTS = [re.compile(f"{lead_in}(?:{_QUOTED}|{_BARE})".encode()) for lead_in in _LEAD_INS]

# A digest that says it is one, or a name of short parts such as torch.float8_e4m3fn.
_HARMLESS = re.compile(r"(?:urn:)?sha\d+:.*|[a-z0-9]{1,11}(?:[_./-][a-z0-9]{1,11})+")
# Random text often changes between letters, digits and capitals. Words and camelCase do not.
_CHANGE = re.compile(
    r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))|[A-Z](?=[A-Z][a-z])"
)
_CHARACTERS_A_CHANGE, _ENOUGH_CHANGES = 6, 6


def _looks_random(value: str) -> bool:
    if _HARMLESS.fullmatch(value) or not value.isascii():
        return False
    changes = len(_CHANGE.findall(value))
    return changes >= min(len(value) / _CHARACTERS_A_CHANGE, _ENOUGH_CHANGES)


def _credentials(text: str) -> Iterator[Credential]:
    if len(text) < _SHORTEST:
        return
    for what, pattern in _PATTERNS.items():
        # Nearly every text holds none, and one `search` costs less than an empty `finditer`.
        if pattern.search(text):
            for match in pattern.finditer(text):
                yield Credential(what, *match.span())
    # Far quicker than ignoring case. With one byte for each character, places stay the same.
    lowered = text.encode("ascii", errors="replace").lower()
    for pattern_of_bytes in _ASSIGNMENTS:
        if not pattern_of_bytes.search(lowered):
            continue
        for assignment in pattern_of_bytes.finditer(lowered):
            start, end = assignment.span("quoted" if assignment["quoted"] else "bare")
            if _looks_random(text[start:end]):
                yield Credential("a password or token", start, end)


def find_credential(text: str) -> Credential | None:
    return next(_credentials(text), None)


def why_not_public(text: str) -> str:
    """The end of a sentence about the text. Empty if it holds no credential."""
    found = find_credential(text)
    if found:
        return f"holds what looks like {found.what}, and would be public. Remove it"
    return ""


def credentials_in(value: Any, name: str = "") -> Iterator[tuple[tuple[str | int, ...], str]]:
    """The path to each text in a document that holds a credential, and `why_not_public`."""
    if isinstance(value, dict):
        for key, child in value.items():
            why = why_not_public(key)
            if why:
                yield (key,), why
            else:
                yield from (((key, *path), why) for path, why in credentials_in(child, key))
    elif isinstance(value, list | tuple):
        for index, child in enumerate(value):
            yield from (((index, *path), why) for path, why in credentials_in(child, name))
    # With its name, since a random value shows as a secret only after one such as TOKEN.
    elif isinstance(value, str) and (why := why_not_public(f"{name}: '{value}'")):
        yield (), why


def redacted(text: str) -> str:
    """For a message that quotes its input, since a CI job's output may be public."""
    kept, position = [], 0
    for found in sorted(_credentials(text), key=lambda each: each.start):
        if found.start >= position:
            kept += [text[position : found.start], "[secret]"]
        position = max(position, found.end)
    return "".join(kept) + text[position:]
