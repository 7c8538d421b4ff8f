"""Redraw docs/images from the built-in data: python docs/make_images.py"""

import contextlib
import re
import shutil
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import shapemetric
from shapemetric import datasets, plot

DOCS = Path(__file__).resolve().parent
ELASTIC = shapemetric.ElasticMetric(closed=True)


def save(ax, name):
    ax.figure.figure.savefig(DOCS / "images" / f"{name}.png", dpi=100, bbox_inches="tight")
    plt.close("all")


def outlines():
    letters = datasets.make_letters("EFLT")
    save(plot.geodesic(ELASTIC, letters[0], letters[20]), "geodesic")

    _, (left, right) = plt.subplots(1, 2, figsize=(7, 3.5), layout="constrained")
    plot.alignment(ELASTIC, letters[0], letters[20], names=["E", "F"], ax=left)
    save(plot.mean(ELASTIC, letters[letters.labels == "E"], ax=right), "alignment")

    index = shapemetric.ShapeIndex(ELASTIC, n_references=16, random_state=0).fit(letters[1::2])
    save(plot.hits(index, letters[[0, 20, 40]], k=6), "hits")

    fonts = datasets.make_letters("R")
    styles = ["sans" if "Sans" in name or "cmss" in name else "serif" for name in fonts.names]
    pca = shapemetric.ShapePCA(ELASTIC, n_components=4).fit(fonts)
    save(plot.morphospace(pca, fonts, styles), "morphospace")
    save(plot.modes(pca, 2), "modes")


def landmarks():
    phantom = datasets.make_phantom(45, random_state=0)
    learner = shapemetric.ProcrustesMetricLearner().fit(phantom, phantom.labels)
    plain = shapemetric.ProcrustesMetric()
    low, high = (plain.mean(phantom[phantom.labels == name]).points for name in ("low", "high"))
    _, axes = plt.subplots(2, 2, figsize=(8, 6.4), layout="constrained")
    plot.landmarks(phantom, ax=axes[0, 0])
    plot.transformed_landmark(learner, phantom, ax=axes[0, 1])
    plot.importance(learner, ax=axes[1, 0])
    save(plot.deformation(plain, low, high, ax=axes[1, 1]), "phantom")


def overview(learner):
    """The README's picture: outlines, landmarks and a face."""
    letters = datasets.make_letters("GKRS")
    letters.names = list(letters.labels)
    letters.labels = None
    queries = np.isin(np.arange(80), [12, 52])
    index = shapemetric.ShapeIndex(ELASTIC, n_references=16, random_state=0).fit(letters[~queries])
    figure = plt.figure(figsize=(9, 4.5), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=[1.5, 1])
    search, match, face = top.subplots(1, 3, width_ratios=[2.2, 1, 1])
    path, weights, second_path = bottom.subplot_mosaic("ab;cb", width_ratios=[1.2, 1]).values()
    plot.hits(index, letters[queries], k=4, ax=search)
    plot.alignment(ELASTIC, letters[40], letters[52], ax=match).get_legend().remove()
    plot.face(*datasets.make_face(spacing=1.2), ax=face)
    plot.geodesic(ELASTIC, letters[20], letters[40], 7, ax=path)
    plot.geodesic(ELASTIC, *datasets.make_letters("EF")[::20], 7, ax=second_path)
    plot.importance(learner, ax=weights)
    for ax, title in [
        (search, "Search outlines"),
        (match, "Match them point by point"),
        (face, "Recognise 3D faces"),
        (path, "Find the path between shapes"),
        (weights, "Learn which landmarks matter"),
    ]:
        ax.set_title(title, fontsize=10)
        ax.set_anchor("N")
    save(search, "overview")


def tutorial(page, picture):
    """Run a tutorial's code, keep one of the pictures that it saves, and return its names."""
    text = (DOCS / page).read_text(encoding="utf-8")
    names = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
        shutil.copy(f"{picture}.png", DOCS / "images" / f"tutorial-{picture}.png")
    plt.close("all")
    return names


if __name__ == "__main__":
    plt.switch_backend("agg")
    outlines()
    landmarks()
    save(plot.face(*datasets.make_face(spacing=1.2)), "face")
    tutorial("tutorial-masks.md", "morphospace")
    overview(tutorial("tutorial-landmarks.md", "importance")["learner"])
