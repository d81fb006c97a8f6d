from runs.tests import samples as s


def test_a_models_kernels(site, command):
    fast, _ = s.publish(s.result("fast"), s.result("slow", 9000))
    fast.operation.tags.create(tag="model:lab/tiny")
    printed = command("model", "lab/tiny", "--gpu", "B200", "--tokens", 10)
    heading, _, row = (" ".join(line.split()) for line in printed.out.splitlines())
    assert heading == "lab/tiny on NVIDIA B200, nearest to 10 tokens"
    assert row == f"scale-rows 8 fastest {fast.hex[:12]} fast 6.00 µs <0.1% - -"
    assert "Of the limit  <0.1%, against 2.05 kB of tensors" in command("show", fast.hex).out
    unknown = command("model", "other")
    assert (unknown.status, "No operation is tagged" in unknown.err) == (2, True)
