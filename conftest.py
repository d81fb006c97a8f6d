import os
import shutil
from pathlib import Path

import pytest
from django.test import TransactionTestCase
from hypothesis import settings as hypothesis_settings

from runs import triggers

CORPUS = Path(os.environ.get("KERNELINDEX_TEST_CORPUS") or "/nonexistent").resolve()
CHROMIUM = os.environ.get("KERNELINDEX_TEST_CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)

# Playwright runs an event loop in the thread in which tests use the database.
os.environ.setdefault("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
hypothesis_settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100)
hypothesis_settings.load_profile("quick")

_flush = TransactionTestCase._fixture_teardown


def _flush_with_triggers_lifted(self):
    with triggers.lifted():
        _flush(self)


TransactionTestCase._fixture_teardown = _flush_with_triggers_lifted


def pytest_collection_modifyitems(items):
    missing = {
        "corpus": not CORPUS.is_dir() and "KERNELINDEX_TEST_CORPUS does not name the real data set",
        "browser": not CHROMIUM and "Chromium is not on PATH",
    }
    for item in items:
        for marker, reason in missing.items():
            if reason and item.get_closest_marker(marker):
                item.add_marker(pytest.mark.skip(reason=reason))


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("KERNELINDEX_TEST_NO_SKIPS") and reporter.stats.get("skipped"):
        reporter.write_line("\nKERNELINDEX_TEST_NO_SKIPS is set, so a skipped test fails the run.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def corpus():
    return CORPUS


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    return browser_type_launch_args | {"executable_path": CHROMIUM, "args": quiet}
