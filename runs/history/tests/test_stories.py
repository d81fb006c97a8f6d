"""The report, the comparison, the pages, the feed, the webhook and the badge tell one story."""

import pytest

from runs.history.tests.jobs import assert_verified, sha, timings
from runs.history.tests.readers import Readers

DOZEN = [f"kernel_{letter}" for letter in "abcdefghijkl"]
STEADY = dict.fromkeys(DOZEN, 100)


@pytest.fixture
def told(job, client):
    return Readers(job, client)


def short(number):
    return sha(number)[:7]


def test_a_slowdown_just_after_a_speed_up(job, told):
    job.replay(map(timings, [20] * 15 + [10]))
    report = told.report_then_publish(16, timings(16))
    assert (report["verdict"], told.figures(report)) == ("slower", [(10, 16, "slower")])
    assert told.badge() == "unconfirmed regression"
    assert told.report_then_publish(17, timings(16))["verdict"] == "passed"

    told.everywhere(f"1.60× slower, from 10.0 µs at {short(15)} to 16.0 µs at {short(16)}.")
    assert [each["event"] for each in told.messages()] == ["regression", "regression_confirmed"]
    assert told.badge() == "regression in 1 series"
    assert_verified()


def test_a_slowdown_that_the_next_commit_partly_fixes(job, told):
    job.replay(map(timings, [100] * 10))
    reports = [
        told.report_then_publish(n, timings(us)) for n, us in ((10, 200), (11, 130), (12, 130))
    ]
    assert [report["verdict"] for report in reports] == ["slower", "passed", "passed"]

    told.everywhere(
        f"30.0% slower, from 100.0 µs at {short(9)} to 130.0 µs at {short(11)}. "
        "The 200.0 µs between them did not last."
    )
    [step] = told.listed()[0]["steps"]
    assert (step["before"], step["after"], step["lasting"]) == (100_000, 130_000, True)
    assert told.figures(told.compared(9, 11)) == [(100, 130, "slower")]
    assert len(told.feed()) == 1


def test_a_lasting_slowdown_stays_listed_until_it_is_wholly_fixed(job, told):
    job.replay(map(timings, [100, 100, 200, 200, 130, 130]))
    assert "It is now at 130.0 µs, 30.0% slower than before." in told.page()
    job.publish(6, timings(101))
    assert told.badge() == "no open regression"
    assert told.feed()[0].endswith("It has since been taken back.</p>")


def test_a_drift_is_blamed_on_no_commit(job, told):
    times = [100 * 1.02**number for number in range(24)]
    job.publish(0, timings(times[0]))
    for number, us in enumerate(times[1:], 1):
        [case] = told.report_then_publish(number, timings(us))["cases"]
        assert (case["verdict"], round(case["percent"])) == ("unchanged", 2)

    story = f"a drift of 58%, from 100.0 µs at {short(0)} to 157.7 µs at {short(23)}. No one commit"
    assert (story in told.page(), story in told.series_page()) == (True, True)
    assert [story in entry for entry in told.feed()] == [True]
    assert "2.0% slower, within noise" in told.page()
    assert told.compared(0, 23)["verdict"] == "slower"
    assert [each["event"] for each in told.messages()] == ["drift"] * 3
    measured = {sha(number): us * 1000 for number, us in enumerate(times)}
    for message in told.messages():
        [drift] = message["regressions"]
        had = measured[drift["previousCommit"]], measured[drift["commit"]]
        assert (drift["before"], drift["after"]) == pytest.approx(had, abs=1)
    assert_verified()


def test_drifts_that_overlap_are_one_event(job, told):
    for number in range(9):
        early, late = 100 * 1.04**number, 100 * 1.04 ** max(number - 2, 0)
        job.publish(number, timings({"early": early, "late": late}))
    [entry] = told.feed()
    assert ("a drift of 37%" in entry, "a drift of 27%" in entry) == (True, True)


