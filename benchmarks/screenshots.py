"""Takes the README's screenshots again, from a throwaway site with the public catalog."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.site import ROOT, new_site

PAGES = {
    "run": "/runs/88eb541fb663",
    "operation": "/operations/gemm-n4096-k4096",
    "model": "/models/deepseek-v3",
    "scoreboard": "/suites/sol-execbench",
}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def take(catalog: Path) -> None:
    with new_site() as site:
        # For the commands that pages show, in place of a port that differs each time.
        site.environment["KERNELINDEX_SITE_URL"] = "http://127.0.0.1:8000"
        site.manage("ingest", catalog)
        with site.serving() as server, sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=QUIET
            )
            page = browser.new_page(viewport={"width": 1200, "height": 800})
            for name, path in PAGES.items():
                response = page.goto(f"http://127.0.0.1:{server.port}{path}")
                if not (response and response.ok):
                    raise SystemExit(f"{path} did not open. Is this the public catalog?")
                page.screenshot(path=ROOT / "docs" / "screenshots" / f"{name}.png")


if __name__ == "__main__":
    take(Path(sys.argv[1]).resolve())
