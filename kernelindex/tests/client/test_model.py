from runs.tests import samples as s
from runs.tests.pages.test_model_baselines import baseline, tagged
from runs.tests.pages.test_model_kernels import norm


def test_a_models_kernels(site, command):
    fast, _ = s.publish(s.result("fast"), s.result("slow", 9000))
    fast.operation.tags.create(tag="model:lab/tiny")
    printed = command("model", "lab/tiny", "--gpu", "B200", "--tokens", 10)
    lines = [" ".join(line.split()) for line in printed.out.splitlines()]
    assert lines[0] == "lab/tiny on NVIDIA B200, nearest to 10 tokens"
    assert "scale-rows at 8 tokens: no baseline measured" in lines
    assert f"fastest {fast.hex[:12]} fast 6.00 µs <0.1% - -" in lines
    assert "Of the limit  <0.1%, against 2.05 kB of tensors" in command("show", fast.hex).out
    unknown = command("model", "other")
    assert (unknown.status, "No model goes by 'other'" in unknown.err) == (2, True)


def test_a_name_as_people_write_it_and_the_gain_over_the_baseline(site, command):
    (base,) = tagged(baseline(80_000))
    for name in (["Acme", "1.5", "7B"], ["acme-ai/Acme-1.5-7B-Instruct/"]):
        out = command("model", *name, "--tokens", 64).out
        assert "norm at 2,000 tokens, 31.2× more than asked: the library’s baseline, unch" in out
    assert "Left to gain: up to 4.00×." in out
    assert "Challenge it: kernelindex fetch norm --server http://" in out
    s.publish(norm("rival", 40_000, 2000))
    assert "2.00× faster than the baseline" in command("model", "acme1.5-7b").out
    base.operation.tags.create(tag="model:acme-1-5-70b")
    unclear = command("model", "Acme 1.5")
    assert unclear.status == 2
    assert "Did you mean acme-1-5-70b, acme-1-5-7b?" in unclear.err