def test_many_cases_of_one_kernel_are_one_line(job, told):
    for number, us in enumerate((100, 130)):
        rows = (f"scale,mine,{size},{us + number * size},B200" for size in range(1, 21))
        files = "\n".join(["operation,implementation,N,time_us,gpu", *rows]), timings(STEADY)
        report = job.report(*files)
        job.publish(number, *files)
    _, line, _ = told.messages()[0]["text"].splitlines()
    assert ("n=20" in line, "19 more of this kernel’s cases" in line) == (True, True)
    assert (report["markdown"].count("**slower**"), "and 17 more" in report["markdown"]) == (
        3,
        True,
    )


def test_everything_moving_at_once_is_one_event(job, told):
    after = {name: 111.5 + number / 10 for number, name in enumerate(DOZEN)}
    for number in range(2):
        job.publish(number, timings(STEADY | {"broken": 100}))
        job.publish(number, timings(STEADY, gpu="H200"))
    report = told.report_then_publish(2, timings(after | {"broken": 300}))
    assert (report["verdict"], report["summary"]) == ("slower", "Against main: 13 slower.")

    story = (
        "12 of 13 series on NVIDIA B200 are about 12.1% slower (from 11.5% to 12.6%). "
        "They all moved together, so the set-up may have changed."
    )
    told.everywhere(story, series_page=False)
    [message] = told.messages()
    for text in (report["markdown"], message["text"], *told.feed()):
        assert (text.count("moved together"), "Kernel a" in text) == (1, False)
        assert "Broken" in text
    assert story in report["markdown"]


def test_a_matrix_of_jobs_moves_together_only_when_nearly_all_have(job, told):
    first, second = timings(STEADY), timings({f"other_{name}": 100 for name in DOZEN})
    job.publish(0, first)
    job.publish(0, second)
    for number in (1, 2):
        job.publish(number, first.replace(",100,", ",112,"))
        job.publish(number, second.replace(",100,", ",112,"))
    assert [(each["event"], each["total"], each["movedTogether"]) for each in told.messages()] == [
        ("regression", 12, False),
        ("regression", 24, True),
        ("regression_confirmed", 24, True),
    ]


def test_a_rename_does_not_hide_a_slowdown(job, told):
    job.replay([timings({"rms_norm": 100, "rope": 50})] * 2)
    renamed = timings({"rmsnorm": 150, "rope": 50})
    report = told.report_then_publish(2, renamed)
    assert told.figures(report) == [(100, 150, "slower"), (50, 50, "unchanged")]
    assert "a likely rename" in report["markdown"]

    told.everywhere(f"from 100.0 µs at {short(1)} to 150.0 µs at {short(2)}. It is across a likely")
    assert len(told.listed()) == 2
    assert_verified()


def test_an_impossible_time_passes_nowhere(job, told):
    job.replay(map(timings, [100, 100]))
    report = told.report_then_publish(2, timings(0.001))
    assert (report["verdict"], told.figures(report)) == ("failed", [(100, 0.001, "implausible")])
    assert "under the 100 ns that any GPU work takes" in report["notes"][0]
    assert f"Not plausible at {short(2)}" in told.page()
    assert (told.listed()[0]["recent"], told.feed(), told.messages()) == ([100_000] * 2, [], [])


def test_one_failed_repetition_fails_its_commit(job, told):
    job.publish(0, timings(100))
    report = told.report_then_publish(1, timings(100), timings("failed"))
    assert (report["verdict"], told.listed()[0]["verdict"]) == ("failed", "failed")
    # A case that only fails at times gives no later failure a free pass.
    assert job.report(timings("failed"))["verdict"] == "failed"


def test_names_stay_text_in_a_chat_and_the_message_fits(job, told):
    names = [f"<!channel> @everyone [x](y) {letter * 150}" for letter in "abcdefgh"]
    for number, us in enumerate((100, 200)):
        job.publish(number, timings(dict.fromkeys(names, us)))
    [message] = told.messages()
    assert ("<!" in message["text"], "&lt;!channel&gt;" in message["text"]) == (False, True)
    assert (r"\[x\]" in message["content"], len(message["content"]) <= 2000) == (True, True)
    assert (message["allowed_mentions"], message["total"]) == ({"parse": []}, 8)
    assert message["content"].endswith(message["url"])
