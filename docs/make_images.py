"""Redraw docs/images from the built-in data: python docs/make_images.py

The picture of the report needs Playwright, and Chromium on the PATH.
"""

import contextlib
import io
import re
import shutil
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

import shapemetric
from shapemetric import datasets, plot
from shapemetric.cli import main
from shapemetric.cli.commands.demo import learn_landmarks
from shapemetric.plot.layout import chart
from shapemetric.plot.style import COLOURS, GREY
from shapemetric.statistics.clusters import cluster_shares

DOCS = Path(__file__).resolve().parent
ELASTIC = shapemetric.ElasticMetric(closed=True)
NOTE = {"ha": "center", "va": "top", "size": 8, "color": GREY}


def keep(png, name):
    """Store a picture with a palette, which makes its file a third as large."""
    image = Image.open(png).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=0)
    image.save(DOCS / "images" / f"{name}.png", optimize=True)


def save(ax, name):
    png = io.BytesIO()
    ax.figure.figure.savefig(png, dpi=100, bbox_inches="tight")
    plt.close("all")
    keep(png, name)


def titled(panels, name):
    for ax, title in panels:
        ax.set_title(title, fontsize=10)
    save(ax, name)


def outlines():
    letters = datasets.make_letters("EFLT")
    save(plot.geodesic(ELASTIC, letters[0], letters[20]), "geodesic")

    _, (left, right) = plt.subplots(1, 2, figsize=(7, 3.5), layout="constrained")
    plot.alignment(ELASTIC, letters[0], letters[20], names=["E", "F"], ax=left)
    save(plot.mean(ELASTIC, letters[letters.labels == "E"], view="original", ax=right), "alignment")

    index = shapemetric.ShapeIndex(ELASTIC, n_references=16, random_state=0).fit(letters[1::2])
    save(plot.hits(index, letters[[0, 20, 40]], k=6), "hits")

    fonts = datasets.make_letters("R")
    styles = ["sans" if "Sans" in name or "cmss" in name else "serif" for name in fonts.names]
    pca = shapemetric.ShapePCA(ELASTIC, n_components=4).fit(fonts)
    save(plot.morphospace(pca, fonts, styles, view="original"), "morphospace")
    save(plot.modes(pca, 2, view="original"), "modes")


def landmarks():
    """The demo's picture."""
    with tempfile.TemporaryDirectory() as folder:
        learn_landmarks(picture := Path(folder, "phantom.png"))
        keep(picture, "phantom")


def letter_search():
    """Letters, an index of most of them, and the others."""
    letters = datasets.make_letters("GKRS")
    letters.names, letters.labels = list(letters.labels), None
    queries = np.isin(np.arange(80), [12, 52])
    index = shapemetric.ShapeIndex(shapemetric.RegionMetric(), random_state=0).fit(
        letters[~queries]
    )
    return letters, index, letters[queries]


def overview(learner):
    """The README's picture: outlines, landmarks and a face."""
    letters, index, queries = letter_search()
    figure = plt.figure(figsize=(9, 4.5), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=[1.5, 1])
    search, match, face = top.subplots(1, 3, width_ratios=[2.2, 1, 1])
    path, weights, second_path = bottom.subplot_mosaic("ab;cb", width_ratios=[1.2, 1]).values()
    plot.hits(index, queries, k=4, ax=search)
    plot.alignment(ELASTIC, letters[40], letters[52], ax=match).get_legend().remove()
    plot.face(*datasets.make_face(spacing=1.2), ax=face)
    plot.geodesic(ELASTIC, letters[20], letters[40], 7, ax=path)
    plot.geodesic(ELASTIC, *datasets.make_letters("EF")[::20], 7, ax=second_path)
    edge = [(i, (i + 1) % 6) for i in range(6)]
    plot.importance(learner, links=edge, numbers=False, ax=weights)
    weights.set_title("", loc="right")
    weights.text(
        0.5, -0.04, "rings: what shuffled labels reach", transform=weights.transAxes, **NOTE
    )
    panels = [
        (search, "Search outlines"),
        (match, "Match them point by point"),
        (face, "Recognise 3D faces"),
        (path, "Find the path between shapes"),
        (weights, "Learn which landmarks matter"),
    ]
    for ax, _ in panels:
        ax.set_anchor("N")
    titled(panels, "overview")


def study(names):
    """A morphometric study, of the fish of plots.md."""
    _, axes = plt.subplots(1, 3, figsize=(11, 3), layout="constrained", width_ratios=[1, 1, 2.2])
    fish, fit = names["fish"], names["fit"]
    plot.morphospace(names["pca"], fish, enclose="hull", shapes=None, ax=axes[0])
    axes[0].get_legend().remove()
    plot.allometry(fit, ax=axes[1])
    plot.effect(fit, "label", ax=axes[2])
    axes[2].set_title("Effect of habitat", fontsize=10, loc="left")
    titled([(axes[0], "Morphospace"), (axes[1], "Allometry")], "study")


def experiment():
    """A cell experiment, and its report."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        datasets.make_plate(".", random_state=0)
        cells = shapemetric.read("masks", label_table="plate.csv", labels="drug")
        table = shapemetric.measure(cells, ELASTIC, clusters=3)
        _, axes = plt.subplots(1, 3, figsize=(11, 3.3), layout="constrained")
        clusters = [f"cluster {number}" for number in table["cluster"]]
        plot.overlay(cells, color=clusters, source="B01_s1.tif", ax=axes[0])
        shares = cluster_shares(table, "label", units="well").filter(like="cluster_")
        shares.plot.bar(stacked=True, color=COLOURS, legend=False, rot=0, xlabel="", ax=axes[1])
        chart(axes[1], "", "share of the cells")
        pca = shapemetric.ShapePCA(ELASTIC, n_components=2).fit(cells)
        plot.morphospace(pca, cells, ax=axes[2])
        titles = "Cells on their image", "Clusters by drug", "Morphospace"
        titled(zip(axes, titles, strict=True), "experiment")

        main(["report", "masks", "--label-table", "plate.csv", "--labels", "drug", "-o", "r.html"])
        with sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1000, "height": 900})
            page.goto(Path("r.html").resolve().as_uri())
            page.wait_for_selector("#explore-shape dd")
            page.wait_for_timeout(1000)
            keep(io.BytesIO(page.locator("#explore").screenshot()), "report")


def catalogue():
    """A search for whole shapes, and for fragments."""
    _, index, wholes = letter_search()
    pieces = wholes.with_points([shape[: len(shape) * 3 // 5] for shape in wholes], kind="curves")
    _, axes = plt.subplots(1, 2, figsize=(11, 3), layout="constrained")
    plot.hits(index, wholes, k=4, ax=axes[0])
    plot.hits(index, pieces, k=4, partial=True, ax=axes[1])
    titles = "Search with an outline", "Search with a fragment"
    titled(zip(axes, titles, strict=True), "catalogue")


def from_page(page, picture, name):
    """Run a page's code, keep one of the pictures that it saves, and return its variables."""
    text = (DOCS / page).read_text(encoding="utf-8")
    names = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
        keep(picture, name)
    plt.close("all")
    return names


if __name__ == "__main__":
    plt.switch_backend("agg")
    outlines()
    landmarks()
    save(plot.face(*datasets.make_face(spacing=1.2)), "face")
    study(from_page("plots.md", "paper.png", "paper"))
    experiment()
    catalogue()
    from_page("tutorial-masks.md", "morphospace.png", "tutorial-morphospace")
    overview(from_page("tutorial-landmarks.md", "importance.png", "tutorial-importance")["learner"])
