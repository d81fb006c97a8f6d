"""Mends a word that no operation uses: a slip, an unfinished word, or two words run together."""

from collections.abc import Mapping
from difflib import get_close_matches
from string import ascii_lowercase, digits

from runs.search.jargon import CONTEXT, TERMS
from runs.search.words import stem

LONGEST_WORD = 40
# Up to this length, one letter often makes another term: `relu` and `gelu`, `irfft` and `rfft`.
SHORT_WORD = 5


def mend(word: str, known: Mapping[str, int], *, unfinished: bool) -> list[str]:
    """The words that were probably meant, or none. `known` says how common each word is."""
    if len(word) > LONGEST_WORD or stem(word) in TERMS or stem(word) in CONTEXT:
        return []
    longer = {each for each in known if each.startswith(word)}
    if len(word) < (2 if unfinished else 4):
        longer = set()
    slips = _one_slip_away(word) & known.keys() if len(word) >= 4 else set()
    for choices in (longer, slips) if unfinished else (slips, longer):
        if choices:
            return [min(choices, key=lambda each: (each[0] != word[0], -known[each], each))]
    if parts := _parts(word, known):
        return parts
    alike = [each for each in known if each[0] == word[0] and abs(len(each) - len(word)) <= 2]
    return get_close_matches(word, alike, n=1, cutoff=0.8) if len(word) >= 7 else []


def _one_slip_away(word: str) -> set[str]:
    found = set()
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        found |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        for letter in ascii_lowercase + digits:
            found.add(head + letter + tail)
            if len(word) >= SHORT_WORD:
                found.add(head + letter + tail[1:])
    if len(word) <= SHORT_WORD:
        return {each for each in found if each[0] == word[0] or sorted(each) == sorted(word)}
    return found


def _parts(word: str, known: Mapping[str, int], most: int = 4) -> list[str]:
    if word in known:
        return [word]
    for cut in range(len(word) - 2, 1, -1) if most > 1 else ():
        if word[:cut] in known and (rest := _parts(word[cut:], known, most - 1)):
            return [word[:cut], *rest]
    return []
