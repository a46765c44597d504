"""Remake the manual's pictures: those in docs/pictures, and docs/report.png.

    python docs/site/pictures.py

Each is drawn by a result's own `plot`, or shot from its report in Chromium. The runs repeat those
of the pages that show the pictures, so change the two together.
"""

import io
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import sync_playwright

import rocfold as rf

DOCS = Path(__file__).parents[1]
EXAMPLES = DOCS.parent / "examples"
PICTURES = DOCS / "pictures"
REPORT_WIDTH = 1050
# In pixels, around the part of a report that is shot.
MARGIN = 12


def save_small(png: bytes, path: Path) -> None:
    """Save a picture with a palette, which makes its file about a third of the size."""
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(256, dither=Image.Dither.NONE).save(path, optimize=True)


def new_axes(width: float = 5.6, height: float = 4.2) -> Axes:
    return Figure(figsize=(width, height), layout="constrained").subplots()


def save_plot(axes: Axes, name: str) -> None:
    png = io.BytesIO()
    axes.figure.savefig(png, format="png", dpi=110)
    save_small(png.getvalue(), PICTURES / name)


def shoot_report(result, first: str, last: str, path: Path, width: int = REPORT_WIDTH) -> None:
    """Save a result's report from the top of one element to the bottom of another.

    The elements are given as CSS selectors.
    """
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        sys.exit("The pictures of reports need Chromium. Install it, and run this again.")
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        result.report(report)
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        page.goto(report.as_uri())
        top = page.locator(first).first.bounding_box()["y"] - MARGIN
        end = page.locator(last).first.bounding_box()
        height = end["y"] + end["height"] + MARGIN - top
        clip = {"x": 0, "y": top, "width": width, "height": height}
        save_small(page.screenshot(clip=clip, full_page=True), path)


def readme() -> None:
    result = rf.recommend("truth", EXAMPLES / "landsat3_bands.csv")
    shoot_report(result, "header", "#ranking .chart", DOCS / "report.png")


def tutorial() -> None:
    folder = EXAMPLES / "simulated_payments"
    result = rf.recommend(
        "truth",
        folder / "january.csv",
        positive="fraud",
        costs=folder / "costs.csv",
        limits={"honest:fraud": 0.05},
        guarantee=0.95,
    )
    shoot_report(result, "header", "#policy", PICTURES / "tutorial-report.png")


def machine_learning() -> None:
    result = rf.recommend("truth", EXAMPLES / "vehicle.csv", costs=EXAMPLES / "vehicle_costs.csv")
    save_plot(result.plot(new_axes(6.4, 3.2)), "vehicle-candidates.png")
    save_plot(result.best.held_out.confusion.plot(new_axes(4.2, 3.6)), "vehicle-confusion.png")

    prices = {"visible": 1, "infrared": 10}
    result = rf.recommend("truth", EXAMPLES / "landsat6.csv", prices=prices, budget=4)
    shoot_report(result, "#prices h2", "#prices svg", PICTURES / "cascade.png", width=560)


def sensors() -> None:
    result = rf.fuse(
        "truth",
        EXAMPLES / "simulated_tracks.csv",
        "pd",
        positive="hostile",
        looks="track",
        system=["radar", "camera"],
        limits={"pfa": 0.02},
    )
    axes = result.plot(new_axes())
    axes.set(xlim=(0, 0.2), ylim=(0.5, 1))
    save_plot(axes, "tracks-roc.png")

    folder = EXAMPLES / "simulated_survey"
    result = rf.detections(
        folder / "truth.json",
        {name: folder / f"{name}.json" for name in ("optical", "infrared")},
        limits={"false-alarms": 0.4},
        area="km2",
        group="flight",
    )
    save_plot(result.plot(new_axes()), "survey-froc.png")


def biometrics() -> None:
    comparisons = pd.read_csv(EXAMPLES / "simulated_comparisons.csv")
    axes = new_axes(5, 4.6)
    for matcher in ("face", "voice"):
        curve = rf.roc(comparisons.truth, comparisons[matcher], positive="genuine")
        curve.det().plot(axes, label=matcher)
    save_plot(axes, "matchers-det.png")


def clinical() -> None:
    patients = EXAMPLES / "simulated_patients.csv"
    result = rf.evaluate("truth", patients, "youden", positive="disease")
    save_plot(result.plot(new_axes(5, 4.6)), "markers-roc.png")

    study = {"functional": "youden", "positive": "disease", "prevalence": 0.1}
    alone = rf.recommend("truth", patients, system="marker_a", **study).best.diagnostics
    both = rf.recommend("truth", patients, **study).best.diagnostics
    axes = alone.decision_curve.plot(new_axes(), label="marker A")
    both.decision_curve.plot(axes, label="both markers")
    axes.set_xlim(0, 0.5)
    save_plot(axes, "markers-decision-curve.png")
    save_plot(both.calibration.plot(new_axes(4.6, 4.2)), "markers-calibration.png")


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    for page in (readme, tutorial, machine_learning, sensors, biometrics, clinical):
        page()
