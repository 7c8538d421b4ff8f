"""Files that were measured in different units, or of which only some have a scale."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

import shapemetric as sm
from shapemetric.io.placing import in_pixels
from tests.io.test_advice import lines, stereomorph

KITES = np.random.default_rng(0).normal([[0, 0], [4, 1], [5, 5], [1, 3]], 0.1, (12, 4, 2))
METRIC = sm.ProcrustesMetric()
SEXES = list("fm" * 6)


def table(points, unit):
    header = [f"{axis}{n} ({unit})" for n in "1234" for axis in "xy"]
    return lines([header, *points.reshape(len(points), -1)])


def tps(points, scale):
    return "".join(f"LM=4\n{lines(one, ' ')}{f'SCALE={scale}' * bool(scale)}\n" for one in points)


def test_lengths_are_converted_to_the_first_unit(tmp_path, read_text):
    (tmp_path / "a.csv").write_text(table(KITES[:6], "mm"))
    (tmp_path / "b.csv").write_text(table(KITES[6:] / 10, "cm"))
    rows = [["mm", *KITES[0].ravel()], ["microns", *KITES[1].ravel() * 1000]]
    with pytest.warns(UserWarning, match="converted to 'mm'"):
        folder = sm.read(tmp_path)
    with pytest.warns(UserWarning, match="'um' were converted to 'mm'"):
        one_file = read_text("c.csv", "length_unit,x1,y1,x2,y2,x3,y3,x4,y4\n" + lines(rows))
    with pytest.warns(UserWarning, match="'um' were converted to 'mm'"):
        frame = sm.Shapes.from_dataframe(pd.read_csv(tmp_path / "c.csv"))
    for shapes in (folder, one_file, frame):
        assert (shapes.unit, "length_unit" in shapes.metadata) == ("mm", False)
        np.testing.assert_allclose(shapes, KITES[: len(shapes)])


def test_converted_outlines_keep_their_holes_and_their_place_in_the_image(tmp_path):
    y, x = np.mgrid[:60, :60]
    ring = (abs(np.hypot(x - 30, y - 28) - 15) < 6).astype(np.uint8) * 255
    for name, unit, per_unit in (("a", "um", 2), ("b", "mm", 2000)):
        settings = {"resolution": (per_unit, per_unit), "metadata": {"unit": unit}}
        tifffile.imwrite(tmp_path / f"{name}.tif", ring, imagej=True, **settings)
    with pytest.warns(UserWarning, match="converted to 'um'"):
        shapes = sm.read(tmp_path)
    np.testing.assert_allclose(sm.measure(shapes)["area"], ring.sum() / 255 / 4, rtol=0.01)
    np.testing.assert_allclose(*in_pixels(shapes), atol=1e-9)


@pytest.mark.filterwarnings("ignore::shapemetric.ShapeWarning")
def test_a_model_of_area_does_not_count_pixels_of_different_sizes(tmp_path):
    for zoom in (1, 2):
        cells = np.zeros((40, 120), np.uint8)
        for k in range(4):
            cells[5 : 15 + 2 * k, 5 + 28 * k : 25 + 28 * k] = k + 1
        (folder := tmp_path / f"{zoom}x").mkdir()
        settings = {"resolution": (zoom, zoom), "metadata": {"unit": "um"}, "imagej": True}
        tifffile.imwrite(folder / "a.tif", cells.repeat(zoom, 0).repeat(zoom, 1), **settings)
    metric = sm.ElasticMetric(closed=True)
    fit = sm.linear_model(metric, sm.read(tmp_path), "area ~ label", n_permutations=9)
    assert fit.table.loc["label", "ss"] == pytest.approx(0, abs=1e-6)
    Image.fromarray(cells).save(folder / "b.png")
    with pytest.raises(ValueError, match="sizes do not compare"):
        sm.linear_model(metric, sm.read(tmp_path), "area ~ label")


MIXES = {
    "pixels": {"a.csv": table(KITES[:6], "mm"), "b.csv": table(KITES[6:] * 90, "px")},
    "unnamed": {"a.csv": table(KITES[:6], "px"), "b.tps": tps(KITES[6:] * 90, None)},
    "records": {"a.tps": tps(KITES[:6] * 50, 0.02) + tps(KITES[6:] * 90, None)},
    "files": {"a.tps": tps(KITES[:6] * 50, 0.02), "b.tps": tps(KITES[6:] * 90, None)},
    "stereomorph": {
        f"{i}.txt": stereomorph(pixel=one * [90, -90], **({"scaled": one} if i < 6 else {}))
        for i, one in enumerate(KITES)
    },
}


@pytest.fixture(params=MIXES)
def mix(request, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, text in MIXES[request.param].items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.filterwarnings("ignore::shapemetric.ShapeWarning")
@pytest.mark.parametrize("saved_as", [None, "a.csv", "a.npz", "a.tps"])
def test_forms_compare_and_sizes_are_refused(mix, tmp_path, saved_as):
    with pytest.warns(UserWarning, match="in form but not in size"):
        shapes = sm.Shapes(sm.read(mix), labels=SEXES)
    if saved_as:
        sm.write(tmp_path / saved_as, shapes)
        shapes = sm.read(tmp_path / saved_as)
    np.testing.assert_allclose(METRIC.pairwise(shapes), METRIC.pairwise(KITES), atol=1e-7)
    for formula in ("log_size", "size ~ label", "centroid_size ~ label"):
        with pytest.raises(ValueError, match=r"sizes do not compare.*scale=False"):
            sm.linear_model(METRIC, shapes, formula)
    with pytest.raises(ValueError, match="sizes do not compare"):
        sm.ShapeClassifier(METRIC, rule="kernel", use_size=True).fit(shapes, SEXES)
    assert sm.measure(shapes)["centroid_size"].isna().all()
    sm.linear_model(METRIC, shapes, "log_size", {"size": np.arange(1, 13)}, n_permutations=9)
    assert sm.measure(shapes[:6])["centroid_size"].notna().all()


@pytest.mark.parametrize("mix", ["unnamed", "records", "files", "stereomorph"], indirect=True)
def test_the_advice_gives_sizes_in_pixels(mix):
    sizes = sm.measure(sm.read(mix, scale=False))["centroid_size"]
    np.testing.assert_allclose(sizes[6:], 90 * METRIC.mean(KITES[6:]).sizes)


def test_joined_shapes_have_sizes_once_their_unit_is_given():
    joined = sm.Shapes.concat([sm.Shapes(KITES[:6], unit="mm", kind="landmarks"), KITES[6:]])
    with pytest.warns(UserWarning, match="only some name their unit"):
        assert sm.measure(joined)["centroid_size"].isna().all()
    sizes = sm.measure(sm.Shapes(joined, unit="mm"))["centroid_size"]
    np.testing.assert_allclose(sizes, METRIC.mean(KITES).sizes)
