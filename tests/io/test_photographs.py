"""Pictures that one threshold misreads, and objects that the frame cuts."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import shapemetric
from shapemetric import ShapeWarning
from shapemetric.migrations import upgrade_reading

Y, X = np.mgrid[-1:1:300j, -1.3:1.3:390j]
LEAF = np.hypot((X - 0.1) / 0.6, (Y + 0.1 * X) / 0.35) < 1
LIGHTS = {
    "from one side": 0.62 + 0.27 * X,
    "from a corner": 0.6 + 0.17 * X - 0.17 * Y,
    "in the middle": 1 - 0.26 * (X**2 + Y**2),
}


def area_in(tmp_path, shades, **options):
    Image.fromarray(shades.clip(0, 255).astype(np.uint8)).save(tmp_path / "a.png")
    return shapemetric.measure(shapemetric.read(tmp_path / "a.png", **options))["area"].item()


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize(("ground", "leaf"), [(240, 140), (140, 240)])
def test_an_object_under_uneven_light_is_traced(tmp_path, light, ground, leaf):
    noise = np.random.default_rng(0).normal(0, 2, X.shape)
    shades = np.where(LEAF, leaf, ground) * LIGHTS[light] + noise
    assert area_in(tmp_path, shades) == pytest.approx(LEAF.sum(), rel=0.03)


def test_a_picture_of_nothing_but_light_and_shade_is_refused(tmp_path):
    with pytest.raises(ValueError, match="lit so unevenly"):
        area_in(tmp_path, 128 + 60 * np.sin(3 * X + 2 * Y) + 40 * np.cos(4 * Y - X))


@pytest.mark.parametrize("gaps", [1, 2])
def test_a_sketch_with_small_gaps_gives_what_it_encloses(tmp_path, gaps):
    radius = np.hypot(X / 1.1, Y / 0.8)
    stroke = (abs(radius - 1) < 0.015) & ((abs(Y) > 0.04) | ((X < 0) & (gaps == 1)))
    with pytest.warns(ShapeWarning, match="small gap"):
        area = area_in(tmp_path, 255 * ~stroke)
    assert area == pytest.approx((radius < 1.015).sum(), rel=0.02)
    if gaps == 1:
        assert area_in(tmp_path, 255 * ~stroke, fill_strokes=False) == pytest.approx(
            stroke.sum(), rel=0.05
        )


def test_closed_pen_strokes_are_filled_but_a_thin_mask_is_not(tmp_path):
    radius = np.hypot(X, Y)
    outer, inner = abs(radius - 0.9) < 0.012, abs(radius - 0.3) < 0.012
    with pytest.warns(ShapeWarning, match="closed stroke"):
        disc, washer = area_in(tmp_path, 255 * ~outer), area_in(tmp_path, 255 * ~(outer | inner))
    assert disc == pytest.approx((radius < 0.912).sum(), rel=0.01)
    assert disc - washer == pytest.approx((radius < 0.288).sum(), rel=0.02)
    assert area_in(tmp_path, 255 * outer) == pytest.approx(outer.sum(), rel=0.01)


def test_a_photograph_has_a_hole_only_where_the_ground_shows(tmp_path):
    hole, sheen = np.hypot(X + 0.2, Y) < 0.1, np.hypot(X - 0.3, Y) < 0.1
    shades = np.select([sheen, LEAF & ~hole], [160, 40], 230)
    shades = shades + np.random.default_rng(0).normal(0, 4, X.shape)
    expected = pytest.approx((LEAF & ~hole).sum(), rel=0.002)
    assert area_in(tmp_path, shades) == expected
    with pytest.warns(ShapeWarning, match="filled 1 hole that does not show the ground"):
        assert area_in(tmp_path, shades, threshold="otsu") == expected
    every = area_in(tmp_path, shades, threshold="otsu", rings=True)
    assert every == pytest.approx((LEAF & ~hole & ~sheen).sum(), rel=0.002)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("width", "gap"), [(0.15, 0.04), (0.015, 0.4)])
def test_a_thick_or_wide_open_ring_is_no_sketch(tmp_path, width, gap):
    ring = (abs(np.hypot(X, Y) / 0.8 - 1) < width) & ((abs(Y) > gap) | (X < 0))
    assert area_in(tmp_path, 255 * ~ring) == pytest.approx(ring.sum(), rel=0.05)


def test_a_stroke_with_a_wide_gap_may_be_an_outline_or_a_letter(tmp_path):
    stroke = (abs(np.hypot(X, Y) / 0.8 - 1) < 0.015) & ((abs(Y) > 0.17) | (X < 0))
    with pytest.raises(ValueError, match=r"gap is too wide.*fill_strokes=False"):
        area_in(tmp_path, 255 * ~stroke)
    found = area_in(tmp_path, 255 * ~stroke, fill_strokes=False)
    assert found == pytest.approx(stroke.sum(), rel=0.05)


def test_objects_that_the_frame_cuts_are_left_out_or_marked():
    centres = (0, 0), (1.25, 0), (-0.7, 0.9)
    labels = sum(n * (np.hypot(X - x, Y - y) < 0.3) for n, (x, y) in enumerate(centres, 1))
    with pytest.warns(ShapeWarning, match="left out 2 objects"):
        assert shapemetric.from_masks(labels).names == ["mask_1"]
    kept = shapemetric.from_masks(labels, exclude_edge=False)
    assert kept.metadata["on_edge"].tolist() == [False, True, True]
    with pytest.warns(ShapeWarning, match="all were kept"):
        cut = shapemetric.from_masks(labels * (labels > 1), objects=True)
    assert cut.metadata["on_edge"].all()


def test_a_dim_rim_belongs_to_the_object(tmp_path):
    depth = 1 - np.hypot(X / 0.9, Y / 0.6)
    shades = ndimage.gaussian_filter(np.where(depth > 0, (55 + 400 * depth).clip(0, 230), 8), 1)
    shades += np.random.default_rng(0).normal(0, 2, X.shape)
    assert area_in(tmp_path, shades) == pytest.approx((depth > 0).sum(), rel=0.02)
    assert area_in(tmp_path, shades, threshold=30) == pytest.approx((depth > 0).sum(), rel=0.02)
    as_before = area_in(tmp_path, shades, **upgrade_reading({"smooth": "auto"}))
    assert as_before == area_in(tmp_path, shades, threshold="otsu", smooth_by="bending")
    assert as_before < 0.9 * (depth > 0).sum()


def test_a_soft_shadow_does_not(tmp_path):
    shadow = ndimage.gaussian_filter(np.roll(LEAF, (12, 12), (0, 1)) * 70.0, 8)
    shades = ndimage.gaussian_filter(np.where(LEAF, 50, 230 - shadow), 1)
    shades += np.random.default_rng(0).normal(0, 3, X.shape)
    assert area_in(tmp_path, shades) == pytest.approx(LEAF.sum(), rel=0.02)


@pytest.mark.parametrize("light", [1, 0.8 + 0.15 * X], ids=["even", "uneven"])
def test_an_object_on_a_sheet_on_a_table_is_traced(tmp_path, light):
    sheet = (abs(X + 0.05 * Y) < 1.1) & (abs(Y - 0.05 * X) < 0.85)
    noise = np.random.default_rng(0).normal(0, 4, X.shape)
    shades = np.select([LEAF, sheet], [70, 235], 30) * light + noise
    with pytest.warns(ShapeWarning, match="light sheet"):
        assert area_in(tmp_path, shades) == pytest.approx(LEAF.sum(), rel=0.02)

    plate = np.where(sheet & ~LEAF, 235, 30) * light + noise
    with pytest.raises(ValueError, match=r"with a hole.*--foreground"):
        area_in(tmp_path, plate)
    for foreground, expected in ("dark", LEAF), ("light", sheet & ~LEAF):
        found = area_in(tmp_path, plate, foreground=foreground)
        assert found == pytest.approx(expected.sum(), rel=0.02)


def test_a_patterned_ground_is_refused(tmp_path):
    cloth = (abs(np.sin(9 * X)) < 0.3) | (abs(np.sin(9 * Y)) < 0.3)
    shades = np.where(LEAF | cloth, 60, 200) + np.random.default_rng(0).normal(0, 4, X.shape)
    with pytest.raises(ValueError, match="so patterned a ground"):
        area_in(tmp_path, shades)


def test_clutter_round_an_object_is_refused_but_noise_is_not(tmp_path):
    rng = np.random.default_rng(0)
    stones = ndimage.gaussian_filter(rng.normal(size=X.shape), 2)
    with pytest.raises(ValueError, match="so patterned a ground"):
        area_in(tmp_path, np.where(LEAF, 60, 170 + 50 * stones / stones.std()))
    noisy = np.where(LEAF, 80, 180) + rng.normal(0, 20, X.shape)
    assert area_in(tmp_path, noisy) == pytest.approx(LEAF.sum(), rel=0.03)


@pytest.mark.parametrize("width", [0.015, 0.045])
def test_a_photographed_sketch_is_closed_despite_dirt_and_shade(tmp_path, width):
    radius = np.hypot(X, Y) / 0.7
    stroke = (abs(radius - 1) < width) & ((abs(Y) > 0.04) | (X < 0))
    ink = stroke | (np.hypot(abs(X) - 1.2, abs(Y) - 0.9) < 0.012)
    shades = np.where(ink, 60, 240) * LIGHTS["from one side"]
    with pytest.warns(ShapeWarning, match="small gap"):
        found = area_in(tmp_path, shades + np.random.default_rng(0).normal(0, 2, X.shape))
    assert found == pytest.approx((radius < 1 + width).sum(), rel=0.02)


@pytest.mark.parametrize("count", [3, 12])
def test_a_mask_of_many_nuclei_gives_each(count):
    centres = [(x, y) for y in (-0.6, 0, 0.6) for x in (-0.9, -0.3, 0.3, 0.9)][:count]
    nuclei = [np.hypot(X - x, Y - y) < 0.08 + 0.005 * n for n, (x, y) in enumerate(centres)]
    mask = np.any(nuclei, axis=0)
    mask[3, 3] = True
    with pytest.warns(ShapeWarning, match="left out 1 speck|so each was read"):
        found = shapemetric.from_masks(mask)
    assert sorted(found.metadata["area"]) == [one.sum() for one in nuclei]
    assert len(shapemetric.from_masks(mask, objects=False)) == 1
    with pytest.warns(ShapeWarning, match="only the largest"):
        assert len(shapemetric.from_masks(mask, **upgrade_reading({"smooth": "auto"}))) == 1
