"""The page in Chromium, in one session."""

import csv
import shutil

import numpy as np
import pytest

from shapemetric import ProcrustesMetric, ShapePCA, Shapes, write
from shapemetric.cli import main
from tests.families import FAMILIES

MARKED = '</script><img src=x onerror="alert(1)"> a "long", whole name'
# Where a shape lies in the window, by Bokeh's own scales.
PLACE = """(row) => {
    const { data } = Bokeh.documents[0].get_model_by_name("shapes");
    const { frame, el } = Bokeh.index.roots[0], { left, top } = el.getBoundingClientRect();
    return [left + frame.x_scale.compute(data.x[row]), top + frame.y_scale.compute(data.y[row])];
}"""
COLOURS = "Bokeh.documents[0].get_model_by_name('shapes').data.colour"


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if (program := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("needs Chromium on the PATH, such as Debian's package chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        yield browser.new_page(viewport={"width": 1100, "height": 900})
        browser.close()


def test_pointing_colouring_and_selecting(page, tmp_path):
    points, forms = FAMILIES["landmarks"].sample(12)
    names = [MARKED, "=1+1", *(f"shape {i}" for i in range(2, 12))]
    metadata = {"<b>site</b>": ["<i>lake</i>", "sea", "river"] * 4, "depth": np.arange(12) / 7}
    shapes = Shapes(points, names=names, metadata=metadata, kind="landmarks", links=[(0, 1)])
    source, output = tmp_path / "in.npz", tmp_path / "report.html"
    write(source, shapes)
    assert main(["report", str(source), "-o", str(output), "-j", "1"]) == 0

    notes, problems, requests = [], [], []
    page.on("console", lambda note: notes.append((note.type, note.text)))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(output.as_uri())
    page.wait_for_selector("#explore-shape dd")
    page.locator("#explore-plot").scroll_into_view_if_needed()
    page.wait_for_function("() => Bokeh.index.roots[0].frame.x_range.end < 0.9")
    places = np.array([page.evaluate(PLACE, row) for row in range(12)])
    scores = ShapePCA(ProcrustesMetric()).fit_transform(shapes)[:, :2]
    scale = np.ptp(places[:, 0]) / np.ptp(scores[:, 0])
    np.testing.assert_allclose((places - places.mean(axis=0)) * [1, -1], scale * scores, atol=2)

    drawings = set()
    for row in 5, 0:
        page.mouse.move(*places[row])
        page.wait_for_function(
            "(name) => document.querySelector('#explore-shape b').textContent === name",
            arg=names[row],
        )
        drawings.add(page.get_attribute("#explore-shape path:last-child", "d"))
    assert [drawing.count("M") for drawing in drawings] == [9, 9]
    assert "<b>site</b><i>lake</i>depth0" in page.text_content("#explore-shape dl")

    page.select_option("#explore-colour", label="<b>site</b>")
    colours = page.evaluate(COLOURS)
    assert colours == colours[:3] * 4
    assert len(set(colours)) == 3
    assert "<i>lake</i>" in page.text_content("#explore-key")
    page.select_option("#explore-colour", label="depth")
    assert page.evaluate(COLOURS)[::11] == ["#440154", "#fde725"]

    def saved():
        with page.expect_download() as download:
            page.click("#explore-save")
        with open(download.value.path(), encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    assert [row["name"] for row in saved()] == [MARKED, "'=1+1", *names[2:]]
    places = np.array([page.evaluate(PLACE, row) for row in range(12)])[forms == 1]
    page.mouse.move(*places.min(axis=0) - 6)
    page.mouse.down()
    page.mouse.move(*places.max(axis=0) + 6, steps=3)
    page.mouse.up()
    page.wait_for_selector("text=Save 6 selected as CSV")
    assert [float(row["depth"]) for row in saved()] == list(metadata["depth"][forms == 1])

    page.select_option("#explore-y", label="centroid_size")
    page.wait_for_function("() => Bokeh.index.roots[0].frame.y_range.start > 1")

    assert problems + [text for level, text in notes if level in ("error", "warning")] == []
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [output.as_uri()]
