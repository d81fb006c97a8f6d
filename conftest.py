import gc
import os
import shutil
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
from django.core.cache import caches
from django.db import connection
from django.test import TransactionTestCase
from hypothesis import settings as hypothesis_settings

from kernelindex.tests.databases import copy_migrated_database
from runs.db import triggers

CORPUS = Path(os.environ.get("KERNELINDEX_TEST_CORPUS") or "/nonexistent").resolve()
CHROMIUM = os.environ.get("KERNELINDEX_TEST_CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)

# By marker. These are the only skips that CI allows, since it runs on both databases.
ONE_DATABASE = {
    "postgres": "needs PostgreSQL; run it with .ci/with-postgres",
    "sqlite": "needs SQLite; run it without DATABASE_URL",
}

# Playwright runs an event loop in the thread in which tests use the database.
os.environ.setdefault("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
# Many tests start a process, and without bytecode each would compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# By default the collector walks Django's and pytest's objects all the time.
gc.set_threshold(50_000)
hypothesis_settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100)
hypothesis_settings.load_profile("quick")

_flush = TransactionTestCase._fixture_teardown


def _flush_with_triggers_lifted(self):
    with triggers.lifted():
        _flush(self)


TransactionTestCase._fixture_teardown = _flush_with_triggers_lifted


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    missing = {
        "corpus": not CORPUS.is_dir() and "KERNELINDEX_TEST_CORPUS does not name the real data set",
        "browser": not CHROMIUM and "Chromium is not on PATH",
        "torch": not find_spec("torch") and "PyTorch is not installed; see `make setup-measure`",
        "postgres": connection.vendor != "postgresql" and ONE_DATABASE["postgres"],
        "sqlite": connection.vendor != "sqlite" and ONE_DATABASE["sqlite"],
    }
    for item in items:
        if any(map(item.get_closest_marker, ("browser", "corpus", "torch", "wheel"))):
            item.add_marker("slow")
        if "catalog" in item.fixturenames:
            # One process loads the real catalog for them all.
            item.add_marker(pytest.mark.xdist_group("catalog"))
        for marker, reason in missing.items():
            if reason and item.get_closest_marker(marker):
                item.add_marker(pytest.mark.skip(reason=reason))


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or not os.environ.get("KERNELINDEX_TEST_NO_SKIPS"):
        return
    reasons = {report.longrepr[2] for report in reporter.stats.get("skipped", [])}
    if reasons - {f"Skipped: {reason}" for reason in ONE_DATABASE.values()}:
        reporter.write_line("\nKERNELINDEX_TEST_NO_SKIPS is set, so a skipped test fails the run.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings):
    """On SQLite, has Django find a migrated test database in place and keep it."""
    if connection.vendor != "sqlite":
        return False
    copy_migrated_database(connection.settings_dict["TEST"]["NAME"])
    return True


@pytest.fixture(autouse=True, scope="session")
def _routes_from_the_real_settings():
    """The API's schemas take their limits as they are imported, which must precede any override."""
    import_module("kernelindex.urls")


@pytest.fixture(autouse=True)
def _no_pages_from_earlier_tests():
    caches["pages"].clear()


@pytest.fixture(scope="session")
def corpus():
    return CORPUS


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    return browser_type_launch_args | {"executable_path": CHROMIUM, "args": quiet}
