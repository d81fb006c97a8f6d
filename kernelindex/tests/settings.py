"""The real settings, with all state in a folder that goes away with the test run."""

import atexit
import os
import shutil
import tempfile
from dataclasses import replace

os.environ["KERNELINDEX_DATA_DIR"] = _scratch = tempfile.mkdtemp(prefix="kernelindex-tests-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)

from kernelindex.settings import *  # noqa: E402, F403
from kernelindex.settings import DATABASES, LIMITS  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A real file, so that other threads and processes can share it.
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(_scratch, "test.sqlite3")}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

# No test may reach a live host.
FETCH_ALLOWED_HOSTS = []

# Django's outbox stands in for one.
HAS_MAIL_SERVER = True

# The whole suite is one client.
LIMITS = replace(LIMITS, api_reads_a_minute=0)

# Otherwise each test client would begin by listing every static file.
WHITENOISE_AUTOREFRESH = True
