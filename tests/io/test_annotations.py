"""Objects drawn on images: GeoJSON, COCO, LabelMe, YOLO, Cellpose and ImageJ."""

import json

import numpy as np
import pytest
import tifffile

import shapemetric
from shapemetric.io.placing import in_pixels
from tests.io.test_images import CELLS, DISC, area

TRIANGLE = [[10, 10], [40, 10], [10, 70]]
SPECK = [[1, 1], [2, 1], [1, 2]]
FLIPPED = [[x, -y] for x, y in TRIANGLE]


def feature(kind, coordinates, **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


FEATURES = [
    feature(
        "Polygon",
        [[*TRIANGLE, TRIANGLE[0]], SPECK],
        classification={"name": "Tumor"},
        measurements={"DAB": 0.5},
    ),
    feature(
        "MultiPolygon",
        [[SPECK], [TRIANGLE[::-1]]],
        classification={"names": ["Stroma", "Positive"]},
        measurements=[{"name": "DAB", "value": 2.5}],
    ),
    feature("Point", [3, 4]),
]
GEOJSON = json.dumps({"type": "FeatureCollection", "features": FEATURES})
COCO = {
    "images": [{"id": 5, "file_name": "photos/leaf.jpg", "width": 80, "height": 60}],
    "categories": [{"id": 2, "name": "oak", "keypoints": ["a", "b"], "skeleton": [[1, 2]]}],
}
LABELME = {"imagePath": "a.jpg", "imageWidth": 100, "imageHeight": 100}


def coco(*entries):
    common = {"image_id": 5, "category_id": 2}
    return json.dumps(COCO | {"annotations": [common | entry for entry in entries]})


@pytest.mark.parametrize("text", [GEOJSON, json.dumps(FEATURES)])
def test_geojson(read_text, text):
    with pytest.warns(UserWarning, match="in pieces|single points") as caught:
        shapes = read_text("slide.geojson", text)
    assert len(caught) == 2
    assert (shapes.names, shapes.kind) == (["slide_1", "slide_2"], "outlines")
    assert shapes.to_array().tolist() == [FLIPPED, FLIPPED[::-1]]
    assert shapes.labels.tolist() == ["Tumor", "Stroma: Positive"]
    assert shapes.metadata["DAB"].tolist() == [0.5, 2.5]
    np.testing.assert_allclose(in_pixels(shapes)[0] + 0.5, TRIANGLE)


def test_geojson_is_written_where_the_objects_lie_in_their_image(tmp_path):
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 2}
    tifffile.imwrite(tmp_path / "a.tif", CELLS.astype(np.uint8), ome=True, metadata=sizes)
    cells = shapemetric.read(tmp_path / "a.tif", min_area=20, smooth=0, flip_y=True)
    cells = shapemetric.Shapes(
        cells, labels=list("xyx"), metadata={"dose": [1.5, np.nan, 2], "well": ["A1"] * 3}
    )
    shapemetric.write(tmp_path / "a.geojson", cells)

    first = json.loads((tmp_path / "a.geojson").read_text())["features"][0]
    ring = np.array(first["geometry"]["coordinates"][0])
    np.testing.assert_allclose([ring.min(axis=0), ring.max(axis=0)], [[11, 11], [30, 30]])
    assert ring[0].tolist() == ring[-1].tolist()
    assert first["properties"]["measurements"] == {"dose": 1.5}
    again = shapemetric.read(tmp_path / "a.geojson", smooth=0)
    assert (again.names, again.labels.tolist()) == (cells.names, list("xyx"))
    assert again.metadata["well"].tolist() == ["A1"] * 3
    np.testing.assert_allclose(again.sources["position_x"], cells.sources["position_x"])


def test_coco_polygons_and_keypoints(read_text):
    polygons = {"id": 7, "segmentation": [np.ravel(SPECK).tolist(), np.ravel(TRIANGLE).tolist()]}
    with pytest.warns(UserWarning, match="'leaf_7' are in pieces|boxes"):
        shapes = read_text("a.json", coco(polygons, {"bbox": [0, 0, 5, 5]}))
    assert (shapes.to_array().tolist(), shapes.labels.tolist()) == ([FLIPPED], ["oak"])
    shapes = read_text("a.json", coco({"keypoints": [3, 4, 2, 0, 0, 0]}))
    np.testing.assert_array_equal(shapes[0], [[3, -4], [np.nan] * 2])
    assert (shapes.point_names, shapes.links.tolist()) == (["a", "b"], [[0, 1]])


