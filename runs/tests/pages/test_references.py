from uuid import UUID

import pytest

from runs.policy.permalinks import IN_TEXT, parse_ref, whole_digest
from runs.policy.ranking import rank_text

HEX = "4d8f6fab" * 8
ALIAS = "0198a7b2-1c3d-4e5f-8a9b-0c1d2e3f4a5b"
ENDINGS = ["", "/", "#result", "/#result", "?a=/runs/ffffffff", "/cite", "/cite/?x=1#bibtex"]
STARTS = ["https://example.org/runs/", "http://example.org/api/v1/runs/", "/runs/", "host/runs/"]


@pytest.mark.parametrize("ref", [HEX, HEX[:8], "12345678", f"sha256:{HEX}", HEX.upper(), ALIAS])
def test_any_address_of_a_run_means_what_its_bare_reference_does(ref):
    meant = UUID(ALIAS) if ref == ALIAS else ref.lower().removeprefix("sha256:")
    assert parse_ref(f" {ref}\n") == meant
    for pasted in (f"{start}{ref}{end}" for start in STARTS for end in ENDINGS):
        assert parse_ref(f" {pasted} ") == meant, pasted
        if "?a=" not in pasted:
            found = IN_TEXT.search(f"rmsnorm {pasted} on b200")
            assert (found[0], found["ref"]) == (pasted, ref)


@pytest.mark.parametrize("text", ["", "/runs/", HEX[:7], HEX + "0", "rmsnorm", f"/groups/{HEX}"])
def test_other_text_is_no_reference(text):
    assert parse_ref(text) is None


def test_only_all_the_digits_make_a_whole_digest():
    assert whole_digest(f"/runs/sha256%3A{HEX}/") == f"sha256:{HEX}"
    assert whole_digest(HEX[:63]) is whole_digest(ALIAS) is None


def test_the_wording_of_a_rank():
    assert [rank_text(*each) for each in ((None, 3), (1, 1), (1200, 4000))] == [
        "unranked",
        "the only result in its group",
        "rank 1,200 of 4,000",
    ]
    assert [rank_text(1, size, brief=True) for size in (1, 2)] == ["only result", "1 of 2"]
