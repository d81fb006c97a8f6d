import re
import runpy
from dataclasses import fields

import pytest
from django.contrib.staticfiles import finders
from django.core.exceptions import ImproperlyConfigured
from django.templatetags.static import static

from kernelindex.server.static import Storage, collect_if_changed
from kernelindex.tests.processes import ROOT, manage
from runs.manifests.limits import Limits


@pytest.fixture
def configured(monkeypatch):
    def read(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(str(ROOT / "kernelindex/settings.py"))

    return read


def test_the_documented_variables_are_exactly_those_that_are_read(settings):
    variable = r"(KERNELINDEX_[A-Z_]*[A-Z]|DATABASE_URL|XDG_DATA_HOME)"
    modules = [path for path in ROOT.glob("kernelindex/**/*.py") if path.parent.name != "tests"]
    source = "".join(path.read_text() for path in (*modules, ROOT / "conftest.py"))
    read = set(re.findall(f'"{variable}"', source))
    read |= {f"KERNELINDEX_MAX_{limit.name.upper()}" for limit in fields(Limits)}
    read |= {f"KERNELINDEX_HOURLY_{name.upper()}" for name in settings.RATES}
    assert set(re.findall(f"`{variable}`", (ROOT / "docs/configuration.md").read_text())) == read


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KERNELINDEX_DEBUG", "treu"),
        ("KERNELINDEX_WORKERS", "0"),
        ("KERNELINDEX_MAX_NESTING", "deep"),
        ("KERNELINDEX_SITE_URL", "kernels.example.org"),
        ("KERNELINDEX_SITE_URL", "https://example.org/kernels"),
        ("KERNELINDEX_DATA_DIR", "/dev/null/data"),
        ("DATABASE_URL", "postgress://user:secret@localhost/name"),
        ("DATABASE_URL", "mysql://user:secret@localhost/name"),
    ],
)
def test_a_bad_value_names_its_variable(configured, name, value):
    with pytest.raises(ImproperlyConfigured, match=name) as failure:
        configured(**{name: value})
    assert "secret" not in str(failure.value)


def test_a_bad_value_stops_a_command_without_a_traceback(tmp_path):
    result = manage(tmp_path, "serve", KERNELINDEX_HTTPS="ture")
    assert result.returncode == 1
    assert result.stderr == "KERNELINDEX_HTTPS must be true or false, not 'ture'.\n"


def test_one_switch_passes_the_deployment_checks(tmp_path):
    result = manage(tmp_path, "check", "--deploy", "--fail-level=WARNING", KERNELINDEX_HTTPS="true")
    assert (result.returncode, result.stderr) == (0, "")


def test_https_behind_a_proxy(configured, settings, client, db):
    values = configured(KERNELINDEX_HTTPS="true", KERNELINDEX_SITE_URL="https://k.example.org/")
    assert values["SITE_URL"] == "https://k.example.org"
    for name, value in values.items():
        if name.startswith(("SECURE_", "CSRF_", "ALLOWED_")):
            setattr(settings, name, value)
    host = {"Host": "k.example.org"}
    assert client.get("/runs", headers=host)["Location"] == "https://k.example.org/runs"
    assert client.get("/healthz", headers=host).status_code == 200
    login = client.get("/admin/login/", headers=host | {"X-Forwarded-Proto": "https"})
    assert login.cookies["csrftoken"]["secure"]
    assert "max-age=31536000" in login["Strict-Transport-Security"]
    assert "default-src 'self'" in login["Content-Security-Policy"]
    assert "unsafe" not in login["Content-Security-Policy"]


@pytest.mark.parametrize(("port", "security"), [("465", "ssl"), ("587", "tls")])
def test_the_mail_port_decides_when_encryption_starts(configured, port, security):
    values = configured(KERNELINDEX_EMAIL_HOST="localhost", KERNELINDEX_EMAIL_PORT=port)
    chosen = [name for name in ("ssl", "tls") if values["_smtp"][f"use_{name}"]]
    assert chosen == [security]


def test_help_lists_our_commands_first(tmp_path):
    text = manage(tmp_path, "--help").stdout
    assert text.index("serve") < text.index("ingest") < text.index("migrate")
    assert re.search(r"ingest +Read files", text)


def test_static_files_are_served_without_being_collected(client):
    response = client.get(static("django_htmx/htmx-2.min.js"))
    assert b"htmx" in b"".join(response.streaming_content)


def test_a_stale_collection_is_not_used(settings, tmp_path):
    (source := tmp_path / "source").mkdir()
    (source / "site.css").write_text("a { color: red }")
    settings.STATICFILES_DIRS, settings.STATIC_ROOT = [source], tmp_path / "collected"
    settings.STATICFILES_FINDERS = ["django.contrib.staticfiles.finders.FileSystemFinder"]
    finders.get_finder.cache_clear()
    collect_if_changed()
    assert re.fullmatch(r"/static/site\.[0-9a-f]{12}\.css", Storage().url("site.css"))
    (source / "site.css").write_text("a { color: green }")
    assert Storage().url("site.css") == "/static/site.css"


@pytest.mark.browser
@pytest.mark.parametrize(
    ("path", "selector"), [("/admin/login/", "#id_password"), ("/api/v1/docs", ".opblock")]
)
def test_bundled_pages_work_under_the_content_policy(page, live_server, path, selector):
    refusals = []
    page.on("console", lambda m: "Content Security Policy" in m.text and refusals.append(m.text))
    page.goto(live_server.url + path)
    page.wait_for_selector(selector)
    assert refusals == []


@pytest.mark.slow
def test_a_command_finishes_on_a_terminal_without_unicode(tmp_path):
    result = manage(tmp_path, "ingest", "--starter", "--only", "hyena", PYTHONIOENCODING="ascii")
    assert result.returncode == 0, result.stderr
    assert result.stdout.endswith("Published.\n")
