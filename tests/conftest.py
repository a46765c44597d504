import json
import os
import shutil
from dataclasses import dataclass

import pytest
from hypothesis import settings

from rocfold.cli.main import main

os.environ["MPLBACKEND"] = "agg"
# On a slow machine, lines of progress would come among the messages that tests compare.
os.environ["ROCFOLD_PROGRESS"] = "0"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} in JSON"))


@pytest.fixture
def run(capsys):
    """Run the command in this process."""

    def command(*arguments):
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return command


@pytest.fixture
def write(tmp_path):
    def file(text, name="scores.csv"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return file


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ["chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is not installed, so the report is not driven in a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a report at a phone's width. A console message, error, dialog or request fails."""
    context = browser.new_context(offline=True, viewport={"width": 375, "height": 700})
    trouble = []

    def note_request(request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            trouble.append(request)

    def open_page(result):
        result.report(tmp_path / "report.html")
        page = context.new_page()
        for event in ("console", "pageerror"):
            page.on(event, trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
        page.on("request", note_request)
        page.goto((tmp_path / "report.html").as_uri())
        if page.locator("#exploring").count():
            page.wait_for_selector("#exploring")
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        return page

    yield open_page
    context.close()
    assert trouble == []
