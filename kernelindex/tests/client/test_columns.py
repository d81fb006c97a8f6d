from runs.history.tests.jobs import Job, sha
from runs.models import Run


def test_a_role_travels_to_the_server_and_the_reading_comes_back(
    site, command, monkeypatch, tmp_path
):
    monkeypatch.setenv("KERNELINDEX_TOKEN", Job().token)
    (path := tmp_path / "times.csv").write_text("op,impl,gpu_ms,wall_ms\ngemm,mine,1,2\n")
    words = [str(path), "--fact=gpu=B200", "--fact=observed_at=2026-08-01"]
    assert "may be the result to rank" in command("validate", *words).err
    commit = ["--commit", sha(0), "--branch", "main"]
    sent = command("publish", *words, *commit, "--column", "gpu_ms=value")
    assert "  value: gpu_ms\n  figure: wall_ms\n" in sent.err
    assert Run.objects.get().value == 1_000_000
