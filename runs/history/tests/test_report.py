from runs.history.actions import maintaining
from runs.history.tests.jobs import steps, table
from runs.models import Operation, Run, SiteState

STEADY = {"rms_norm": 1.0, "rope": 2.0, "swiglu": 3.0, "geglu": 4.0, "softmax": 5.0}


def verdicts(report):
    return [(case["operation"].split(" (")[0], case["verdict"]) for case in report["cases"]]


def test_every_kind_of_case_is_named_worst_first_and_nothing_is_stored(job):
    job.replay([STEADY] * 2)
    token = SiteState.objects.get().token
    now = {"rms_norm": 1.3, "rope": 2.02, "swiglu": 2.0, "geglu": "nan", "a_|*b*": 1.0}
    report = job.report(now)
    assert [verdict for _, verdict in verdicts(report)] == [
        *("failed", "slower", "missing", "faster", "new", "unchanged")
    ]
    slower = report["cases"][1]
    assert (slower["before"], slower["after"], slower["unit"]) == (1e6, 1.3e6, "ns")
    assert "a threshold of 10% applies" in report["notes"][0]
    named, folded = report["markdown"].split("<details>")
    assert ("30.0% slower" in named, "RoPE" in named, "RoPE" in folded) == (True, False, True)
    assert r"\|\*b\*" in named
    assert (SiteState.objects.get().token, Run.objects.count()) == (token, 10)
    assert verdicts(job.report(now, only="rope")) == [("RoPE", "unchanged")]


def test_markdown_lists_only_the_unchanged_cases_that_moved_most(job, monkeypatch):
    monkeypatch.setattr("runs.history.report_markdown.MOST_UNCHANGED", 1)
    job.replay([STEADY])
    markdown = job.report(STEADY | {"rope": 2.1})["markdown"]
    assert ("5 unchanged, of which" in markdown, markdown.count("| unchanged |")) == (True, 1)
    assert "RoPE" in markdown


def test_a_second_file_confirms_or_clears_a_slowdown(job):
    job.replay([1.0, 1.0])
    assert [job.report(1.3, again)["verdict"] for again in (1.31, 1.0)] == ["slower", "passed"]


def test_only_a_new_failure_fails_a_report(job):
    job.replay([{"rms_norm": 1.0, "rope": "nan"}])
    old = job.report({"rms_norm": 1.0, "rope": "nan"})
    assert (old["verdict"], verdicts(old)[0]) == ("passed", ("RoPE", "failed"))
    assert "1 failed case had failed on main too" in old["notes"][0]
    assert job.report({"rms_norm": "nan", "rope": "nan"})["verdict"] == "failed"


def test_what_is_not_comparable_says_why(job):
    assert job.report(1.0)["verdict"] == "passed"
    job.publish(0, 1.0)
    elsewhere = job.report(table(9.0, gpu="NVIDIA H200"))
    assert [case["verdict"] for case in elsewhere["cases"]] == ["not_comparable"]
    assert "(Product): NVIDIA B200 → NVIDIA H200" in elsewhere["notes"][0]
    renamed = job.report(table(1.0, provider="torch"))
    assert (renamed["verdict"], "liger → torch" in renamed["notes"][0]) == ("not_comparable", True)
    job.publish(1, table({"rope": 1.0}, provider="cute"))
    assert "RoPE" in job.report(table({"rotary": 1.0}, provider="cute"))["notes"][0]
    mistyped = job.report(1.0, against="mian")
    assert (mistyped["verdict"], "for main" in mistyped["notes"][0]) == ("not_comparable", True)


def test_least_changes_reach_reports_and_steps(job):
    job.replay([{"rms_norm": 1.0, "rope": 1.0}] * 2)
    slow = {"rms_norm": 1.3, "rope": 1.3}
    maintaining.change_settings(job.project, {"least_change": 40}, actor="dev")
    assert job.report(slow)["verdict"] == "passed"
    assert job.report(slow, threshold="20")["verdict"] == "slower"
    rope = Operation.objects.get(name__startswith="RoPE")
    maintaining.set_least_change(job.project, rope, 15, actor="dev")
    assert verdicts(job.report(slow)) == [("RoPE", "slower"), ("RMS norm", "unchanged")]
    job.publish(2, slow)
    assert len(steps()) == 1
    maintaining.set_least_change(job.project, rope, None, actor="dev")
    assert steps() == []
