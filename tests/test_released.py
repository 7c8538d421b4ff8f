"""What each release saved and pickled loads, and gives the answers that it gave then."""

import pickle
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shapemetric as sm
from tests.saved.make import FOLDER, HOUSES, METRICS, SAVED, WEIGHTED, answers, shapes_of

VERSIONS = sorted(int(path.suffix[2:]) for path in FOLDER.glob("pickles.v*"))
SEARCHED = "ElasticMetric", "CurveSetMetric", "NystromEmbedding", "ShapeIndex"


def assert_answers_as_recorded(loaded, case, version):
    found = answers(loaded, shapes_of(case))
    with np.load(FOLDER / f"answers.v{version}.npz") as file:
        recorded = file[case]
    if version == 1 and case in SEARCHED:
        assert_within_the_old_search(found, recorded, case)
    else:
        # The elastic search and an index's coordinates are in single precision.
        assert_allclose(found, recorded, rtol=0, atol=1e-6 if case in WEIGHTED else 1e-4)


def assert_within_the_old_search(found, recorded, case):
    """The search behind format 1's answers ended up to 3% above today's on these shapes."""
    if case in METRICS:
        assert (found <= 1.005 * recorded).all()
    elif case == "ShapeIndex":
        # Columns: two searches' distances and indices, then the stored shapes. Near-ties may swap.
        assert_allclose(found[:, 12:], recorded[:, 12:], rtol=0, atol=1e-4)
        assert_allclose(found[:, [0, 3, 9]], recorded[:, [0, 3, 9]], rtol=0, atol=1e-4)
        found, recorded = (x[:, [1, 2, 6, 7, 8]] for x in (found, recorded))
    assert_allclose(found, recorded, rtol=0, atol=0.015)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("case", SAVED)
def test_files_and_pickles_answer_as_they_did(case, version, tmp_path):
    pickled = pickle.loads((FOLDER / f"pickles.v{version}").read_bytes())[case]
    for loaded in sm.load(FOLDER / f"{case}.v{version}"), pickled:
        assert_answers_as_recorded(loaded, case, version)
        if case in METRICS:
            assert loaded == METRICS[case]
        elif version == 1:
            assert loaded.reading_ == {"smooth": 0}
        # Converted once, and not again.
        loaded.save(tmp_path / "again")
        assert_answers_as_recorded(sm.load(tmp_path / "again"), case, version)
        assert_answers_as_recorded(pickle.loads(pickle.dumps(loaded)), case, version)


@pytest.mark.parametrize("version", VERSIONS)
def test_pickled_results_and_shapes(version):
    old = pickle.loads((FOLDER / f"pickles.v{version}").read_bytes())
    shapes = sm.Shapes.concat([old["shapes"][:3], old["shapes"][3:]])
    assert (shapes.names, shapes.point_names) == (HOUSES.names, None)
    assert shapes.metadata["storeys"].tolist() == [1, 2] * 4
    plain = sm.ProcrustesMetric()
    assert old["alignment"].distance == pytest.approx(plain.distance(HOUSES[0], HOUSES[1]))
    assert_allclose(old["mean"].aligned, plain.mean(HOUSES).aligned, atol=1e-9)
    assert isinstance(old["path"], sm.StraightenedPath)
    assert isinstance(old["test"], sm.PermutationTest)
    assert old["functions"] == [sm.read, sm.estimate_missing, sm.facial_curves, sm.permutation_test]
    assert old["unfitted"].fit(HOUSES).score(HOUSES) > 0.5


@pytest.mark.parametrize("name", ["metric.stiffness", "options.stiffness", "stiffness"])
@pytest.mark.parametrize("case", ["ElasticMetric", "ShapeIndex", "NystromEmbedding", "ShapePCA"])
def test_a_parameter_that_is_not_known_is_refused(case, name, tmp_path):
    field = struct.pack(f"<I{len(name)}sIIq", len(name), name.encode(), 2, 0, 7)
    content = (FOLDER / f"{case}.v1").read_bytes()[:-8] + field + bytes(4)
    (tmp_path / "newer").write_bytes(content + struct.pack("<I", zlib.crc32(content)))
    with pytest.raises(ValueError, match=r"stiffness.*does not know: upgrade"):
        sm.load(tmp_path / "newer")
