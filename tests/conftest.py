import gc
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
# Compiling and parsing make millions of objects, which Python would search after every 700.
gc.set_threshold(50_000, 20, 20)

# Dask's own monitors would wake a hundred times a second, on the cores that the tests need.
QUIET_CLUSTER = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}
# These start first, so that the processes end together on short tests.
LONGEST_GROUPS = ("cluster", "test_validation", "test_docs", "test_sklearn", "test_recommend")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give all the tests that share some work to one process, so that it is done once.

    A file's tests share fixtures and compile the same kernels. Those on Dask share the cluster.
    """
    for item in items:
        if item.get_closest_marker("xdist_group") is None:
            group = "cluster" if "client" in item.fixturenames else item.path.stem
            item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=place_in_queue)


def place_in_queue(item):
    (group,) = item.get_closest_marker("xdist_group").args
    places = (place for place, start in enumerate(LONGEST_GROUPS) if group.startswith(start))
    return next(places, len(LONGEST_GROUPS))


def pytest_collection_finish():
    """Spare the collector from searching all the imported libraries again and again."""
    gc.freeze()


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
        # Some file systems wait for the disk when a file is written over.
        path.unlink(missing_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return file


@pytest.fixture(scope="session")
def client():
    """The client of a Dask cluster of two processes."""
    import dask
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(QUIET_CLUSTER),
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as own,
    ):
        own.run(gc.set_threshold, *gc.get_threshold())
        yield own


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
