import pytest

from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def test_tokens_are_the_rows_of_a_gemm(ask):
    gemm = s.operation("gemm", **s.signature("a[m,64]bf16 b[32,64]bf16 -> c[m,32]bf16", "gemm"))
    cases = [s.case(op=gemm, axes={"m": rows}, tensors={}) for rows in (256, 8192, 16384)]
    s.publish(*(s.result(op=gemm, workload=case) for case in cases))
    answer = ask("gemm 8192 tokens")["answer"]
    assert (answer["match"], [group["axes"] for group in answer["groups"]]) == (
        "exact",
        [{"m": 8192}],
    )
