"""Outlines on their images."""

import numpy as np
import pytest
import tifffile
from matplotlib.colors import to_hex
from matplotlib.path import Path

from shapemetric import Shapes, from_masks, plot, read
from tests.plot.drawn import legend_texts, paths, strokes

MASK = np.zeros((40, 60), np.uint8)
MASK[5:20, 5:25], MASK[22:35, 30:55], MASK[28:38, 3:12] = 1, 2, 3


@pytest.fixture
def cells(tmp_path):
    for folder, mask in ("plain", MASK), ("treated", MASK[::-1, :58] * (MASK[::-1, :58] < 3)):
        (tmp_path / folder).mkdir()
        calibration = {"imagej": True, "resolution": (2, 4), "metadata": {"unit": "um"}}
        tifffile.imwrite(tmp_path / folder / "site.tif", mask, **calibration)
    return read(tmp_path, objects=True, smooth=0)


def test_outlines_enclose_their_own_pixels(cells):
    ax = plot.overlay(cells, source="plain/site.tif")
    assert ax.images[0].get_array().shape == MASK.shape
    pixels = np.argwhere(MASK >= 0)[:, ::-1]
    for number, outline in enumerate(paths(strokes(ax)[0]), 1):
        np.testing.assert_array_equal(Path(outline).contains_points(pixels), MASK.ravel() == number)
    assert ax.yaxis_inverted()


def test_colours_mean_the_same_on_every_image(cells):
    kinds = ["round", "long", "small", "long", "small"]
    plain, treated = (
        plot.overlay(cells, color=kinds, source=f"{name}/site.tif") for name in ("plain", "treated")
    )
    first, second = ([to_hex(c) for c in strokes(ax)[0].get_colors()] for ax in (plain, treated))
    assert second == first[1:]
    assert len(set(first)) == 3
    assert legend_texts(treated) == ["long", "round", "small"]


def test_hits_are_numbered_on_the_image_of_the_best(cells):
    ax = plot.overlay(cells, highlight=np.array([4, 0, 3, -1]))
    assert ax.images[0].get_array().shape == (40, 58)
    assert {text.get_text(): round(text.xy[0]) for text in ax.texts} == {"1": 42, "3": 14}


def test_an_array_can_be_the_image():
    photo = np.random.default_rng(0).integers(0, 4000, (40, 60, 3))
    shown = plot.overlay(from_masks(MASK), photo, color=[0.5, 2, 7]).images[0].get_array()
    assert np.corrcoef(shown.ravel(), photo.ravel())[0, 1] > 0.999


def test_what_cannot_be_placed_is_refused(cells):
    for call, message in [
        (lambda: plot.overlay(cells), "2 images.*source="),
        (lambda: plot.overlay(cells, source="site.tif"), "2 images"),
        (lambda: plot.overlay(cells, source="ite.tif"), "no shape comes from"),
        (lambda: plot.overlay(from_masks(MASK)), "pass image="),
        (lambda: plot.overlay(from_masks(MASK), MASK[:20]), "beyond this image"),
        (lambda: plot.overlay(Shapes([np.eye(3, 2)]), MASK), "not read from an image"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