def test_coco_run_lengths(read_text):
    changes = np.flatnonzero(np.diff(DISC.T.ravel(), prepend=False, append=True))
    runs = {"size": DISC.shape, "counts": np.diff(changes, prepend=0).tolist()}
    found = read_text("a.json", coco({"segmentation": runs}))
    np.testing.assert_allclose(in_pixels(found)[0], in_pixels(shapemetric.from_masks(DISC))[0])

    def outline(counts):
        text = coco({"segmentation": {"size": [40, 3], "counts": counts}})
        return read_text("a.json", text, smooth=0)[0].tolist()

    # 41 is 9 + 32; the fourth count is 5 - 2, and the fifth 35 + 1.
    assert outline("Y15S1N1") == outline([41, 5, 35, 3, 36])
    with pytest.raises(ValueError, match="do not add up"):
        outline([41, 5])


def test_labelme(read_text):
    drawn = [
        {"label": "leaf", "points": SPECK, "group_id": 1},
        {"label": "leaf", "points": TRIANGLE, "group_id": 1},
        {"label": "coin", "points": [[50, 50], [53, 54]], "shape_type": "circle"},
        {"label": "card", "points": [[9, 7], [0, 2]], "shape_type": "rectangle"},
    ]
    text = json.dumps(LABELME | {"shapes": drawn})
    with pytest.warns(UserWarning, match="in pieces"):
        shapes, inner = read_text("a.json", text), read_text("a.json", text, exclude_edge=True)
    assert (shapes.labels.tolist(), inner.names) == (["leaf", "coin", "card"], ["a_1", "a_2"])
    np.testing.assert_allclose([abs(area(one)) for one in shapes], [900, 25 * np.pi, 45], rtol=1e-3)

    points = [
        {"label": n, "points": [p], "shape_type": "point"}
        for n, p in zip("uvw", TRIANGLE, strict=True)
    ]
    shapes = read_text("a.json", json.dumps(LABELME | {"shapes": points}))
    assert (shapes.names, shapes[0].tolist(), shapes.point_names) == (["a"], FLIPPED, list("uvw"))


def test_yolo(read_text, tmp_path):
    text = "1 0.1 0.05 0.4 0.05 0.1 0.35\n0 0 0 1 0 1 1 0.5 1\n"
    for options in ({}, {"dim": 2}):
        with pytest.raises(ValueError, match=r"YOLO polygons.*image_size"):
            read_text("a.txt", text, **options)
    shapes = read_text("a.txt", text, image_size=(100, 200))
    assert (shapes[0].tolist(), shapes.labels.tolist()) == (FLIPPED, ["1", "0"])
    (tmp_path / "classes.txt").write_text("crop\nweed\n")
    (tmp_path / "a.jpg").touch()
    with pytest.warns(UserWarning, match="skipped 2 files"):
        assert shapemetric.read(tmp_path, image_size=(9, 9)).labels.tolist() == ["weed", "crop"]
    with pytest.raises(ValueError, match="YOLO boxes"):
        read_text("a.txt", "0 0.5 0.5 0.2 0.1\n1 0.3 0.5 0.2 0.1\n", dim=2)
    assert len(read_text("a.txt", "7 0.1 0 0.4 0 0.1 0.3\n", dim=2, layout="wide")[0]) == 3


def test_cellpose(read_text):
    shapes = read_text("a.txt", "5,5,6,5,7,6,6,7,5,6\n\n1,1,2,1,2,2,1,2\n", dim=2)
    assert (shapes.names, shapes.kind) == (["a_1", "a_3"], "outlines")
    assert shapes[1].tolist() == [[1, 1], [2, 1], [2, 2], [1, 2]]
    np.testing.assert_allclose(in_pixels(shapes)[1], shapes[1])


def test_imagej_draws_splines_rectangles_ovals_and_lines(tmp_path):
    roifile = pytest.importorskip("roifile")

    def read(code, roi=None, **fields):
        roi = roi or roifile.ImagejRoi(left=10, top=20, right=40, bottom=30, **fields)
        roi.roitype = roifile.ROI_TYPE(code)
        (tmp_path / "a.roi").write_bytes(roi.tobytes())
        return shapemetric.read(tmp_path / "a.roi")[0]

    assert read(1).tolist() == [[10, -20], [10, -30], [40, -30], [40, -20]]
    assert area(read(1, rounded_rect_arc_size=8)) == pytest.approx(300 - 64 + 16 * np.pi, abs=1)
    assert area(read(2)) == pytest.approx(75 * np.pi, rel=1e-3)
    assert read(3, x1=1.5, y1=2, x2=3, y2=4).tolist() == [[1.5, -2], [3, -4]]

    angles = np.arange(6) * np.pi / 3
    hexagon = roifile.ImagejRoi.frompoints(100 + 50 * np.c_[np.cos(angles), np.sin(angles)])
    hexagon.options |= roifile.ROI_OPTIONS.SPLINE_FIT
    np.testing.assert_allclose(
        np.linalg.norm(read(0, hexagon) - [100, -100], axis=1), 50, rtol=0.01
    )
