"""Shapes from unlike files that meet in a collection or a model: their y axes and their parts."""

import json

import numpy as np
import pytest
from PIL import Image

import shapemetric as sm
from shapemetric.cli.inputs import read_queries
from shapemetric.io.placing import in_pixels
from tests.io.test_options import parse

pytestmark = pytest.mark.filterwarnings("ignore::shapemetric.ShapeWarning")

ELASTIC = sm.ElasticMetric(closed=True)
#: An L, which is far from its mirror image. These are (column, row).
CORNERS = np.array([[10, 10], [25, 10], [25, 65], [50, 65], [50, 80], [10, 80]])


@pytest.fixture
def letter(tmp_path, monkeypatch):
    """The L as a mask, as Cellpose's text and as ImageJ's XY text."""
    monkeypatch.chdir(tmp_path)
    mask = np.zeros((90, 60), bool)
    mask[10:81, 10:26] = mask[65:81, 10:51] = True
    Image.fromarray(mask).save("a.png")
    (tmp_path / "a_cp_outlines.txt").write_text(",".join(map(str, CORNERS.ravel())))
    np.savetxt("xy.txt", CORNERS + 0.5)
    mirrored = ELASTIC.distance(CORNERS, CORNERS * [1, -1])
    return pytest.approx(0, abs=mirrored / 2)


def test_text_with_y_down_is_turned_up_beside_a_mask(letter):
    paths = ["a.png", "a_cp_outlines.txt"]
    with pytest.warns(sm.ShapeWarning, match="y was negated in 'a_1', so that it runs up"):
        both = sm.read(paths)
    for shapes in both, sm.Shapes.concat(map(sm.read, paths)):
        assert ELASTIC.distance(*shapes) == letter
        np.testing.assert_allclose(in_pixels(shapes)[1], in_pixels(sm.read(paths[1]))[0])


@pytest.mark.parametrize("step", [1, -1])
def test_a_query_takes_the_y_axis_of_a_saved_index(letter, step):
    stored, query = map(sm.read, ["a.png", "a_cp_outlines.txt"][::step])
    sm.ShapeIndex(ELASTIC).fit(stored).save("a.index")
    assert sm.load("a.index").search(query, 1)[0].item() == letter
    assert ELASTIC.pairwise(stored, query).item() == letter


@pytest.mark.parametrize("text", ["xy.txt", "a_cp_outlines.txt"])
def test_an_index_of_flipped_text_does_not_mirror_a_picture(letter, text):
    index = sm.ShapeIndex(ELASTIC).fit(sm.read(text, flip_y=True))
    for path in "a.png", text:
        assert index.search(read_queries([path], parse("search i q"), index), 1)[0].item() == letter


def test_a_mirror_image_that_was_asked_for_stays(letter):
    upright, mirrored = sm.read("a.png"), sm.read("a.png", flip_y=True)
    assert ELASTIC.pairwise(upright, mirrored).item() != letter
    assert ELASTIC.distance(*sm.Shapes.concat([upright, mirrored])) != letter


def test_300w_points_meet_labelme_points(read_text):
    rows = "".join(f"{x} {y}\n" for x, y in CORNERS)
    points = read_text("a.pts", f"version: 1\nn_points: 6\n{{\n{rows}}}\n")
    marks = [
        {"label": f"p{n}", "points": [point], "shape_type": "point", "group_id": 1}
        for n, point in enumerate(CORNERS.tolist())
    ]
    drawn = read_text("a.json", json.dumps({"shapes": marks, "imagePath": "a.png"}))
    assert points[0].tolist() == CORNERS.tolist()
    assert sm.ProcrustesMetric().pairwise(points, drawn).item() == pytest.approx(0, abs=1e-7)


def test_one_part_of_a_picture_is_no_query_for_shapes_with_all_their_parts():
    island = np.zeros((60, 90), bool)
    island[10:50, 10:50] = True
    islands = island.copy()
    islands[20:40, 60:80] = True
    catalogue = sm.from_masks([island, islands], objects="together")
    index = sm.ShapeIndex(sm.RegionMetric()).fit(catalogue)
    with pytest.raises(ValueError, match=r"read for 'mask_2'; read with objects='together'"):
        index.search(sm.from_masks([island, islands]))
    for objects, hit in ("together", 1), (False, 0):
        assert index.search(sm.from_masks(islands, objects=objects), 1)[1].item() == hit
    outer = sm.ShapeIndex(ELASTIC).fit(catalogue).search(sm.from_masks(islands), 1)
    assert outer[0].item() == pytest.approx(0, abs=1e-6)
