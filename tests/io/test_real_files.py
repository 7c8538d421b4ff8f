"""Files as people saved them, against the values that come with them."""

import json
from collections import Counter

import numpy as np
import pytest

import shapemetric

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FOLDERS = ["csv", "fcsv", "imagej", "morphoj", "morphologika", "mrk_json", "nts", "tps"]


def entries(shared, folder):
    listed = json.loads((shared / "files/expected.json").read_text(encoding="utf-8"))
    chosen = [entry for entry in listed if entry["file"].startswith(f"{folder}/")]
    assert chosen
    return chosen


@pytest.mark.parametrize("folder", FOLDERS)
def test_each_file_gives_what_is_expected(shared, folder):
    for entry in entries(shared, folder):
        path, options = shared / "files" / entry["file"], entry.get("options", {})
        if "error" in entry:
            with pytest.raises(ValueError, match=entry["error"]):
                shapemetric.read(path, **options)
            continue
        shapes = shapemetric.read(path, **options)
        assert len(shapes) == entry["shapes"], path
        assert Counter(str(len(shape)) for shape in shapes) == entry["point_counts"], path
        assert {shape.shape[1] for shape in shapes} == {entry["dim"]}, path
        ends = np.array([entry["first_point"], entry["last_point"]], dtype=float)
        found = shapes[entry.get("shape", 0)][[0, -1]]
        np.testing.assert_allclose(found, ends, rtol=1e-9, atol=1e-11, err_msg=str(path))
        if "missing_points" in entry:
            missing = sum(np.isnan(shape).any(axis=1).sum() for shape in shapes)
            assert missing == entry["missing_points"], path


def test_the_same_specimens_agree_across_formats(shared):
    def read(name, **options):
        return shapemetric.read(shared / "files" / name, **options).to_array()

    assert np.array_equal(read("csv/long_zero_based.csv"), read("nts/mosquito_B_labels.nts", dim=2))
    assert np.array_equal(read("csv/wide_interleaved.csv"), read("tps/mlmorph_plain.tps"))
    assert np.allclose(read("fcsv/gorilla_code0.fcsv"), read("mrk_json/gorilla_lps.json"))


def test_silhouettes_match_their_traced_outlines(shared):
    def area(points):
        x, y = points.T
        return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2

    traced = shapemetric.read(shared / "data/mpeg7.npz")
    shapes = shapemetric.read(shared / "data/silhouettes")
    assert (len(shapes), len(set(shapes.labels)), traced.kind) == (32, 8, "outlines")
    for name, outline in zip(shapes.names, shapes, strict=True):
        assert area(outline) == pytest.approx(abs(area(traced[traced.names.index(name)])), rel=0.01)
