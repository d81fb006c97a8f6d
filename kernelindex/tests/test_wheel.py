import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from urllib.parse import urlsplit

import pytest

from kernelindex.tests.processes import ROOT, environment, serving

pytestmark = pytest.mark.wheel


@pytest.fixture
def installed(tmp_path):
    """The console script of a new environment that borrows our dependencies, but not our code."""

    def python(*arguments):
        subprocess.run([sys.executable, "-m", *arguments], check=True, env=environment())

    python("build", "--no-isolation", "--outdir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert [name for name in archive.namelist() if "/tests/" in name] == []
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    python("pip", "--python", home / "bin/python", "install", "--no-deps", "--no-index", wheel)
    [packages] = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return [home / "bin/kernelindex"]


def test_the_wheel_serves_from_any_folder(installed, tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    with serving(installed, folder, XDG_DATA_HOME=tmp_path / "state") as server:
        redirect = server.get("/runs/2d2bf3f82b16e77e")
        page = server.get(urlsplit(redirect.headers["Location"]).path)
        assert page.status == 200
        assert b"416.2" in page.body
        login = server.get("/admin/login/")
        assert b'name="password"' in login.body

        assets, admin_assets = (
            re.findall(r'"(/static/[^"]+\.(?:css|js))"', each.body.decode())
            for each in (page, login)
        )
        stylesheet = next(path for path in assets if path.endswith(".css"))
        htmx = next(path for path in assets if "/htmx-2" in path)
        for path in (stylesheet, htmx):
            assert server.get(path, **{"Accept-Encoding": "br"}).headers["Content-Encoding"] == "br"
        assert any("/admin/css/base." in path for path in admin_assets)
        for path in assets + admin_assets:
            response = server.get(path)
            assert response.status == 200, path
            assert "immutable" in response.headers["Cache-Control"], path
    assert (tmp_path / "state/kernelindex/db.sqlite3").is_file()
    assert [path.name for path in folder.iterdir()] == ["server.log"]
