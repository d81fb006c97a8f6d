"""`report` for a job that has no token, and its exit statuses."""

from runs.history.tests.jobs import Job, timings


def test_a_fork_reports_by_the_projects_slug(site, command, tmp_path, monkeypatch):
    def report(times, *options):
        (tmp_path / "times.csv").write_text(timings(times))
        return command("report", tmp_path / "times.csv", *options)

    steady = {f"kernel_{letter}": 100 for letter in "abcdefghijkl"}
    Job().publish(0, timings(steady))
    monkeypatch.delenv("KERNELINDEX_TOKEN")
    assert "--project SLUG" in report(steady).err
    assert report(steady, "--project", "nobody").status == 2

    acme = ("--project", "acme")
    assert report(steady, *acme).status == 0
    assert report({"kernel_a": 100}, *acme).status == 3
    assert report({"kernel_a": 100}, *acme, "--allow-missing").status == 0
    assert report(steady | {"kernel_a": 0.001}, *acme).status == 1
    slow = report(dict.fromkeys(steady, 112), *acme)
    assert (slow.status, "moved together" in slow.out, "Kernel a" in slow.out) == (1, True, False)
